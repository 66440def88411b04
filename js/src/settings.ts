// Turns the arguments of `run` into the settings of spry_dispatch.
import { type Bytes, type Call, type Options, viewOf } from "./call.js";
import { type SettingKind, SettingKindNames } from "./generated/header.js";
import { heap } from "./library.js";

/** Text, or numbers in lists and typed arrays of any depth. `null` stands for any value. */
export type Values = string | number | bigint | boolean | null | Iterable<Values>;

/** The settings of spry.h, in camel case and without `SPRY_SETTING_`. docs/running.md explains each. */
export interface Settings
  extends
    Partial<Record<"values" | "length" | "image" | "sampler" | "expect", Readonly<Record<string, Values>>>>,
    Partial<Record<"groups" | "invocations" | "draw" | "subgroupSize" | "maxSteps" | "tolerance" | "trace", Values>>,
    Partial<Record<"save" | "picture", readonly string[]>>,
    Partial<Record<"showInputs" | "showOutputs" | "check", boolean>> {
  entryPoint?: string;
}

export type Memory = Readonly<Record<string, Bytes>>;

function spelled(value: Values): string {
  if (value === null) return "_";
  if (typeof value === "object") return Array.from(value, spelled).join();
  if (typeof value !== "number") return String(value);
  return Object.is(value, -0) ? "-0.0" : String(value).replace("Infinity", "inf").replace("NaN", "nan");
}

function targetsAndTexts(kind: SettingKind, value: NonNullable<Settings[keyof Settings]>): (string | undefined)[][] {
  if (typeof value === "boolean") return value ? [[]] : [];
  if (kind === "save" || kind === "picture") return [value as string[]].flat().map((target) => [target]);
  if (typeof value !== "object" || Symbol.iterator in value) return [[undefined, spelled(value as Values)]];
  return Object.entries(value).map(([target, each]) => [target, spelled(each)]);
}

export function optionsAmong(given: Settings & Options): Options {
  return Object.fromEntries(Object.entries(given).filter(([name]) => !SettingKindNames.includes(name as SettingKind)));
}

/** Gives the list for spry_dispatch. The shader works on copies, which `copyBack` hands to the caller. */
export function bindSettings(
  c: Call,
  memory: Memory,
  given: Settings,
): { list: [number, number]; copyBack: () => void } {
  const blocks = Object.entries(memory).map(([target, data]) => {
    const bytes = viewOf(data, `the memory for '${target}'`);
    return { target, bytes, at: c.copy(bytes) };
  });
  const rows = blocks.map(({ target, bytes, at }) => [
    SettingKindNames.indexOf("memory"),
    c.string(target),
    0,
    at,
    bytes.length,
  ]);
  const pointer = (text?: string): number => (text === undefined ? 0 : c.string(text));
  // A tolerance holds only for the expectations after it.
  for (const kind of new Set<SettingKind>(["tolerance", ...SettingKindNames])) {
    const value = given[kind as keyof Settings];
    if (value === undefined || value === null) continue;
    for (const [target, text] of targetsAndTexts(kind, value))
      rows.push([SettingKindNames.indexOf(kind), pointer(target), pointer(text), 0, 0]);
  }
  return {
    list: [c.struct(...rows.flat()), rows.length],
    copyBack() {
      for (const { bytes, at } of blocks) bytes.set(heap.bytes(at, bytes.length));
    },
  };
}
