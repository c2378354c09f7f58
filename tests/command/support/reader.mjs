// A plain glTF reader that follows the specification and shares nothing with the program.
import fs from 'node:fs';
import path from 'node:path';
import { COMPONENT_ARRAYS, SHAPES } from './builder.mjs';

export function readUri(file, uri) {
  return uri.startsWith('data:')
    ? Buffer.from(uri.slice(uri.indexOf(',') + 1), 'base64')
    : fs.readFileSync(path.resolve(path.dirname(file), decodeURIComponent(uri)));
}

/** Returns `json` and its one buffer as `binary`. The functions below take this or a Gltf. */
export function readModel(file) {
  const bytes = fs.readFileSync(file);
  const isGlb = bytes.toString('latin1', 0, 4) === 'glTF';
  const end = isGlb ? 20 + bytes.readUInt32LE(12) : bytes.length;
  const text = bytes.toString('utf8', isGlb ? 20 : 0, end);
  const json = JSON.parse(text);
  const uri = json.buffers?.[0].uri;
  return { file, text, json, binary: uri ? readUri(file, uri) : bytes.subarray(end + 8) };
}

export function viewBytes({ json, binary }, index) {
  const { byteOffset = 0, byteLength } = json.bufferViews[index];
  return binary.subarray(byteOffset, byteOffset + byteLength);
}

export function imageBytes(model, index) {
  const { uri, bufferView } = model.json.images[index];
  return uri === undefined ? viewBytes(model, bufferView) : readUri(model.file, uri);
}

function readElements(model, { bufferView, byteOffset = 0, componentType, type, count }) {
  const Kind = COMPONENT_ARRAYS.get(componentType);
  const [columns, rows] = SHAPES[type];
  if (bufferView === undefined) {
    return Array.from({ length: count }, () => Array(columns * rows).fill(0));
  }
  const size = Kind.BYTES_PER_ELEMENT;
  const columnSize = columns > 1 ? 4 * Math.ceil((rows * size) / 4) : rows * size;
  const stride = model.json.bufferViews[bufferView].byteStride ?? columns * columnSize;
  const data = new DataView(new Uint8Array(viewBytes(model, bufferView)).buffer, byteOffset);
  const get = data[`get${Kind.name.replace('Array', '')}`].bind(data);
  const offsets = Array.from({ length: columns * rows },
    (_, k) => Math.floor(k / rows) * columnSize + (k % rows) * size);
  return Array.from({ length: count }, (_, i) => offsets.map((at) => get(i * stride + at, true)));
}

/** An accessor's elements, each an array of numbers. */
export function readAccessor(model, index) {
  const accessor = model.json.accessors[index];
  const elements = readElements(model, accessor);
  if (accessor.sparse) {
    const { count, indices, values } = accessor.sparse;
    const changes = readElements(model, { ...accessor, byteOffset: 0, ...values, count });
    readElements(model, { ...indices, count, type: 'SCALAR' }).forEach(([at], i) => {
      elements[at] = changes[i];
    });
  }
  const divisor = { 5120: 127, 5121: 255, 5122: 32767, 5123: 65535 }[accessor.componentType];
  const toFractions = (element) => element.map((value) => Math.max(value / divisor, -1));
  return accessor.normalized && divisor ? elements.map(toFractions) : elements;
}

/** An attribute of the first primitive of the first mesh. */
export function readAttribute(model, name) {
  return readAccessor(model, model.json.meshes[0].primitives[0].attributes[name]);
}
