// The engine's memory. Pointers and sizes arrive signed, so those above 2 GiB are negative.

const pageBytes = 65536;
const mostPages = 65536;
const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export class Heap {
  readonly memory: WebAssembly.Memory;

  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
  }

  /** A view, which lasts until the memory grows. */
  bytes(pointer: number, size: number): Uint8Array {
    // Growing by nothing makes this thread see what another has added.
    if ((pointer >>> 0) + (size >>> 0) > this.memory.buffer.byteLength) this.memory.grow(0);
    return new Uint8Array(this.memory.buffer, pointer >>> 0, size >>> 0);
  }

  fields(pointer: number, size: number): DataView {
    return new DataView(this.bytes(pointer, size).buffer, pointer >>> 0, size);
  }

  word(pointer: number): number {
    return this.fields(pointer, 4).getUint32(0, true);
  }

  setWord(pointer: number, value: number): void {
    this.fields(pointer, 4).setUint32(0, value, true);
  }

  /** A C string. It is copied first, since browsers decode nothing that is shared. */
  text(pointer: number): string {
    const { buffer } = this.bytes(pointer, 1);
    const rest = new Uint8Array(buffer, pointer >>> 0);
    return decoder.decode(rest.slice(0, rest.indexOf(0)));
  }

  /** Writes a C string. False if it does not fit. */
  setText(pointer: number, room: number, text: string): boolean {
    const bytes = toCString(text);
    if (bytes.length > room) return false;
    this.bytes(pointer, room).set(bytes);
    return true;
  }

  /** Growing is slow, so it takes half as much again if it can. Untouched pages cost nothing. */
  growTo(size: number): boolean {
    const needed = Math.ceil((size >>> 0) / pageBytes);
    for (const wanted of [Math.min(Math.ceil(needed * 1.5), mostPages), needed]) {
      try {
        const present = this.memory.grow(0);
        if (present < needed) this.memory.grow(wanted - present);
        return true;
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
      }
    }
    return false;
  }
}

export function toCString(text: string): Uint8Array {
  return encoder.encode(`${text}\0`);
}

/** Shared memory reserves all its addresses at once, and phones refuse 4 GiB. */
export function createMemory(
  initial: number,
  shared: boolean,
  maximum = mostPages,
): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial, maximum, shared });
  } catch (error) {
    if (!(error instanceof RangeError) || maximum / 2 < initial) throw error;
    return createMemory(initial, shared, maximum / 2);
  }
}
