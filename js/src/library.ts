// Loads the WebAssembly build of spry.h.
import type { Functions } from "./generated/header.js";
import { Heap } from "./heap.js";

interface Exports extends Functions {
  memory: { buffer: ArrayBuffer };
  _initialize: () => void;
  malloc: (size: number) => number;
  free: (block: number) => void;
  glue_visitor: () => number;
  glue_bytes_in_use: () => number;
}

/** The functions behind the visitors of running calls, by the `user` pointer that each call was given. */
export const visitors = new Map<number, (item: number) => void>();

/** Emscripten's setjmp returns a second value through its host. */
let secondResult = 0;

const imports = {
  spry: {
    visit(user: number, item: number): number {
      visitors.get(user)?.(item);
      return 0;
    },
  },
  wasi_snapshot_preview1: {
    /** For the option timeReport. */
    clock_time_get(_clock: number, _precision: bigint, nanoseconds: number): number {
      heap.setU64(nanoseconds, BigInt(Math.round(performance.now() * 1e6)));
      return 0;
    },
  },
  env: {
    getTempRet0: (): number => secondResult,
    setTempRet0(value: number): void {
      secondResult = value;
    },
    emscripten_notify_memory_growth(): void {
      heap.grown();
    },
  },
};

async function load(url: URL): Promise<BufferSource> {
  // Unlike an import, this is not followed by a bundler for browsers.
  if (url.protocol === "file:") return process.getBuiltinModule("node:fs").readFileSync(url);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url.href}: status ${response.status}`);
  return response.arrayBuffer();
}

const { instance } = await WebAssembly.instantiate(await load(new URL("spry.wasm", import.meta.url)), imports);
export const library = instance.exports as unknown as Exports;
export const heap = new Heap(library.memory);
library._initialize();
export const context = library.spry_context_create(0);
