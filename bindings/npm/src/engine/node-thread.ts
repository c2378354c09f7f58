// The script of a worker that serves the engine's threads in Node.
import { workerData } from 'node:worker_threads';
import { serveThreads } from './engine.js';
import { nodeHost } from './node-host.js';
import { startThreadWorker, type ThreadData } from './node.js';
import { programHost } from './signals.js';

const { init, signals } = workerData as ThreadData;
await serveThreads(init, signals ? programHost(signals) : nodeHost, undefined, (next) => {
  startThreadWorker(next, signals);
});
