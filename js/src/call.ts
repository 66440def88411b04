// Carries arguments and results across spry.h.
import type * as header from "./generated/header.js";
import { type Message, type Option, OptionNames, readMessage, StatusNames } from "./generated/header.js";
import { context, heap, library, visitors } from "./library.js";

/** A module, or any other bytes: a Uint8Array, a Uint32Array of words, a Buffer and so on. */
export type Bytes = ArrayBufferLike | ArrayBufferView;

export interface Event extends Omit<header.Event, "data" | "size" | "done" | "total" | "steps"> {
  data: Uint8Array<ArrayBuffer>;
}

/** The values of specialization constants by id, each as a typed array of its type, such as `Float32Array.of(0.5)`. */
export type Constants = Readonly<Record<number, Bytes | boolean>>;

/** The options of spry.h, in camel case and without `SPRY_OPTION_`. */
export interface Options extends Partial<Record<Exclude<Option, "target">, number | boolean>> {
  /** An environment by its name, such as "vulkan1.3". */
  target?: string;
  /** Flags of `spry opt`, such as "-Os". */
  passes?: readonly string[];
  /** The text that the module was assembled from. Messages then give its lines, columns and %names. */
  assembly?: string;
  /** Gets each warning and note of a call that succeeds. */
  onMessage?: (message: Message) => void;
}

function describe({ line, rule, text, instruction, sourceFile, sourceLine, hint }: Message): string {
  const head = (line ? `line ${line}: ` : "") + (rule && `[${rule}] `) + text;
  const place = sourceFile && `at ${sourceFile}:${sourceLine}`;
  return [head, instruction, place, hint && `hint: ${hint}`].filter(Boolean).join("\n  ");
}

/** A tool failed. */
export class SpryError extends Error {
  override name = "SpryError";
  /** What a shader printed before its run failed. */
  events: readonly Event[] = [];

  constructor(
    /** The name in spry.h, such as "SPRY_ERROR_INVALID". */
    readonly status: string,
    readonly messages: readonly Message[] = [],
    /** What `disassemble` could read of a damaged module, under `showDamaged`. */
    readonly text = "",
  ) {
    super(messages.map(describe).join("\n") || status);
  }
}

const encoder = new TextEncoder();

function statusName(status: number): string {
  return heap.string(library.spry_status_name(status));
}

function allocated(pointer: number): number {
  if (!pointer) throw new SpryError(statusName(StatusNames.indexOf("memory")));
  return pointer;
}

/** WebAssembly would round or wrap any other number in silence. */
function word(name: string, value: unknown): number {
  if (typeof value === "boolean") return Number(value);
  if (typeof value === "number" && value === value >>> 0) return value;
  throw new RangeError(`${name} takes a boolean or a whole number of 32 bits, not ${String(value)}`);
}

export function viewOf(data: Bytes, what: string): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  // instanceof would refuse a buffer from another realm.
  if (Object.prototype.toString.call(data).endsWith("ArrayBuffer]")) return new Uint8Array(data);
  throw new TypeError(`${what} must be a typed array or an ArrayBuffer`);
}

function messagesOf(result: number): Message[] {
  const length = library.spry_result_message_count(result);
  return Array.from({ length }, (_, number) => readMessage(heap, library.spry_result_message(result, number)));
}

/** One call of a tool. It owns all that is allocated for it, until `call` frees that. */
export class Call {
  readonly #given: Options;
  readonly #cleanups: (() => void)[] = [];
  #options = 0;
  result = 0;
  messages: Message[] = [];

  constructor(options: Options) {
    if (typeof options !== "object" || Array.isArray(options))
      throw new TypeError('options are an object, such as { passes: ["-Os"] }');
    this.#given = options;
  }

  free(): void {
    for (const cleanup of this.#cleanups.reverse()) cleanup();
  }

  #own(pointer: number, destroy: (pointer: number) => unknown): number {
    this.#cleanups.push(() => destroy(pointer));
    return pointer;
  }

  copy(bytes: Uint8Array): number {
    const block = this.#own(allocated(library.malloc(bytes.length || 1)), library.free);
    heap.bytes(block, bytes.length).set(bytes);
    return block;
  }

  /** Every struct that goes into the library is made of 32-bit fields. */
  struct(...fields: number[]): number {
    return this.copy(new Uint8Array(Uint32Array.from(fields).buffer));
  }

  string(text: string): number {
    if (text.includes("\0")) throw new RangeError(`${JSON.stringify(text)} holds a zero byte`);
    return this.copy(encoder.encode(`${text}\0`));
  }

  text(text: string | Bytes): [text: number, length: number] {
    const bytes = typeof text === "string" ? encoder.encode(text) : viewOf(text, "assembly that is not a string");
    return [this.copy(bytes), bytes.length];
  }

  words(module: Bytes): [words: number, count: number] {
    const bytes = viewOf(module, "a module");
    if (bytes.length % 4) throw new RangeError(`a module is made of 4-byte words, but this has ${bytes.length} bytes`);
    return [this.copy(bytes), bytes.length / 4];
  }

  linkInputs(modules: readonly Bytes[]): [inputs: number, count: number] {
    return [this.struct(...modules.flatMap((module) => [...this.words(module), 0])), modules.length];
  }

  specialization(constants: Constants): number {
    if (Object.prototype.toString.call(constants) !== "[object Object]")
      throw new TypeError("constants are a plain object, with ids as its keys");
    const entries: number[] = [];
    const data: number[] = [];
    for (const [id, value] of Object.entries(constants)) {
      if (!/^\d+$/.test(id)) throw new RangeError(`'${id}' is not the id of a constant`);
      const bytes = viewOf(typeof value === "boolean" ? Uint32Array.of(Number(value)) : value, `constant ${id}`);
      entries.push(word("an id", Number(id)), data.length, bytes.length);
      data.push(...bytes);
    }
    return this.struct(entries.length / 3, this.struct(...entries), data.length, this.copy(Uint8Array.from(data)));
  }

  visitor(visit: (item: number) => void): [visitor: number, user: number] {
    const user = this.#own(this.struct(0), (key) => visitors.delete(key));
    visitors.set(user, visit);
    return [library.glue_visitor(), user];
  }

  /** The context and the options, with which the arguments of most tools start. */
  setting(defaultPasses: readonly string[] = []): [context: number, options: number] {
    this.#options = this.#own(allocated(library.spry_options_create(context)), library.spry_options_destroy);
    for (const [name, value] of Object.entries<unknown>({ ...this.#given }))
      if (value !== undefined && !["passes", "assembly", "onMessage"].includes(name)) this.#set(name, value);
    const passes = this.#given.passes ?? defaultPasses;
    if (typeof passes === "string") throw new TypeError("passes is a list of flags");
    for (const flag of passes) this.#check(library.spry_options_add_pass(this.#options, this.string(flag)));
    return [context, this.#options];
  }

  #set(name: string, value: unknown): void {
    const option = OptionNames.indexOf(name as Option);
    if (option < 0) throw new TypeError(`there is no option '${name}'`);
    if (name === "target") {
      const target = this.struct(0);
      if (library.spry_target_from_name(this.string(String(value)), target))
        throw new RangeError(`unknown target environment '${String(value)}'`);
      value = heap.u32(target);
    }
    this.#check(library.spry_options_set(this.#options, option, word(name, value)));
  }

  #check(status: number): void {
    if (StatusNames[status] === "argument")
      throw new RangeError(heap.string(library.spry_options_refusal(this.#options)));
    if (status) throw new SpryError(statusName(status));
  }

  #invoke<Inputs extends number[]>(tool: (...all: [...Inputs, number]) => number, inputs: Inputs): [number, number] {
    const slot = this.struct(0);
    const status = tool(...inputs, slot);
    return [status, this.#own(heap.u32(slot), library.spry_result_destroy)];
  }

  #restatedMessages(): Message[] {
    const { assembly } = this.#given;
    if (assembly === undefined || !library.spry_result_message_count(this.result)) return messagesOf(this.result);
    const inputs = [context, this.#options, ...this.text(assembly), this.result] as const;
    const [status, restated] = this.#invoke(library.spry_restate_messages, [...inputs]);
    return messagesOf(status ? this.result : restated);
  }

  /** Calls a tool with all of its arguments but the last, which takes the result. */
  run<Inputs extends number[]>(tool: (...all: [...Inputs, number]) => number, ...inputs: Inputs): this {
    const [status, result] = this.#invoke(tool, inputs);
    this.result = result;
    this.messages = this.#restatedMessages();
    if (status) throw new SpryError(statusName(status), this.messages, this.resultText());
    for (const message of this.messages) this.#given.onMessage?.(message);
    return this;
  }

  resultText(): string {
    return heap.string(library.spry_result_text(this.result, this.struct(0)));
  }

  resultWords(stage?: number): Uint8Array<ArrayBuffer> {
    const count = this.struct(0);
    const words =
      stage === undefined
        ? library.spry_result_words(this.result, count)
        : library.spry_result_stage(this.result, stage, count);
    return heap.bytes(words, 4 * heap.u32(count)).slice();
  }
}

export function call<T>(options: Options, work: (call: Call) => T): T {
  const made = new Call(options);
  try {
    return work(made);
  } finally {
    made.free();
  }
}
