// All that the page asks of Spry. It runs in a worker.
import * as spry from "spry";

export interface Job {
  /** Assembly, or a file as it was opened. */
  source: string | spry.Module;
  recipe: string;
  environment: string;
}

export type Problem = Pick<spry.Message, "severity" | "text" | "line" | "column">;

export interface Described {
  bytes: spry.Module;
  instructions: number;
  blocks: number;
  /** Text, if the module cannot be reflected. */
  reflection: spry.Reflection | string;
  /** Left out if there are too many blocks to lay out. */
  dot?: string;
}

export interface Outcome {
  /** The text of a binary source, if it has any. */
  assembly?: string;
  problems: Problem[];
  result?: { input: Described; output: Described; code: string; differences: string };
}

const MOST_BLOCKS = 300;

function problemOf({ severity, rule, text, hint, line, column }: spry.Message): Problem {
  return { severity, text: (rule && `[${rule}] `) + text + (hint && `\nhint: ${hint}`), line, column };
}

function problemsOf(error: unknown): Problem[] {
  if (error instanceof spry.SpryError && error.messages.length) return error.messages.map(problemOf);
  if (!(error instanceof spry.SpryError || error instanceof RangeError)) throw error;
  return [{ severity: "error", text: error.message, line: 0, column: 0 }];
}

function reflectionOf(module: spry.Module): spry.Reflection | string {
  try {
    return spry.reflect(module);
  } catch (error) {
    return problemsOf(error)[0].text;
  }
}

function describe(bytes: spry.Module): Described {
  const { opcodes } = spry.stats(bytes);
  const blocks = opcodes.find((tally) => tally.name === "OpLabel")?.instructions ?? 0;
  return {
    bytes,
    instructions: opcodes.reduce((sum, tally) => sum + tally.instructions, 0),
    blocks,
    reflection: reflectionOf(bytes),
    dot: blocks <= MOST_BLOCKS ? spry.cfg(bytes, { cfgCode: true }) : undefined,
  };
}

/** A target would override the version that the header of a disassembled module records. */
function assemble(text: string, target: string | undefined): spry.Module {
  return spry.assemble(text, text.startsWith("; SPIR-V\n; Version: ") ? {} : { target });
}

function optimize(job: Job, source: Job["source"]): Outcome {
  const assembly = typeof source === "string" ? source : undefined;
  const problems: Problem[] = [];
  const target = job.environment || undefined;
  const options: spry.Options = { target, assembly, onMessage: (message) => problems.push(problemOf(message)) };
  try {
    const input = typeof source === "string" ? assemble(source, target) : source;
    const output =
      job.recipe === "legalize"
        ? spry.legalize(input, options)
        : spry.optimize(input, { ...options, passes: job.recipe.split(" ") });
    spry.lint(input, options);
    const code = spry.disassemble(output, { noHeader: true });
    const differences = spry.diff(input, output, { noHeader: true });
    return { problems, result: { input: describe(input), output: describe(output), code, differences } };
  } catch (error) {
    return { problems: problemsOf(error) };
  }
}

export function work(job: Job): Outcome {
  if (typeof job.source === "string") return optimize(job, job.source);
  let assembly;
  try {
    assembly = spry.disassemble(job.source);
  } catch (error) {
    return { problems: problemsOf(error).map((problem) => ({ ...problem, line: 0 })) };
  }
  // The result is that of the file's own bytes. Messages have to come from the text, whose ids are numbered otherwise.
  const outcome = optimize(job, job.source);
  const problems = outcome.problems.length ? optimize(job, assembly).problems : [];
  const unplaced = outcome.problems.map((problem) => ({ ...problem, line: 0 }));
  return { assembly, result: outcome.result, problems: problems.length ? problems : unplaced };
}
