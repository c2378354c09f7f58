// Builds glTF files, valid or not: nothing here checks what it is given.

export const COMPONENT_ARRAYS = new Map([
  [5120, Int8Array], [5121, Uint8Array], [5122, Int16Array],
  [5123, Uint16Array], [5125, Uint32Array], [5126, Float32Array],
]);

/** The columns and rows of each accessor type. */
export const SHAPES = {
  SCALAR: [1, 1], VEC2: [1, 2], VEC3: [1, 3], VEC4: [1, 4],
  MAT2: [2, 2], MAT3: [3, 3], MAT4: [4, 4],
};

export function bytesOf(array) {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}

export function componentTypeOf(array) {
  return [...COMPONENT_ARRAYS].find(([, Kind]) => array instanceof Kind)[0];
}

function padded(bytes, filler = 0) {
  return Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, filler)]);
}

function boundsOf(values, width) {
  const min = Array(width).fill(Infinity);
  const max = Array(width).fill(-Infinity);
  values.forEach((value, i) => {
    min[i % width] = Math.min(min[i % width], value);
    max[i % width] = Math.max(max[i % width], value);
  });
  return [...min, ...max].every(Number.isFinite) ? { min, max } : {};
}

function chunk(type, bytes) {
  return Buffer.concat([bytesOf(Uint32Array.of(bytes.length)), Buffer.from(type), bytes]);
}

export function packGlb(text, binary) {
  const body = Buffer.concat([
    chunk('JSON', padded(Buffer.from(text), ' ')),
    binary.length > 0 ? chunk('BIN\0', padded(binary)) : binary,
  ]);
  return Buffer.concat([Buffer.from('glTF'), bytesOf(Uint32Array.of(2, 12 + body.length)), body]);
}

export function dataUri(bytes, type = 'application/octet-stream') {
  return `data:${type};base64,${bytes.toString('base64')}`;
}

export class Gltf {
  json = { asset: { version: '2.0' } };
  binary = Buffer.alloc(0);

  /** The first primitive of the first mesh. */
  get primitive() {
    return this.json.meshes[0].primitives[0];
  }

  /** Appends to a top-level list, and returns the index. */
  add(list, object) {
    this.json[list] ??= [];
    return this.json[list].push(object) - 1;
  }

  /** Adds a node to the first scene. */
  addRoot(node) {
    const index = this.add('nodes', node);
    this.json.scenes[0].nodes.push(index);
    return index;
  }

  use(...extensions) {
    extensions.forEach((name) => this.add('extensionsUsed', name));
  }

  require(extension) {
    this.use(extension);
    this.add('extensionsRequired', extension);
  }

  /** Appends to the buffer, and returns where the bytes are. */
  store(array) {
    const place = { buffer: 0, byteOffset: this.binary.length, byteLength: array.byteLength };
    this.binary = Buffer.concat([this.binary, padded(bytesOf(array))]);
    return place;
  }

  view(array, members = {}) {
    return this.add('bufferViews', { ...this.store(array), ...members });
  }

  /** An accessor with bounds and a view of its own. A plain array stands for floats. */
  accessor(type, values, members = {}) {
    const array = Array.isArray(values) ? Float32Array.from(values) : values;
    const [columns, rows] = SHAPES[type];
    return this.add('accessors', {
      bufferView: this.view(array),
      componentType: componentTypeOf(array),
      count: array.length / (columns * rows),
      type,
      ...(columns === 1 ? boundsOf(array, rows) : {}),
      ...members,
    });
  }

  /** Gives the first primitive an attribute. */
  attribute(name, type, values, members) {
    this.primitive.attributes[name] = this.accessor(type, values, members);
    return this.primitive.attributes[name];
  }

  /** The "sparse" member of an accessor of floats. */
  sparse(indices, values) {
    return {
      count: indices.length,
      indices: { bufferView: this.view(Uint16Array.from(indices)), componentType: 5123 },
      values: { bufferView: this.view(Float32Array.from(values)) },
    };
  }

  /** A clip of one channel. */
  clip({ name, node = 0, path = 'translation', times = [0, 1], values, interpolation, pointer }) {
    const type = { rotation: 'VEC4', weights: 'SCALAR' }[path] ?? 'VEC3';
    const target = pointer === undefined
      ? { node, path }
      : { path: 'pointer', extensions: { KHR_animation_pointer: { pointer } } };
    const input = this.accessor('SCALAR', times);
    const samplers = [{ input, output: this.accessor(type, values), interpolation }];
    const clip = { name, samplers, channels: [{ sampler: 0, target }] };
    this.add('animations', clip);
    return clip;
  }

  #text(uri) {
    const [first, ...others] = this.json.buffers ?? [];
    const buffers = [{ byteLength: this.binary.length, uri, ...first }, ...others];
    return JSON.stringify(this.binary.length > 0 ? { ...this.json, buffers } : this.json);
  }

  toGltf(uri = dataUri(this.binary)) {
    return this.#text(uri);
  }

  toGlb() {
    return packGlb(this.#text(), this.binary);
  }
}
