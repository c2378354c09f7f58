// The script of the worker that runs the program's `main`.
import { parentPort, workerData } from 'node:worker_threads';
import { type Engine, enterEngine } from './engine.js';
import type { Shared } from './instance.js';
import { startThreadWorker } from './node.js';
import { programHost, tell } from './signals.js';

function runMain(engine: Engine, words: string[]): number {
  const pointers = Uint32Array.from([...words.map((word) => engine.copyIn(word)), 0]);
  return engine.exports.__main_argc_argv(
    words.length,
    engine.copyIn(new Uint8Array(pointers.buffer)),
  );
}

const signals = workerData as Int32Array;
const shared = await new Promise<Shared>((resolve) => parentPort?.once('message', resolve));
const engine = await enterEngine(shared, programHost(signals), (init) => {
  startThreadWorker(init, signals);
});
tell({ status: runMain(engine, ['meshwright', ...process.argv.slice(2)]) });
