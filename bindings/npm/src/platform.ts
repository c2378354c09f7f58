// What differs between Node and browsers, on the caller's thread.
import type { Request, WorkerMessage } from './protocol.js';
import type { Path } from './types.js';

export interface WorkerListener {
  onMessage: (message: WorkerMessage) => void;
  onFailure: (reason: string) => void;
}

export interface EngineWorker {
  post(request: Request, transfer: ArrayBuffer[]): void;
  /** Whether it keeps the process from exiting. */
  setBusy(busy: boolean): void;
  terminate(): void;
}

export interface Platform {
  sharesMemory(): boolean;
  /** Throws where there are no paths. */
  pathOf(path: Path): string;
  startWorker(threads: number | undefined, listener: WorkerListener): Promise<EngineWorker>;
}
