import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

export const root = resolve(import.meta.dirname, "../..");
const program = resolve(root, process.env.SPRY_BUILD ?? "build", "bin/spry");

export const example = (name) => readFileSync(`${root}/examples/${name}.spvasm`, "utf8");

/** What the native command prints for that input. */
export const command = (input, ...words) => new Uint8Array(execFileSync(program, words, { input, maxBuffer: 1 << 28 }));
export const commandText = (...all) => new TextDecoder().decode(command(...all));
