const NONE = 0xffffffff;
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reads and writes the library's memory. */
export class Heap {
  readonly #memory: { buffer: ArrayBuffer };
  #view: DataView;

  constructor(memory: { buffer: ArrayBuffer }) {
    this.#memory = memory;
    this.#view = new DataView(memory.buffer);
  }

  /** Growing the memory replaces its buffer. */
  grown(): void {
    this.#view = new DataView(this.#memory.buffer);
  }

  u8(at: number): number {
    return this.#view.getUint8(at);
  }

  u16(at: number): number {
    return this.#view.getUint16(at, true);
  }

  u32(at: number): number {
    return this.#view.getUint32(at, true);
  }

  u32OrNone(at: number): number | null {
    return this.u32(at) === NONE ? null : this.u32(at);
  }

  u64(at: number): bigint {
    return this.#view.getBigUint64(at, true);
  }

  setU64(at: number, value: bigint): void {
    this.#view.setBigUint64(at, value, true);
  }

  /** A view, which lasts until the next call into the library. */
  bytes(at: number, length?: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#memory.buffer, at, length);
  }

  string(at: number): string {
    return at ? decoder.decode(this.bytes(at, this.bytes(at).indexOf(0))) : "";
  }

  list<T>(at: number, length: number, stride: number, read: (at: number) => T): T[] {
    return Array.from({ length }, (_, index) => read(at + index * stride));
  }
}
