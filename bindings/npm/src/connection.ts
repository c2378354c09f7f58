// The caller's end of one engine: its worker, and the queue of calls to it.
import { type Canceller, createCanceller } from './cancellation.js';
import { MeshwrightError, messageOf } from './error.js';
import type { Inputs } from './inputs.js';
import type { EngineWorker, Platform } from './platform.js';
import { type InputArray, type Operation, type Reply, buffersOf } from './protocol.js';
import type { CallOptions, Progress } from './types.js';

export interface Call extends CallOptions {
  /** Asked when the call's turn comes, since the calls before it may move the scene. */
  operation: () => Operation;
  inputs?: Inputs;
  arrays?: InputArray[];
  /** Takes a new scene, before the next call starts. */
  adopt?: (scene: number) => void;
  /** Its work cannot be thrown away, so its reply stands even after a cancellation. */
  isFinal?: boolean;
}

interface Pending {
  onProgress: (progress: Progress) => void;
  resolve: (reply: Reply) => void;
  reject: (error: Error) => void;
}

function cancelled(cause: unknown): MeshwrightError {
  return new MeshwrightError('cancelled', 'the call was cancelled', { cause });
}

export class Connection {
  readonly platform: Platform;
  readonly #threads: number | undefined;
  #worker: EngineWorker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #pending: Pending | undefined;
  #end: MeshwrightError | undefined;

  constructor(platform: Platform, threads: number | undefined) {
    this.platform = platform;
    this.#threads = threads;
  }

  get isOpen(): boolean {
    return this.#end === undefined;
  }

  /** Ends the worker. The running call and all later ones fail with `reason`. */
  close(reason: MeshwrightError): void {
    this.#end ??= reason;
    this.#worker?.terminate();
    this.#pending?.reject(this.#end);
  }

  /** Calls run in the order in which they are made. A failure is thrown. */
  call(call: Call): Promise<Reply> {
    const { signal } = call;
    return new Promise((resolve, reject) => {
      // Until its turn, a call can leave without the worker's help.
      const leave = () => { reject(cancelled(signal?.reason)); };
      signal?.addEventListener('abort', leave);
      if (signal?.aborted) {
        leave();
      }
      this.#queue = this.#queue.then(() => {
        signal?.removeEventListener('abort', leave);
        return this.#run(call);
      }).then(resolve, reject);
    });
  }

  free(scene: () => number): void {
    // It fails only if the engine has ended, which has freed the scene too.
    this.call({ operation: () => ({ kind: 'free', scene: scene() }) }).catch(() => undefined);
  }

  async #run(call: Call): Promise<Reply> {
    const { signal, onProgress } = call;
    if (signal?.aborted) {
      throw cancelled(signal.reason);
    }
    const canceller = (signal ?? onProgress) && createCanceller(this.platform.sharesMemory());
    let stopped: MeshwrightError | undefined;
    const stop = (cause: unknown) => {
      stopped ??= cancelled(cause);
      canceller?.cancel();
    };
    const onAbort = () => { stop(signal?.reason); };
    signal?.addEventListener('abort', onAbort);
    try {
      const reply = await this.#exchange(call, canceller, (progress) => {
        try {
          if (!stopped) {
            onProgress?.(progress);
          }
        } catch (error) {
          stop(error);
        }
      });
      return this.#settle(call, reply, stopped);
    } finally {
      signal?.removeEventListener('abort', onAbort);
      canceller?.cancel();
    }
  }

  /** Work that ended before it saw the cancellation is thrown away, unless it is on disk. */
  #settle(call: Call, reply: Reply, stopped: MeshwrightError | undefined): Reply {
    const { status, scene, warnings } = reply;
    if (stopped && !call.isFinal && !reply.written?.length) {
      if (scene !== undefined) {
        this.free(() => scene);
      }
      throw stopped;
    }
    if (status !== 'ok') {
      throw new MeshwrightError(status, reply.error ?? status, { warnings });
    }
    if (scene !== undefined) {
      call.adopt?.(scene);
    }
    return reply;
  }

  async #exchange(call: Call, canceller: Canceller | undefined,
    onProgress: Pending['onProgress']): Promise<Reply> {
    const { arrays = [] } = call;
    const worker = await this.#start();
    const files = (await call.inputs?.read()) ?? [];
    if (this.#end) {
      worker.terminate();
      throw this.#end;
    }
    const request = { operation: call.operation(), files, arrays, cancelToken: canceller?.token };
    worker.setBusy(true);
    try {
      return await new Promise<Reply>((resolve, reject) => {
        this.#pending = { onProgress, resolve, reject };
        worker.post(request, buffersOf([...files, ...arrays]));
      });
    } finally {
      this.#pending = undefined;
      worker.setBusy(false);
    }
  }

  async #start(): Promise<EngineWorker> {
    this.#worker ??= await this.platform.startWorker(this.#threads, {
      onFailure: (reason) => { this.#crash(reason); },
      onMessage: (message) => {
        if ('progress' in message) {
          this.#pending?.onProgress(message.progress);
        } else if (message.reply.status === 'crashed') {
          this.#crash(message.reply.error ?? '');
        } else {
          this.#pending?.resolve(message.reply);
        }
      },
    }).catch((error: unknown) => {
      throw this.#crash(messageOf(error));
    });
    return this.#worker;
  }

  #crash(reason: string): MeshwrightError {
    const error = new MeshwrightError('crashed',
      `the engine stopped (${reason}), and its scenes are lost; the next load starts another`);
    this.close(error);
    return error;
  }
}
