// Ties the controls to the worker, and its answers to the views.
import { environments, recipes } from "./choices";
import { byId, count, element } from "./dom";
import { createInput, createOutput, goToProblem, loadText, markProblems, showOutput } from "./editor";
import { examples } from "./examples";
import { showGraph } from "./graph";
import { showReflection } from "./reflection";
import type { Job, Outcome, Problem } from "./work";
import { Asker } from "./workers";

const TYPING_PAUSE_MS = 200;
const MOST_PROBLEMS = 100;
const LARGEST_FILE_MB = 32;

const part = (id: string): HTMLElement => byId(id, HTMLElement);
const [recipe, environment, example, subject] = ["recipe", "environment", "example", "subject"].map((id) =>
  byId(id, HTMLSelectElement),
);
const [marked, picker] = ["marked", "file"].map((id) => byId(id, HTMLInputElement));
const download = byId("download", HTMLButtonElement);
const [main] = document.getElementsByTagName("main");
const spry = new Asker<Job, Outcome>(
  () => new Worker(new URL("./spry-worker.ts", import.meta.url), { type: "module" }),
);

let fileName = "";
/** The opened binary, until its text is edited. */
let binary: Job["source"] | undefined;
let result: Outcome["result"];
/** Counts changes, so that an answer to an earlier state is dropped. */
let revision = 0;
let pause: number | undefined;

const output = createOutput(part("code"));
const input = createInput(part("input"), () => {
  binary = undefined;
  beginChange();
  pause = setTimeout(() => void update(), TYPING_PAUSE_MS);
});

function beginChange(): number {
  clearTimeout(pause);
  main.ariaBusy = "true";
  download.disabled = true;
  part("verdict").textContent = "Working…";
  part("verdict").classList.remove("failed");
  return ++revision;
}

function showView(): void {
  const view = document.querySelector<HTMLInputElement>("#views :checked")?.value ?? "";
  for (const each of document.querySelectorAll<HTMLElement>("[data-views]"))
    each.hidden = !each.dataset.views?.includes(view);
  if (!result) return;
  const module = subject.value === "input" ? result.input : result.output;
  if (view === "code") showOutput(output, marked.checked ? result.differences : result.code, marked.checked);
  else if (view === "reflection") showReflection(part("reflection"), module.reflection);
  else void showGraph(part("graph"), module);
}

function problemItem(problem: Problem): HTMLElement {
  const button = element(
    "button",
    element("b", problem.line ? `Line ${problem.line}` : problem.severity),
    problem.text,
  );
  button.className = problem.severity;
  button.onclick = () => {
    if (problem.line) goToProblem(input, problem);
  };
  return element("li", button);
}

function sizes({ input: before, output: after }: NonNullable<Outcome["result"]>): (Node | string)[] {
  const percent = Math.round(100 * (after.bytes.length / before.bytes.length - 1));
  return [
    `${count(before.bytes.length)} → ${count(after.bytes.length)} bytes `,
    element("strong", `${percent < 0 ? "−" : "+"}${Math.abs(percent)}%`),
    ` · ${count(before.instructions)} → ${count(after.instructions)} instructions`,
  ];
}

function show(outcome: Outcome, verdict: string): void {
  const problems = outcome.problems.slice(0, MOST_PROBLEMS);
  markProblems(input, problems);
  part("problems").replaceChildren(...problems.map(problemItem));
  part("verdict").textContent = verdict;
  part("verdict").classList.toggle("failed", !outcome.result);
  part("results").classList.toggle("stale", !outcome.result);
  part("sizes").replaceChildren(...(outcome.result ? sizes(outcome.result) : ["No result until the input is right"]));
  result = outcome.result ?? result;
  download.disabled = !outcome.result;
  showView();
  main.ariaBusy = "false";
}

function verdictOf(outcome: Outcome): string {
  const severity = outcome.result ? "warning" : "error";
  const found = outcome.problems.filter((problem) => problem.severity === severity).length;
  return found ? `${count(found)} ${severity}${found > 1 ? "s" : ""}` : "No problems";
}

const failure = (text: string): Outcome => ({ problems: [{ severity: "error", text, line: 0, column: 0 }] });

function ask(source: Job["source"]): Promise<Outcome> {
  return spry
    .ask({ source, recipe: recipe.value, environment: environment.value })
    .catch((error: unknown) => failure(`Spry stopped. ${String(error)}`));
}

async function update(): Promise<void> {
  const asked = beginChange();
  const outcome = await ask(binary ?? input.state.doc.toString());
  if (asked === revision) show(outcome, verdictOf(outcome));
}

function load(name: string, text: string, from?: Job["source"]): void {
  part("name").textContent = fileName = name;
  binary = from;
  loadText(input, text);
}

/** Assembly has no zero byte, and every module has one in its header. */
async function read(file: File): Promise<Job["source"]> {
  if (file.size > LARGEST_FILE_MB << 20) throw new Error(`it is larger than ${LARGEST_FILE_MB} MB`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  return bytes.includes(0) || file.name.endsWith(".spv")
    ? bytes
    : new TextDecoder("utf-8", { fatal: true }).decode(bytes);
}

async function open(file: File): Promise<void> {
  const asked = beginChange();
  const source = await read(file).catch((error: unknown) => error as Error);
  if (asked !== revision) return;
  if (typeof source === "string") {
    load(file.name, source);
    return update();
  }
  const outcome = source instanceof Uint8Array ? await ask(source) : failure(source.message);
  if (asked !== revision) return;
  if (outcome.assembly !== undefined && source instanceof Uint8Array) {
    load(file.name, outcome.assembly, source);
    show(outcome, verdictOf(outcome));
    return;
  }
  // What is in the editor stays, and so does its result.
  const refusals = outcome.problems.map((problem) => ({ ...problem, text: `${file.name}: ${problem.text}` }));
  const kept = await ask(binary ?? input.state.doc.toString());
  if (asked === revision) show({ ...kept, problems: [...refusals, ...kept.problems] }, `${file.name} was not opened`);
}

function openExample(name: string): void {
  load(name, examples[name].text);
  example.value = "";
  void update();
}

recipe.append(...Object.entries(recipes).map(([value, label]) => new Option(label, value)));
environment.append(...Object.entries(environments).map(([value, label]) => new Option(label, value)));
example.append(
  new Option("Examples", ""),
  ...Object.entries(examples).map(([name, { label }]) => new Option(label, name)),
);
example.options[0].hidden = true;

recipe.onchange = environment.onchange = update;
part("views").onchange = marked.onchange = subject.onchange = showView;
example.onchange = () => {
  openExample(example.value);
};
part("open").onclick = () => {
  picker.click();
};
picker.onchange = () => {
  if (picker.files?.length) void open(picker.files[0]);
  picker.value = "";
};
download.onclick = () => {
  if (!result) return;
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([result.output.bytes]));
  link.download = `${fileName.replace(/\.spv(asm)?$/, "")}.opt.spv`;
  link.click();
  URL.revokeObjectURL(link.href);
};
document.ondragover = (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => {
  document.body.classList.remove("dropping");
};
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  void open(event.dataTransfer.files[0]);
};

openExample("tint.spvasm");
