// The engine's worker in Node.
import { parentPort, workerData } from 'node:worker_threads';
import { startNodeEngine } from '../engine/node.js';
import { serve } from '../worker/serve.js';

const answer = serve(startNodeEngine(), workerData as number, (message, transfer) => {
  parentPort?.postMessage(message, transfer);
});
parentPort?.on('message', answer);
