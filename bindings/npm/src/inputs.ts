// Turns what a caller gives into what the worker takes: JSON, named files and arrays.
import { MeshwrightError, messageOf } from './error.js';
import type { Platform } from './platform.js';
import type { InputArray, InputFile } from './protocol.js';
import type { Bytes, MeshArrays, ModelSource, NumberArray } from './types.js';

const ADDRESS_SPACE = 2 ** 32;

const ARRAY_TYPES = ['Int8', 'Uint8', 'Int16', 'Uint16', 'Uint32', 'Float32', 'Float64'];

/** Unlike instanceof, this also knows values from another frame or from a test runner's sandbox. */
function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice('[object '.length, -1);
}

function isBytes(value: unknown): value is Bytes {
  return ['Uint8Array', 'ArrayBuffer', 'DataView', 'Blob', 'File'].includes(classOf(value));
}

function isPath(value: unknown): value is string | URL {
  return typeof value === 'string' || classOf(value) === 'URL';
}

/** A file from a folder that the user picked keeps its place in it. */
function nameOf(bytes: unknown): string | undefined {
  const { name, webkitRelativePath } = Object(bytes) as Partial<File>;
  return webkitRelativePath === '' ? name : (webkitRelativePath ?? name);
}

function entriesOf(files: unknown): [string | undefined, unknown][] {
  switch (classOf(files)) {
    case 'Map':
      return [...(files as Map<string, unknown>)];
    case 'Object':
      return Object.entries(files as object);
    case 'Array':
    case 'FileList':
      return Array.from(files as ArrayLike<unknown>, (file) => [nameOf(file), file]);
    default:
      throw new MeshwrightError('argument',
        `a model is bytes, a Blob, named files or a path, and not ${classOf(files)}`);
  }
}

function copyOf(view: ArrayBufferView): Uint8Array<ArrayBuffer> {
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
}

async function read(name: string, bytes: Bytes): Promise<InputFile> {
  try {
    if ('size' in bytes) {
      return { name, bytes: new Uint8Array(await bytes.arrayBuffer()) };
    }
    return { name, bytes: copyOf(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes)) };
  } catch (cause) {
    const status = cause instanceof RangeError ? 'memory' : 'io';
    throw new MeshwrightError(status, `${name}: cannot be read: ${messageOf(cause)}`, { cause });
  }
}

/** The files of one call. */
export class Inputs {
  readonly #platform: Platform;
  readonly #files = new Map<string, Bytes>();
  #size = 0;

  constructor(platform: Platform) {
    this.#platform = platform;
  }

  /** Returns the model's path or name, or nothing if the engine is to find it among the files. */
  addModel(source: ModelSource, name: string | undefined): string | undefined {
    if (isPath(source)) {
      return this.#platform.pathOf(source);
    }
    if (isBytes(source)) {
      return this.#addFile(name ?? nameOf(source) ?? 'model', source);
    }
    this.#addFiles(source, '');
    return name;
  }

  /** JSON in which each file has become its name. */
  encodeOptions(options: object): string {
    const own = Object.entries(options).filter(([key]) => key !== 'signal' && key !== 'onProgress');
    return JSON.stringify(this.#encodeEntries(own));
  }

  read(): Promise<InputFile[]> {
    return Promise.all([...this.#files].map(([name, bytes]) => read(name, bytes)));
  }

  #addFile(name: string, bytes: Bytes): string {
    if (this.#files.has(name)) {
      throw new MeshwrightError('argument', `${name}: two files have this name`);
    }
    this.#size += 'size' in bytes ? bytes.size : bytes.byteLength;
    if (this.#size >= ADDRESS_SPACE) {
      throw new MeshwrightError('limit', `${name}: ${String(this.#size)} bytes are too large ` +
        'for 32-bit WebAssembly, which has 4 GiB of memory; use the native program');
    }
    this.#files.set(name, bytes);
    return name;
  }

  #addFiles(files: unknown, folder: string): void {
    const entries = entriesOf(files);
    if (entries.length === 0) {
      throw new MeshwrightError('argument', 'the set of files is empty');
    }
    for (const [name, bytes] of entries) {
      if (name === undefined) {
        throw new MeshwrightError('argument', 'a list of files may hold only Files, with names');
      }
      if (!isBytes(bytes)) {
        throw new MeshwrightError('argument',
          `${name}: a file is a Uint8Array, an ArrayBuffer or a Blob, and not ${classOf(bytes)}`);
      }
      this.#addFile(folder + name, bytes);
    }
  }

  /** Keeps the files of one option from those of another, whose names may be the same. */
  #nextFolder(): string {
    return this.#files.size === 0 ? '' : `${String(this.#files.size + 1)}/`;
  }

  #encodeEntries(entries: [string, unknown][]): object {
    return Object.fromEntries(entries.map(([key, value]) => [key, this.#encode(key, value)]));
  }

  #encode(key: string, value: unknown): unknown {
    const kind = classOf(value);
    if (isBytes(value)) {
      return this.#addFile(this.#nextFolder() + (nameOf(value) ?? key), value);
    }
    if (kind === 'Array' || ArrayBuffer.isView(value)) {
      return Array.from(value as ArrayLike<unknown>, (item) => this.#encode(key, item));
    }
    switch (kind) {
      case 'Undefined':
      case 'Null':
      case 'Boolean':
      case 'String':
        return value;
      case 'Number':
        // JSON would make it null, which means the default.
        return Number.isFinite(value) ? value : String(value);
      case 'URL':
        return this.#platform.pathOf(value as URL);
      case 'Map':
      case 'Object':
        return this.#encodeMap(value);
      default:
        throw new MeshwrightError('argument', `the option ${key} cannot take a ${kind}`);
    }
  }

  /** A map of files is a model and those that it refers to. Any other has plain values. */
  #encodeMap(map: unknown): unknown {
    const entries = entriesOf(map) as [string, unknown][];
    const [name, first] = entries[0] ?? [''];
    if (!isBytes(first)) {
      return this.#encodeEntries(entries);
    }
    const folder = this.#nextFolder();
    this.#addFiles(map, folder);
    return folder + name;
  }
}

export function encodeArrays(arrays: MeshArrays): InputArray[] {
  const entries = Object.entries<NumberArray | undefined>(arrays);
  return entries.flatMap(([name, array]) => {
    if (array === undefined) {
      return [];
    }
    const type = ARRAY_TYPES.find((each) => classOf(array) === `${each}Array`);
    if (type === undefined) {
      throw new MeshwrightError('argument',
        `${name}: needs a typed array such as Float32Array or Uint32Array, not ${classOf(array)}`);
    }
    return { name, type: type.toLowerCase(), count: array.length, bytes: copyOf(array) };
  });
}
