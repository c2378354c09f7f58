// The messages between the caller's thread and the engine's worker. One request is out at a time.
import type { CancelToken } from './cancellation.js';
import type { Status } from './error.js';
import type { Progress, Warning } from './types.js';

export interface InputFile {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export interface InputArray extends InputFile {
  type: string;
  count: number;
}

/** Each is a function of bindings/bridge/bridge.h. A scene is its address, and options are JSON. */
export type Operation =
  | { kind: 'status' | 'create' | 'createEditor' }
  | { kind: 'answer'; editor: number; route: string; options: string }
  | { kind: 'load' | 'check'; path: string | undefined; options: string }
  | { kind: 'copy'; scene: number }
  | { kind: 'free'; scene: number }
  | { kind: 'step'; scene: number; name: string; options: string }
  | { kind: 'output'; scene: number; name: string; options: string; path: string | undefined }
  | { kind: 'list'; scene: number; name: string }
  | { kind: 'getArray'; scene: number; mesh: number; name: string; form: string }
  | { kind: 'setArrays'; scene: number; mesh: number }
  | { kind: 'addMesh'; scene: number; options: string };

export interface Request {
  operation: Operation;
  files: InputFile[];
  arrays: InputArray[];
  /** It is there if the caller follows the progress, or may cancel. */
  cancelToken: CancelToken | undefined;
}

export interface Reply {
  status: Status | 'ok';
  error?: string | null;
  warnings?: Warning[];
  summary?: string;
  report?: Record<string, unknown>;
  result?: unknown;
  files?: InputFile[];
  written?: string[];
  /** A new scene, which is the caller's to free. */
  scene?: number;
}

export type WorkerMessage = { progress: Progress } | { reply: Reply };

/** The buffers to move with a message, in place of copying them. */
export function buffersOf(files: InputFile[] = []): ArrayBuffer[] {
  return files.map(({ bytes }) => bytes.buffer);
}
