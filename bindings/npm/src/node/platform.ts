import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { processorCount, workerOptions } from '../engine/node.js';
import { MeshwrightError } from '../error.js';
import type { Platform } from '../platform.js';

export const platform: Platform = {
  sharesMemory: () => true,

  pathOf(path) {
    const text = String(path);
    if (/^https?:\/\//i.test(text) || (typeof path !== 'string' && path.protocol !== 'file:')) {
      throw new MeshwrightError('argument', `${text}: nothing is fetched; pass the file's bytes`);
    }
    if (text.includes('\0')) {
      throw new MeshwrightError('argument',
        "a string is a path, and this one has a NUL; pass a file's contents as bytes");
    }
    return typeof path === 'string' ? path : fileURLToPath(text);
  },

  startWorker(threads, { onMessage, onFailure }) {
    const options = { ...workerOptions, workerData: threads ?? processorCount() };
    const worker = new Worker(new URL('./worker.js', import.meta.url), options);
    worker.on('message', onMessage);
    worker.on('error', (error) => { onFailure(error.message); });
    worker.on('exit', () => { onFailure('its worker exited'); });
    worker.unref();
    return Promise.resolve({
      post: (request, transfer) => { worker.postMessage(request, transfer); },
      setBusy: (busy) => { worker[busy ? 'ref' : 'unref'](); },
      terminate: () => { void worker.terminate(); },
    });
  },
};
