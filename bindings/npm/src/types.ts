// The values that the API takes and gives. Those of the steps are in generated/steps.ts.

/** A file's contents. A `File` also gives its name. They are copied, and never changed. */
export type Bytes = Uint8Array | ArrayBuffer | DataView | Blob;

/** A model and the files that it refers to, by their relative paths. */
export type NamedFiles = Readonly<Record<string, Bytes>> | ReadonlyMap<string, Bytes>;

/** In Node only. A URL must be a `file:` URL. */
export type Path = string | URL;

/** What `load` takes. The last is a `FileList`, or an array of `File`s. */
export type ModelSource = Path | Bytes | NamedFiles | ArrayLike<Blob & { readonly name: string }>;

/** What an option that names a file takes. Of named files, the first is the model. */
export type FileSource = Path | Bytes | NamedFiles;

export interface Progress {
  stage: string;
  /** From 0 to 1 within the stage. */
  done: number;
}

export interface CallOptions {
  /** Stops the call, which then rejects with the status `cancelled` and changes nothing. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** Something was dropped, mended or approximated. */
export interface Warning {
  /** Stable, such as `image-missing`. */
  code: string;
  /** The first occurrence, with its file and place. */
  message: string;
  count: number;
}

export interface Report {
  warnings: Warning[];
  /** What was done, for people. */
  summary: string;
  /** The keys that the step adds to the command's `--report`. */
  details: Record<string, unknown>;
}

export interface Output extends Report {
  /** The main file. It is empty if a path was given. */
  bytes: Uint8Array<ArrayBuffer>;
  /** The main file and those beside it, by name. There are none if a path was given. */
  files: Record<string, Uint8Array<ArrayBuffer>>;
  /** The paths that were written. */
  written: string[];
}

/** What the command of the same name prints with `--json`. */
export interface Description {
  /** Those of the call itself, such as of loading the other model. */
  callWarnings: Warning[];
  [key: string]: unknown;
}

export interface Info extends Description {
  /** Of `nodes`, `vertices`, `triangles` and the like. */
  counts: Record<string, number>;
  bounds: { min: Vector3; max: Vector3 } | null;
}

export interface Finding {
  severity: 'error' | 'warning';
  code: string;
  place?: string;
  message: string;
  count: number;
}

export interface CheckResult extends Description {
  passed: boolean;
  errors: number;
  warnings: number;
  findings: Finding[];
  statistics: Record<string, number | null> | null;
}

export interface DiffResult extends Description {
  same: boolean;
}

export type Vector3 = [number, number, number];
export type Vector4 = [number, number, number, number];

export interface NodeInfo {
  index: number;
  name: string | null;
  parent: number | null;
  children: number[];
  translation: Vector3;
  /** x, y, z, w. */
  rotation: Vector4;
  scale: Vector3;
  /** Relative to the parent, column-major. */
  matrix: number[];
  meshes: number[];
  hidden: boolean;
}

export type MeshMode =
  | 'points' | 'lines' | 'line-loop' | 'line-strip'
  | 'triangles' | 'triangle-strip' | 'triangle-fan';

export type JointsName = `JOINTS_${number}`;

/** glTF's name for an attribute. */
export type AttributeName =
  | 'POSITION' | 'NORMAL' | 'TANGENT' | JointsName
  | `${'TEXCOORD' | 'COLOR' | 'WEIGHTS'}_${number}` | `_${string}`;

/** A mesh is what glTF calls a primitive. */
export interface MeshInfo {
  index: number;
  name: string | null;
  mode: MeshMode;
  vertices: number;
  triangles: number;
  material: number | null;
  attributes: AttributeName[];
  indexed: boolean;
  morphTargets: number;
  /** Those that show it. */
  nodes: number[];
}

export interface MaterialInfo {
  index: number;
  name: string | null;
  /** Linear red, green, blue and alpha. */
  color: Vector4;
  metallic: number;
  roughness: number;
  emissive: Vector3;
  alphaMode: 'opaque' | 'mask' | 'blend';
  doubleSided: boolean;
  unlit: boolean;
  /** The slots that have a texture. */
  textures: string[];
}

export interface ClipInfo {
  index: number;
  name: string | null;
  /** In seconds. */
  duration: number;
}

export type NumberArray =
  | Int8Array | Uint8Array | Int16Array | Uint16Array | Uint32Array | Float32Array | Float64Array;

/** Flat arrays, such as x, y, z, x, y, z. */
export type MeshArrays = Partial<Record<AttributeName | 'indices', NumberArray>>;

export interface AddMeshOptions {
  name?: string;
  /** Default `triangles`. */
  mode?: MeshMode;
  /** An index or a name. A new name makes a plain material. */
  material?: number | string;
  /** A node's index or name. */
  parent?: number | string;
}

export interface SourceOptions {
  /** Which of several files is the model, or what to call bytes. */
  name?: string;
}

export interface EngineSettings {
  /** The most threads to use. The default is one for each processor. */
  threads?: number;
}

export interface EngineStatus {
  version: string;
  /** It is 1 on a page that is not cross-origin isolated. */
  threads: number;
  /** The size of the engine's memory, which is reused but never shrinks. */
  memoryBytes: number;
}
