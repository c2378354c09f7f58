#!/usr/bin/env node
// `npx meshwright`. The program runs in a worker, so that this thread is free to take signals.
import { isatty } from 'node:tty';
import { Worker } from 'node:worker_threads';
import { prepareEngine } from './engine.js';
import { readEngine } from './node-wasm.js';
import { processorCount, workerOptions } from './node.js';
import { catchSignals, grantLock, reraise } from './signals.js';

const signals = catchSignals(isatty(2));
const worker = new Worker(new URL('./command-worker.js', import.meta.url), {
  ...workerOptions,
  argv: process.argv.slice(2),
  workerData: signals,
});

function finish(status: number): never {
  process.exitCode = status;
  reraise(signals);
  process.exit();
}

// It posts a folder to lock, or its exit status.
worker.on('message', (message: string | number) => {
  if (typeof message === 'number') finish(message);
  void grantLock(signals, message);
});
worker.on('error', (error) => {
  console.error(`meshwright: error: ${error.message}`);
  finish(1);
});

// Node 18 would compile every function at once, and a run calls few of them.
if (process.version.startsWith('v18.')) {
  (await import('node:v8')).setFlagsFromString('--wasm-lazy-compilation');
}

// The engine compiles while the worker starts.
worker.postMessage(await prepareEngine(readEngine(), processorCount()));
