// The engine in Node: the system's files, and a worker for each thread, started when it is needed.
import os from 'node:os';
import { Worker } from 'node:worker_threads';
import { type Engine, startEngine, type ThreadInit } from './engine.js';
import { nodeHost } from './node-host.js';
import { readEngine } from './node-wasm.js';

export interface ThreadData {
  init: ThreadInit;
  /** For the program's threads: see signals.ts. */
  signals: Int32Array | undefined;
}

export function processorCount(): number {
  // Node has this from 18.14.
  const { availableParallelism } = os as Partial<typeof os>;
  return availableParallelism?.() ?? Math.max(os.cpus().length, 1);
}

/** Node's own flags, such as --eval, are not for workers. One may close a file of another's. */
export const workerOptions = { execArgv: [], trackUnmanagedFds: false };

export function startThreadWorker(init: ThreadInit, signals?: Int32Array): void {
  const workerData: ThreadData = { init, signals };
  const worker = new Worker(new URL('./node-thread.js', import.meta.url), {
    ...workerOptions,
    workerData,
  });
  // A trap is reported by the engine's first thread.
  worker.on('error', () => undefined).unref();
}

export function startNodeEngine(): Promise<Engine> {
  const threads = { count: processorCount(), start: startThreadWorker, onDemand: true };
  return startEngine({ wasm: readEngine(), host: nodeHost, threads });
}
