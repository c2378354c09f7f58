/// <reference lib="esnext.disposable" preserve="true" />
import type { Call, Connection } from './connection.js';
import { MeshwrightError } from './error.js';
import { SceneSteps } from './generated/steps.js';
import { Inputs, encodeArrays } from './inputs.js';
import type { Operation, Reply } from './protocol.js';
import type {
  AddMeshOptions, AttributeName, CallOptions, CheckResult, ClipInfo, Description, DiffResult, Info,
  JointsName, MaterialInfo, MeshArrays, MeshInfo, NodeInfo, NumberArray, Output, Path, Report,
  Warning,
} from './types.js';

/** A scene in an engine's memory. */
interface Handle {
  connection: Connection;
  address: number;
}

const ARRAY_CLASSES = {
  int8: Int8Array, uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array,
  uint32: Uint32Array, float32: Float32Array, float64: Float64Array,
};

function free(handle: Handle): void {
  handle.connection.free(() => handle.address);
}

// The collector cannot see the engine's memory, so this may come too late to rely on.
const forgotten = new FinalizationRegistry(free);

function reportOf({ warnings = [], summary = '', report = {} }: Reply): Report {
  return { warnings, summary, details: report };
}

export function descriptionOf({ warnings = [], result }: Reply): Description {
  return { ...(result as object), callWarnings: warnings };
}

function withCamelCaseKeys(item: object): object {
  const camelCase = (key: string) => key.replace(/_./g, (pair) => pair.charAt(1).toUpperCase());
  return Object.fromEntries(Object.entries(item).map(([key, value]) => [camelCase(key), value]));
}

/** WebAssembly would round or wrap any other number, and so name another mesh. */
function checkIndex(mesh: number): void {
  if (mesh !== mesh >>> 0) {
    throw new MeshwrightError('argument', `a mesh is given by its index, not by ${String(mesh)}`);
  }
}

/** A model in memory. Its calls run in order, and one that fails leaves it as it was. */
export class Scene extends SceneSteps implements Disposable {
  /** Those of loading. */
  readonly warnings: Warning[];
  readonly [Symbol.toStringTag] = 'Scene';
  readonly #handle: Handle;
  #disposed = false;

  /** @internal */
  constructor(connection: Connection, { scene = 0, warnings = [] }: Reply) {
    super();
    this.warnings = warnings;
    this.#handle = { connection, address: scene };
    forgotten.register(this, this.#handle, this);
  }

  get disposed(): boolean {
    return this.#disposed;
  }

  /** Frees its memory, once the calls that have been made are done. Calling it again is safe. */
  dispose(): void {
    if (!this.#disposed) {
      this.#disposed = true;
      forgotten.unregister(this);
      free(this.#handle);
    }
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** An independent scene, which shares this one's arrays until either changes them. */
  async copy(): Promise<Scene> {
    const reply = await this.#call((scene) => ({ kind: 'copy', scene }));
    return new Scene(this.#handle.connection, reply);
  }

  override info(...given: Parameters<SceneSteps['info']>): Promise<Info> {
    return super.info(...given) as Promise<Info>;
  }

  override check(...given: Parameters<SceneSteps['check']>): Promise<CheckResult> {
    return super.check(...given) as Promise<CheckResult>;
  }

  override diff(...given: Parameters<SceneSteps['diff']>): Promise<DiffResult> {
    return super.diff(...given) as Promise<DiffResult>;
  }

  nodes(): Promise<NodeInfo[]> {
    return this.#list('nodes');
  }

  meshes(): Promise<MeshInfo[]> {
    return this.#list('meshes');
  }

  materials(): Promise<MaterialInfo[]> {
    return this.#list('materials');
  }

  clips(): Promise<ClipInfo[]> {
    return this.#list('clips');
  }

  /** A copy of a mesh's indices as stored, or of three for each of its triangles. */
  getArray(mesh: number, name: 'indices' | 'triangles'): Promise<Uint32Array<ArrayBuffer>>;
  getArray(mesh: number, name: JointsName): Promise<Uint16Array<ArrayBuffer>>;
  /** A flat copy of an attribute, in the mesh's own space. Normalised integers become fractions. */
  getArray(mesh: number, name: Exclude<AttributeName, JointsName>,
    type?: 'float32'): Promise<Float32Array<ArrayBuffer>>;
  getArray(mesh: number, name: AttributeName, type: 'float64'): Promise<Float64Array<ArrayBuffer>>;
  getArray(mesh: number, name: AttributeName): Promise<NumberArray>;
  async getArray(mesh: number, name: string, type?: 'float32' | 'float64'): Promise<NumberArray> {
    checkIndex(mesh);
    const isIndices = name === 'indices' || name === 'triangles';
    const form = type ?? (isIndices || name.startsWith('JOINTS_') ? 'packed' : 'float32');
    const reply = await this.#call((scene) => ({ kind: 'getArray', scene, mesh, name, form }));
    const layout = reply.result as { type: keyof typeof ARRAY_CLASSES };
    const buffer = reply.files?.[0]?.bytes.buffer ?? new ArrayBuffer(0);
    const array = new ARRAY_CLASSES[layout.type](buffer);
    const Wanted = isIndices ? Uint32Array : Uint16Array;
    return form !== 'packed' || array instanceof Wanted ? array : new Wanted(array);
  }

  /** Replaces or adds arrays of a mesh. An empty one removes its attribute. */
  async setArrays(mesh: number, arrays: MeshArrays): Promise<Report> {
    checkIndex(mesh);
    const more = { arrays: encodeArrays(arrays) };
    return reportOf(await this.#call((scene) => ({ kind: 'setArrays', scene, mesh }), more));
  }

  /** Adds a mesh on a new node, and returns the indices of both. */
  async addMesh(arrays: MeshArrays & { POSITION: NumberArray },
    options: AddMeshOptions = {}): Promise<{ mesh: number; node: number }> {
    const reply = await this.#callWith(options, (scene, json) => (
      { kind: 'addMesh', scene, options: json }), { arrays: encodeArrays(arrays) });
    return reply.result as { mesh: number; node: number };
  }

  protected async runStep(name: string, options: CallOptions): Promise<Report> {
    const adopt = (changed: number) => {
      const { address } = this.#handle;
      this.#handle.address = changed;
      this.#handle.connection.free(() => address);
    };
    return reportOf(await this.#callWith(options, (scene, json) => (
      { kind: 'step', scene, name, options: json }), { adopt }));
  }

  protected async runOutput(name: string, path: Path | undefined,
    options: CallOptions): Promise<Output> {
    const reply = await this.#output(name, path, options);
    const { files = [], written = [] } = reply;
    return {
      ...reportOf(reply),
      bytes: files[0]?.bytes ?? new Uint8Array(),
      files: Object.fromEntries(files.map((file) => [file.name, file.bytes])),
      written,
    };
  }

  protected async runDescription(name: string, options: CallOptions): Promise<Description> {
    return descriptionOf(await this.#output(name, undefined, options));
  }

  #output(name: string, target: Path | null | undefined, options: CallOptions): Promise<Reply> {
    const { platform } = this.#handle.connection;
    const path = target === undefined || target === null ? undefined : platform.pathOf(target);
    return this.#callWith(options, (scene, json) => (
      { kind: 'output', scene, name, options: json, path }));
  }

  async #list<Item>(name: string): Promise<Item[]> {
    const { result } = await this.#call((scene) => ({ kind: 'list', scene, name }));
    return (result as object[]).map(withCamelCaseKeys) as Item[];
  }

  #callWith(options: CallOptions & object, operation: (scene: number, json: string) => Operation,
    more?: Partial<Call>): Promise<Reply> {
    const inputs = new Inputs(this.#handle.connection.platform);
    const json = inputs.encodeOptions(options);
    const { signal, onProgress } = options;
    return this.#call((scene) => operation(scene, json), { ...more, inputs, signal, onProgress });
  }

  #call(operation: (scene: number) => Operation, more?: Partial<Call>): Promise<Reply> {
    if (this.#disposed) {
      throw new MeshwrightError('argument', 'the scene has been freed by dispose()');
    }
    const { connection } = this.#handle;
    return connection.call({ ...more, operation: () => operation(this.#handle.address) });
  }
}
