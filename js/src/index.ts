// Spry, a SPIR-V toolchain: each tool of spry.h. docs/javascript.md is the manual.
import { type Bytes, type Call, call, type Constants, type Event, type Options, SpryError } from "./call.js";
import * as header from "./generated/header.js";
import type { Embedded, Message, Reflection, Stats } from "./generated/header.js";
import { context, heap, library } from "./library.js";
import { bindSettings, type Memory, optionsAmong, type Settings } from "./settings.js";

export { type Bytes, type Constants, type Event, type Options, SpryError } from "./call.js";
export type { Memory, Settings, Values } from "./settings.js";
export { Access, Qualifier } from "./generated/header.js";
export type {
  Descriptor,
  Dimension,
  Embedded,
  EmbeddedKind,
  EntryPoint,
  EventKind,
  Field,
  Kind,
  Message,
  Mode,
  Operand,
  PushConstants,
  Reflection,
  Severity,
  SpecConstant,
  StageVariable,
  Stats,
  Tally,
  Topic,
} from "./generated/header.js";

export type Module = Uint8Array<ArrayBuffer>;

export interface Instruction extends header.Instruction {
  /** Such as "OpLoad". */
  name: string;
  words: number[];
}

export const version = heap.string(library.spry_version());

/** Runs a tool that takes one module and nothing else. */
function onModule<T>(tool: typeof library.spry_validate, module: Bytes, options: Options, read: (done: Call) => T): T {
  return call(options, (c) => read(c.run(tool, ...c.setting(), ...c.words(module))));
}

export function assemble(text: string | Bytes, options: Options = {}): Module {
  return call(options, (c) => c.run(library.spry_assemble, ...c.setting(), ...c.text(text)).resultWords());
}

export function disassemble(module: Bytes, options: Options = {}): string {
  return onModule(library.spry_disassemble, module, options, (c) => c.resultText());
}

/** Returns any warnings about a valid module, and throws a SpryError for an invalid one. */
export function validate(module: Bytes, options: Options = {}): Message[] {
  return onModule(library.spry_validate, module, options, (c) => c.messages);
}

/** Runs `options.passes` in order, or -O if that is left out. */
export function optimize(module: Bytes, options: Options = {}): Module {
  return call(options, (c) => c.run(library.spry_optimize, ...c.setting(["-O"]), ...c.words(module)).resultWords());
}

/** Makes the raw output of an HLSL or Slang compiler valid for Vulkan, and then runs the passes. */
export function legalize(module: Bytes, options: Options = {}): Module {
  return onModule(library.spry_legalize, module, options, (c) => c.resultWords());
}

/** Fixes each specialization constant, at its value or else its default. Then runs the passes, or -O. */
export function specialize(module: Bytes, constants: Constants = {}, options: Options = {}): Module {
  return call(options, (c) =>
    c.run(library.spry_specialize, ...c.setting(), ...c.words(module), c.specialization(constants)).resultWords(),
  );
}

/** A module that is ready to be specialized many times. */
export interface Prepared {
  /** Takes constants as `specialize` does, or text such as "light_count=8 3=0.5". */
  specialize(constants?: Constants | string, options?: Pick<Options, "onMessage">): Module;
  /** Frees it now, rather than when it is collected as garbage. */
  destroy(): void;
}

const forgotten = new FinalizationRegistry<number>(library.spry_prepared_destroy);

export function prepare(module: Bytes, options: Options = {}): Prepared {
  const owner = call(options, (c) => {
    const slot = c.struct(0);
    try {
      c.run(library.spry_prepare, ...c.setting(), ...c.words(module), slot);
    } catch (error) {
      library.spry_prepared_destroy(heap.u32(slot)); // onMessage may throw after a success
      throw error;
    }
    return { handle: heap.u32(slot) };
  });
  // Both methods hold the owner, so either may be kept without the other.
  forgotten.register(owner, owner.handle, owner);
  return {
    specialize(constants = {}, { onMessage } = {}) {
      if (!owner.handle) throw new TypeError("the prepared module was destroyed");
      return call({ onMessage }, (c) => {
        if (typeof constants === "string")
          c.run(library.spry_specialize_prepared_by_name, owner.handle, c.string(constants));
        else c.run(library.spry_specialize_prepared, owner.handle, c.specialization(constants));
        return c.resultWords();
      });
    },
    destroy() {
      forgotten.unregister(owner);
      library.spry_prepared_destroy(owner.handle);
      owner.handle = 0;
    },
  };
}

export function link(modules: readonly Bytes[], options: Options = {}): Module {
  return call(options, (c) => c.run(library.spry_link, ...c.setting(), ...c.linkInputs(modules)).resultWords());
}

/** Optimizes the stages of one pipeline together, and gives them back in the same order. */
export function pipeline(stages: readonly Bytes[], options: Options = {}): Module[] {
  return call(options, (c) => {
    c.run(library.spry_pipeline, ...c.setting(), ...c.linkInputs(stages));
    return stages.map((_, number) => c.resultWords(number));
  });
}

/**
 * Runs one entry point with no GPU. The shader reads and changes the memory, by name or as in "0:1".
 * Returns what it printed, and what the settings ask to see or save.
 */
export function run(module: Bytes, memory: Memory = {}, settings: Settings & Options = {}): Event[] {
  const events: Event[] = [];
  const take = (item: number): void => {
    const { kind, name, type, text, data, size, width, height } = header.readEvent(heap, item);
    if (kind !== "progress")
      events.push({ kind, name, type, text, data: heap.bytes(data, size).slice(), width, height });
  };
  call(optionsAmong(settings), (c) => {
    const { list, copyBack } = bindSettings(c, memory, settings);
    try {
      c.run(library.spry_dispatch, ...c.setting(), ...c.words(module), ...list, ...c.visitor(take));
    } catch (error) {
      if (error instanceof SpryError) error.events = events;
      throw error;
    } finally {
      copyBack();
    }
  });
  return events;
}

/** Runs each entry point on seeded inputs, and gives its outputs as text. */
export function runSeeded(module: Bytes, options: Options = {}): string {
  return onModule(library.spry_run, module, options, (c) => c.resultText());
}

/** Valid modules that are each one step smaller than this one, and need not do the same. */
export function* reductions(module: Bytes, options: Options = {}): Generator<Module, void> {
  for (let number = 0n; ; number++) {
    const candidate = call(options, (c) => {
      const slot = c.struct(0, 0);
      heap.setU64(slot, number);
      c.run(library.spry_reduce, ...c.setting(), ...c.words(module), slot);
      number = heap.u64(slot);
      return c.resultWords();
    });
    if (!candidate.length) return;
    yield candidate;
  }
}

export function reflect(module: Bytes, options: Options = {}): Reflection {
  return onModule(library.spry_reflect, module, options, (c) =>
    header.readReflection(heap, library.spry_result_reflection(c.result)),
  );
}

export function stats(module: Bytes, options: Options = {}): Stats {
  return onModule(library.spry_stats, module, options, (c) =>
    header.readStats(heap, library.spry_result_stats(c.result)),
  );
}

/** The control-flow graphs, in Graphviz's DOT. */
export function cfg(module: Bytes, options: Options = {}): string {
  return onModule(library.spry_cfg, module, options, (c) => c.resultText());
}

export function lint(module: Bytes, options: Options = {}): Message[] {
  return onModule(library.spry_lint, module, options, (c) => c.messages);
}

/** Both modules as one listing, with - or + on each line that only one of them has. */
export function diff(source: Bytes, destination: Bytes, options: Options = {}): string {
  return call(options, (c) =>
    c.run(library.spry_diff, ...c.setting(), ...c.words(source), ...c.words(destination)).resultText(),
  );
}

/** Gathers what a tool hands to its visitor. */
function collect<T>(tool: typeof library.spry_parse, module: Bytes, read: (item: number) => T): T[] {
  const items: T[] = [];
  call({}, (c) => c.run(tool, context, ...c.words(module), ...c.visitor((item) => items.push(read(item)))));
  return items;
}

/** The sources, entry points and command lines that the compiler left in the module. */
export function extract(module: Bytes): Embedded[] {
  return collect(library.spry_extract, module, (item) => header.readEmbedded(heap, item));
}

export function parse(module: Bytes): Instruction[] {
  return collect(library.spry_parse, module, (item) => {
    const words = heap.u32(item);
    return {
      name: heap.string(library.spry_opcode_name(heap.u16(words))),
      words: heap.list(words, heap.u16(words + 2), 4, (at) => heap.u32(at)),
      ...header.readInstruction(heap, item),
    };
  });
}

/** Each flag that `passes` takes, with its summary. */
export function passFlags(): Map<string, string> {
  return call({}, (c) => {
    const flags = new Map<string, string>();
    const summary = c.struct(0);
    for (let flag; (flag = library.spry_pass_flag(flags.size, summary));)
      flags.set(heap.string(flag), heap.string(heap.u32(summary)));
    return flags;
  });
}
