import { MeshwrightError } from '../error.js';
import type { Platform } from '../platform.js';
import type { WorkerMessage } from '../protocol.js';
import type { Start } from './worker.js';

let scriptUrl: string | undefined;

export const platform: Platform = {
  sharesMemory: () => globalThis.crossOriginIsolated,

  pathOf(path) {
    throw new MeshwrightError('argument',
      `${String(path).slice(0, 200)}: a browser has no paths; load takes bytes, a Blob or Files, ` +
      'and save gives bytes when it has no path');
  },

  async startWorker(limit, { onMessage, onFailure }) {
    const { script, wasm } = await import('./embedded.js');
    scriptUrl ??= URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
    const worker = new Worker(scriptUrl, { name: 'meshwright' });
    worker.onmessage = ({ data }: MessageEvent<WorkerMessage>) => { onMessage(data); };
    worker.onerror = (event) => {
      onFailure(event.message || 'its worker did not start; the page must allow worker-src blob:');
    };
    const threads = this.sharesMemory() ? (limit ?? navigator.hardwareConcurrency) : 1;
    worker.postMessage({ role: 'engine', wasm, threads, scriptUrl } satisfies Start);
    return {
      post: (request, transfer) => { worker.postMessage(request, transfer); },
      setBusy: () => undefined,
      terminate: () => { worker.terminate(); },
    };
  },
};
