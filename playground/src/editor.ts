// CodeMirror, set up for SPIR-V assembly.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers, MatchDecorator, ViewPlugin } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Problem } from "./work";

const TOKENS: [RegExp, string | null][] = [
  [/^;.*/, "comment"],
  [/^%[^\s;"]+/, "variableName"],
  [/^Op[A-Z]\w*/, "keyword"],
  [/^-?\d[\w.+-]*/, "number"],
  [/^\w+/, null],
];

const assembly = StreamLanguage.define({
  startState: () => ({ inString: false }),
  token(stream, state) {
    if (state.inString || stream.eat('"')) {
      state.inString = true;
      for (let next; state.inString && (next = stream.next());) {
        if (next === "\\") stream.next();
        state.inString = next !== '"';
      }
      return "string";
    }
    const token = TOKENS.find(([pattern]) => stream.match(pattern));
    if (!token) stream.next();
    return token?.[1] ?? null;
  },
  languageData: { commentTokens: { line: ";" } },
});

const colors = HighlightStyle.define([
  { tag: tags.comment, color: "var(--quiet)" },
  { tag: tags.variableName, color: "var(--id)" },
  { tag: tags.keyword, color: "var(--opcode)" },
  { tag: tags.number, color: "var(--warning)" },
  { tag: tags.string, color: "var(--accent)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "12.5px/1.55 var(--mono)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters, .cm-panels, .cm-tooltip": { background: "var(--panel)", color: "var(--quiet)" },
  ".cm-gutters": { border: "none", paddingLeft: "6px" },
  ".cm-tooltip": { maxWidth: "min(600px, 90vw)", color: "var(--text)" },
  ".cm-button, .cm-textfield": { background: "var(--page)", color: "var(--text)" },
  ".added": { background: "var(--added)" },
  ".removed": { background: "var(--removed)" },
});

const [added, removed] = ["added", "removed"].map((name) => Decoration.line({ class: name }));
const signs = new MatchDecorator({
  regexp: /^[+-]/g,
  decorate(add, from, _to, [sign]) {
    add(from, from, sign === "+" ? added : removed);
  },
});

/** Colours the lines of a listing of differences. Only those in sight are looked at. */
const differences = ViewPlugin.define(
  (view) => ({
    marks: signs.createDeco(view),
    update(update) {
      if (update.docChanged || update.viewportChanged) this.marks = signs.createDeco(update.view);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);
const marking = new Compartment();

function createEditor(parent: HTMLElement, label: string, ...more: Extension[]): EditorView {
  const named = EditorView.contentAttributes.of({ "aria-label": label });
  const keys = keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]);
  const shared = [assembly, syntaxHighlighting(colors), theme, keys, named, highlightSelectionMatches()];
  return new EditorView({ parent, extensions: [shared, more] });
}

export function createInput(parent: HTMLElement, onEdit: () => void): EditorView {
  const listener = EditorView.updateListener.of((update) => {
    if (update.transactions.some((each) => each.docChanged && !each.isUserEvent("load"))) onEdit();
  });
  // A dropped file is the page's to open, not the editor's to paste.
  const drops = EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) });
  return createEditor(parent, "Assembly", lineNumbers(), lintGutter(), history(), listener, drops);
}

export function createOutput(parent: HTMLElement): EditorView {
  return createEditor(parent, "Optimized assembly", EditorState.readOnly.of(true), marking.of([]));
}

/** Replaces the text in one step, which can be undone. */
export function loadText(view: EditorView, text: string): void {
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert: text },
    selection: { anchor: 0 },
    scrollIntoView: true,
    userEvent: "load",
  });
}

/** Changes no more than the part that differs, so that the reader keeps their place. */
export function showOutput(view: EditorView, text: string, marked: boolean): void {
  const old = view.state.doc.toString();
  const shorter = Math.min(old.length, text.length);
  let [from, tail] = [0, 0];
  while (from < shorter && old[from] === text[from]) from++;
  while (from + tail < shorter && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  view.dispatch({
    changes: { from, to: old.length - tail, insert: text.slice(from, text.length - tail) },
    effects: marking.reconfigure(marked ? differences : []),
  });
}

/** From the problem's column, or else the start of the instruction, to the end of its line. */
function rangeOf(view: EditorView, { line, column }: Problem): { from: number; to: number } {
  const { from, to, text } = view.state.doc.line(Math.min(line, view.state.doc.lines));
  return { from: Math.min(from + Math.max(column - 1, text.search(/\S|$/)), to), to };
}

export function markProblems(view: EditorView, problems: Problem[]): void {
  const diagnostics = problems
    .filter((problem) => problem.line)
    .map((problem): Diagnostic => {
      const severity = problem.severity === "note" ? "info" : problem.severity;
      return { ...rangeOf(view, problem), severity, message: problem.text };
    });
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

export function goToProblem(view: EditorView, problem: Problem): void {
  const { from } = rangeOf(view, problem);
  view.dispatch({ selection: { anchor: from }, effects: EditorView.scrollIntoView(from, { y: "center" }) });
  view.focus();
}
