// The package's functions. For browsers, bundle.mjs puts browser/platform.ts in place of Node's.
import { Connection } from './connection.js';
import { MeshwrightError } from './error.js';
import type { CheckOptions, LoadOptions } from './generated/steps.js';
import { Inputs } from './inputs.js';
import { platform } from './node/platform.js';
import type { Reply } from './protocol.js';
import { Scene, descriptionOf } from './scene.js';
import type {
  CallOptions, CheckResult, EngineSettings, EngineStatus, ModelSource, SourceOptions,
} from './types.js';

export { MeshwrightError, type Status } from './error.js';
export { Scene } from './scene.js';
export type * from './generated/steps.js';
export type * from './types.js';

let current: Connection | undefined;
let settings: EngineSettings = {};

function connect(): Connection {
  if (!current?.isOpen) {
    current = new Connection(platform, settings.threads);
  }
  return current;
}

function open(connection: Connection, kind: 'load' | 'check', source: ModelSource,
  { name, ...rest }: SourceOptions & CallOptions): Promise<Reply> {
  const inputs = new Inputs(platform);
  const path = inputs.addModel(source, name);
  const options = inputs.encodeOptions(rest);
  const { signal, onProgress } = rest;
  const operation = () => ({ kind, path, options });
  return connection.call({ operation, inputs, signal, onProgress });
}

/** Reads a model of any format. Free the scene with `dispose`. */
export async function load(source: ModelSource,
  options: LoadOptions & SourceOptions = {}): Promise<Scene> {
  const connection = connect();
  return new Scene(connection, await open(connection, 'load', source, options));
}

/** An empty scene. */
export async function createScene(): Promise<Scene> {
  const connection = connect();
  return new Scene(connection, await connection.call({ operation: () => ({ kind: 'create' }) }));
}

/** Checks a file. Unlike a scene's `check`, it also finds the faults that loading mends. */
export async function check(source: ModelSource,
  options: CheckOptions & SourceOptions = {}): Promise<CheckResult> {
  return descriptionOf(await open(connect(), 'check', source, options)) as CheckResult;
}

/** Sets up the engine. Call it before any other function, or after `shutdown`. */
export function configure({ threads }: EngineSettings): void {
  if (current?.isOpen) {
    throw new MeshwrightError('argument', 'the engine is running; call configure() first');
  }
  if (threads !== undefined && !(Number.isInteger(threads) && threads >= 1)) {
    throw new MeshwrightError('argument',
      `threads needs a whole number from 1 up, not ${String(threads)}`);
  }
  settings = { threads };
}

/** Starts the engine if it is not running, and describes it. */
export async function engineStatus(): Promise<EngineStatus> {
  const { result } = await connect().call({ operation: () => ({ kind: 'status' }) });
  return result as EngineStatus;
}

/** Ends the engine at once, and returns all of its memory. The next `load` starts another. */
export function shutdown(): void {
  current?.close(new MeshwrightError('argument', 'the scene has been freed by shutdown()'));
}
