// Starts the engine, with threads or without. Nothing here is particular to Node or to browsers.
import { createMemory, Heap, toCString } from './heap.js';
import type { Host } from './host.js';
import {
  functionAt,
  instantiate,
  type RuntimeExports,
  type Shared,
  type StartWorker,
  type ThreadInit,
} from './instance.js';
import { awaitThread, claimEmpty, createSlots, release } from './slots.js';

export type { ThreadInit };

const encoder = new TextEncoder();
const valueTypes = { i32: 0x7f, f64: 0x7c };

export interface Threads {
  /** The processors to use, this thread's included. */
  count: number;
  /** Starts a worker that calls `serveThreads`, and resolves once that is ready. */
  start(init: ThreadInit): Promise<void> | void;
  /** Start each only when it is needed. Browsers start no worker while its parent is busy. */
  onDemand?: boolean;
}

export interface EngineOptions {
  /** The bytes of meshwright.wasm, which may be modified. */
  wasm: Uint8Array;
  host: Host;
  /** Without these, the memory is not shared and a page needs no special headers. */
  threads?: Threads | undefined;
}

/** After a `WebAssembly.RuntimeError` an engine is unusable. Running out of memory is not one. */
export class Engine extends Heap {
  readonly exports: RuntimeExports;

  constructor(memory: WebAssembly.Memory, exports: RuntimeExports) {
    super(memory);
    this.exports = exports;
  }

  /** 0 if there is no room. */
  allocate(size: number): number {
    return size < 2 ** 32 ? this.exports.malloc(size) >>> 0 : 0;
  }

  free(pointer: number): void {
    this.exports.free(pointer);
  }

  /** Allocates a copy, or gives 0. Text becomes a C string. */
  copyIn(data: Uint8Array | string): number {
    const bytes = typeof data === 'string' ? toCString(data) : data;
    const pointer = this.allocate(bytes.length);
    if (pointer !== 0) this.bytes(pointer, bytes.length).set(bytes);
    return pointer;
  }

  /** A C function pointer that returns an int. Only this thread can call it. */
  addFunction(
    callback: (...values: number[]) => number,
    parameters: (keyof typeof valueTypes)[],
  ): number {
    // A table takes only functions of WebAssembly, so a tiny module passes this one through.
    const section = (id: number, ...entry: number[]): number[] => [
      id,
      entry.length + 1,
      1,
      ...entry,
    ];
    const name = [1, 'f'.charCodeAt(0)];
    const module = new WebAssembly.Module(
      Uint8Array.of(
        ...encoder.encode('\0asm\x01\0\0\0'),
        ...section(
          1,
          0x60,
          parameters.length,
          ...parameters.map((type) => valueTypes[type]),
          1,
          valueTypes.i32,
        ),
        ...section(2, ...name, ...name, 0, 0),
        ...section(7, ...name, 0, 0),
      ),
    );
    const { f } = new WebAssembly.Instance(module, { f: { f: callback } }).exports;
    return this.exports.__indirect_function_table.grow(1, f);
  }
}

/** Where the limits of the imported memory are: a byte of flags, then the initial pages. */
function findMemoryLimits(wasm: Uint8Array): number {
  const entry = encoder.encode('\x03env\x06memory\x02');
  const start = wasm.findIndex((_, at) => entry.every((byte, i) => wasm[at + i] === byte));
  if (start < 0) throw new WebAssembly.CompileError("this is not Meshwright's engine");
  return start + entry.length;
}

function readUnsigned(wasm: Uint8Array, at: number): number {
  const byte = wasm[at] ?? 0;
  return byte < 128 ? byte : byte - 128 + 128 * readUnsigned(wasm, at + 1);
}

/** Atomic instructions also work on unshared memory, so one flag is all that differs. */
export async function prepareEngine(wasm: Uint8Array, processorCount?: number): Promise<Shared> {
  const [hasMaximum, isShared] = [1, 2];
  const threaded = processorCount !== undefined;
  const limits = findMemoryLimits(wasm);
  wasm[limits] = threaded ? hasMaximum | isShared : hasMaximum;
  return {
    module: await WebAssembly.compile(wasm as Uint8Array<ArrayBuffer>),
    memory: createMemory(readUnsigned(wasm, limits + 1), threaded),
    processorCount: processorCount ?? 1,
    ...(threaded && { slots: createSlots() }),
  };
}

/** Makes this the first thread of a prepared engine. */
export async function enterEngine(
  shared: Shared,
  host: Host,
  startWorker?: StartWorker,
): Promise<Engine> {
  const exports = await instantiate(shared, host, startWorker);
  exports.__wasm_call_ctors();
  return new Engine(shared.memory, exports);
}

async function startWorkers(shared: Shared, threads: Threads): Promise<void> {
  const { slots } = shared;
  const startOne = async (): Promise<void> => {
    const slot = slots && claimEmpty(slots);
    if (!slots || slot === undefined) return;
    await threads.start({ ...shared, slots, slot });
    release(slots, slot);
  };
  // If a worker cannot start, the others do its share.
  await Promise.allSettled(Array.from({ length: threads.count - 1 }, startOne));
}

export async function startEngine({ wasm, host, threads }: EngineOptions): Promise<Engine> {
  const shared = await prepareEngine(wasm, threads?.count);
  const engine = await enterEngine(
    shared,
    host,
    threads?.onDemand ? (init) => threads.start(init) : undefined,
  );
  if (threads && !threads.onDemand) await startWorkers(shared, threads);
  return engine;
}

/** Runs the engine's threads in this worker, one after another, until the worker is ended. */
export async function serveThreads(
  init: ThreadInit,
  host: Host,
  ready?: () => void,
  startWorker?: StartWorker,
): Promise<never> {
  const { slots, slot } = init;
  const exports = await instantiate(init, host, startWorker);
  ready?.();
  for (;;) {
    const [thread, stack, run, data] = awaitThread(slots, slot);
    exports._emscripten_stack_restore(stack);
    exports._emscripten_thread_init(thread, 0, 0, 1, 0, 0);
    exports._emscripten_tls_init();
    try {
      const result = functionAt(exports, run)(data);
      // Whoever joins this thread may at once want another.
      release(slots, slot);
      exports._emscripten_thread_exit(result);
    } catch (error) {
      exports._emscripten_thread_crashed();
      throw error;
    }
  }
}
