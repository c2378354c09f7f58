// One thread's instance of the engine. This stands in for Emscripten's generated JavaScript, which
// bundlers trip on, and which needs a second copy of the engine for pages without threads. The
// names in `env` are what the C library of Emscripten 4.0.9 imports.
import { encodingImports } from './encodings.js';
import { Heap } from './heap.js';
import type { Host } from './host.js';
import { errno, fileImports, now, processImports, wasiImports } from './imports.js';
import { assign, claimEmpty, claimIdle } from './slots.js';

export interface RuntimeExports extends WebAssembly.Exports {
  __indirect_function_table: WebAssembly.Table;
  __wasm_call_ctors: () => void;
  __main_argc_argv: (count: number, values: number) => number;
  malloc: (size: number) => number;
  free: (pointer: number) => void;
  threadStack: (thread: number) => number;
  _emscripten_stack_restore: (stack: number) => void;
  _emscripten_tls_init: () => void;
  _emscripten_thread_init: (thread: number, ...settings: number[]) => void;
  _emscripten_thread_exit: (result: number) => void;
  _emscripten_thread_free_data: (thread: number) => void;
  _emscripten_thread_crashed: () => void;
}

/** What all threads of an engine share. */
export interface Shared {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
  processorCount: number;
  /** Absent without threads. */
  slots?: Int32Array;
}

/** What a worker needs to serve threads. It can be posted. */
export interface ThreadInit extends Shared {
  slots: Int32Array;
  slot: number;
}

/** Starts a worker that needs nothing more from this thread, which is about to block. */
export type StartWorker = (init: ThreadInit) => unknown;

export function functionAt(
  exports: RuntimeExports,
  pointer: number,
): (...values: number[]) => number {
  return exports.__indirect_function_table.get(pointer) as (...values: number[]) => number;
}

function claimWorker(
  shared: Shared,
  slots: Int32Array,
  startWorker?: StartWorker,
): number | undefined {
  const idle = claimIdle(slots);
  if (idle !== undefined || !startWorker) return idle;
  const slot = claimEmpty(slots);
  try {
    if (slot !== undefined) startWorker({ ...shared, slots, slot });
    return slot;
  } catch {
    return undefined; // the other threads do its share
  }
}

/** A page's own thread may not wait, and nor may any on memory that is not shared. */
function mayWait({ slots }: Shared): boolean {
  return slots !== undefined && !('document' in globalThis);
}

function stop(reason: string): () => never {
  return () => {
    throw new WebAssembly.RuntimeError(reason);
  };
}

function threadImports(
  shared: Shared,
  own: () => RuntimeExports,
  startWorker?: StartWorker,
): WebAssembly.ModuleImports {
  const nothing = (): void => undefined;
  let reserved = -1;
  return {
    reserveWorker(): boolean {
      reserved = (shared.slots && claimWorker(shared, shared.slots, startWorker)) ?? -1;
      return reserved >= 0;
    },
    _emscripten_init_main_thread_js(thread: number): void {
      const waits = mayWait(shared);
      own()._emscripten_thread_init(thread, Number(!waits), 1, Number(waits), 0, 0);
      own()._emscripten_tls_init();
    },
    __pthread_create_js(thread: number, _attributes: number, run: number, data: number): number {
      if (shared.slots)
        assign(shared.slots, reserved, [thread, own().threadStack(thread), run, data]);
      return 0;
    },
    _emscripten_thread_cleanup: (thread: number) => {
      own()._emscripten_thread_free_data(thread);
    },
    // The first thread calls this once it sees that another has trapped.
    emscripten_exit_with_live_runtime: stop('a thread of the engine failed'),
    // These serve calls from one thread to another, and there are none.
    _emscripten_notify_mailbox_postmessage: nothing,
    _emscripten_receive_on_main_thread_js: nothing,
    _emscripten_thread_mailbox_await: nothing,
    _emscripten_thread_set_strongref: nothing,
    emscripten_check_blocking_allowed: nothing,
  };
}

export async function instantiate(
  shared: Shared,
  host: Host,
  startWorker?: StartWorker,
): Promise<RuntimeExports> {
  const heap = new Heap(shared.memory);
  const own = (): RuntimeExports => instance.exports as RuntimeExports;
  const threads = threadImports(shared, own, startWorker);
  const instance: WebAssembly.Instance = await WebAssembly.instantiate(shared.module, {
    env: {
      ...threads,
      memory: shared.memory,
      emscripten_get_now: now,
      emscripten_date_now: now,
      emscripten_resize_heap: (size: number) => heap.growTo(size),
      _abort_js: stop('the engine aborted'),
      exit: stop('the engine exited'),
      // minizip links fopen for its default callbacks, which the library replaces with its own.
      __syscall_openat: () => -errno.EPERM,
      __syscall_fcntl64: () => -errno.EPERM,
      __syscall_ioctl: () => -errno.EPERM,
    },
    host: {
      ...fileImports(heap, host, (pointer) => functionAt(own(), pointer)),
      ...processImports(heap, host, shared.processorCount),
      ...encodingImports(heap),
      ...threads,
    },
    wasi_snapshot_preview1: wasiImports(heap, host),
  });
  return own();
}
