// One mwb_call, and the text that is copied into the engine for it.
import type { Engine } from '../engine/engine.js';
import type { Reply, Request } from '../protocol.js';
import type { BridgeFunctions } from './functions.js';

type BridgeReply = Omit<Reply, 'files'> & { files?: { name: string; size: number }[] };

export class OutOfMemory extends Error {}

export function allocated(pointer: number): number {
  if (pointer === 0) {
    throw new OutOfMemory();
  }
  return pointer >>> 0;
}

export class BridgeCall {
  readonly pointer: number;
  readonly #engine: Engine;
  readonly #c: BridgeFunctions;
  readonly #texts: number[] = [];

  constructor(engine: Engine, c: BridgeFunctions, pool: number) {
    this.#engine = engine;
    this.#c = c;
    this.pointer = allocated(c.mwb_call_create(pool));
  }

  free(): void {
    this.#c.mwb_call_free(this.pointer);
    this.#texts.forEach((text) => { this.#engine.free(text); });
  }

  /** A C string that lasts as long as the call, or NULL. */
  text(value: string | undefined): number {
    if (value === undefined) {
      return 0;
    }
    const pointer = allocated(this.#engine.copyIn(value));
    this.#texts.push(pointer);
    return pointer;
  }

  /** On false the reply says why. */
  addInputs({ files, arrays }: Request): boolean {
    const c = this.#c;
    return files.every(({ name, bytes }) => (
      this.#fill(c.mwb_call_add_file(this.pointer, this.text(name), bytes.length), bytes)
    )) && arrays.every(({ name, type, count, bytes }) => (
      this.#fill(c.mwb_call_add_array(this.pointer, this.text(name), this.text(type), 0, count),
        bytes)
    ));
  }

  copyOut(pointer: number, size: number): Uint8Array<ArrayBuffer> {
    const view = this.#engine.bytes(pointer >>> 0, size);
    try {
      return new Uint8Array(view);
    } catch {
      throw new OutOfMemory();
    }
  }

  reply(): Reply {
    const json = this.#engine.text(this.#c.mwb_call_reply(this.pointer) >>> 0);
    const { files = [], ...rest } = JSON.parse(json) as BridgeReply;
    return {
      ...rest,
      files: files.map(({ name, size }, index) => (
        { name, bytes: this.copyOut(this.#c.mwb_call_file(this.pointer, index), size) })),
    };
  }

  #fill(pointer: number, bytes: Uint8Array): boolean {
    if (pointer !== 0) {
      this.#engine.bytes(pointer >>> 0, bytes.length).set(bytes);
    }
    return pointer !== 0;
  }
}
