// The worker's end of the protocol, in Node and in browsers.
import { type CancelToken, watch } from '../cancellation.js';
import type { Engine } from '../engine/engine.js';
import { messageOf } from '../error.js';
import { type Reply, type Request, type WorkerMessage, buffersOf } from '../protocol.js';
import { Bridge, type ProgressListener } from './bridge.js';
import { OutOfMemory } from './call.js';

type Post = (message: WorkerMessage, transfer: ArrayBuffer[]) => void;

/** Within a stage. More messages than a screen can show would only keep the page busy. */
const PROGRESS_MILLISECONDS = 16;

function follow(token: CancelToken, post: Post): ProgressListener {
  const isCancelled = watch(token);
  let stage: string | undefined;
  let nextPost = 0;
  return (progress) => {
    if (progress.stage !== stage || progress.done === 1 || performance.now() >= nextPost) {
      post({ progress }, []);
      stage = progress.stage;
      nextPost = performance.now() + PROGRESS_MILLISECONDS;
    }
    return !isCancelled();
  };
}

/** Anything but a lack of memory is a trap or a failed start, and the engine is then spent. */
function failureOf(error: unknown): Reply {
  return error instanceof OutOfMemory
    ? { status: 'memory', error: 'out of memory: 32-bit WebAssembly has 4 GiB for all its scenes' }
    : { status: 'crashed', error: messageOf(error) };
}

/** Returns the function to give each request to. */
export function serve(engine: Promise<Engine>, threads: number,
  post: Post): (request: Request) => void {
  const bridge = engine.then((started) => new Bridge(started, threads));
  // The first request reports a failed start.
  bridge.catch(() => undefined);
  return (request) => {
    const listener = request.cancelToken === undefined
      ? undefined : follow(request.cancelToken, post);
    void bridge.then((ready) => ready.run(request, listener)).catch(failureOf).then((reply) => {
      post({ reply }, buffersOf(reply.files));
    });
  };
}
