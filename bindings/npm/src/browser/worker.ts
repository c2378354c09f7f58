// The engine's worker in a browser, and each of its threads. The first message says which.
import { type Engine, type ThreadInit, serveThreads, startEngine } from '../engine/engine.js';
import { noFiles } from '../engine/host.js';
import type { Request } from '../protocol.js';
import { serve } from '../worker/serve.js';

interface EngineStart {
  role: 'engine';
  wasm: string;
  threads: number;
  scriptUrl: string;
}

export type Start = EngineStart | { role: 'thread'; init: ThreadInit };

async function unpack(base64: string): Promise<Uint8Array<ArrayBuffer>> {
  const text = atob(base64);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) {
    deflated[i] = text.charCodeAt(i);
  }
  const stream = new Response(deflated).body?.pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function startThread(scriptUrl: string, init: ThreadInit): Promise<void> {
  return new Promise((resolve, reject) => {
    const worker = new Worker(scriptUrl, { name: 'meshwright thread' });
    worker.onmessage = () => { resolve(); };
    worker.onerror = (event) => { reject(new Error(event.message || 'a thread could not start')); };
    worker.postMessage({ role: 'thread', init } satisfies Start);
  });
}

async function start({ wasm, threads: count, scriptUrl }: EngineStart): Promise<Engine> {
  const threads = { count, start: (init: ThreadInit) => startThread(scriptUrl, init) };
  return startEngine({ wasm: await unpack(wasm), host: noFiles, ...(count > 1 && { threads }) });
}

self.onmessage = ({ data }: MessageEvent<Start>) => {
  if (data.role === 'thread') {
    void serveThreads(data.init, noFiles, () => { self.postMessage('ready'); });
    return;
  }
  const answer = serve(start(data), data.threads, (message, transfer) => {
    self.postMessage(message, { transfer });
  });
  self.onmessage = (event: MessageEvent<Request>) => { answer(event.data); };
};
