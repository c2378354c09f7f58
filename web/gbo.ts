/** A static mesh, as arrays that WebGL, WebGPU and three.js take as they are. */
export interface GboMesh {
  /** x, y and z of each vertex. */
  positions: Float32Array;
  /** u and v of each vertex, from the top left. */
  uvs: Float32Array;
  /** x, y and z of each vertex, of unit length to within 0.00003. */
  normals: Float32Array;
  /** Three for each counter-clockwise triangle. */
  indices: Uint16Array;
}

const HEADER_SIZE = 28;
const LAST_STEP = 65535;

/** Decodes a GBO file, and keeps no reference to it. Throws a RangeError if it is damaged. */
export function decodeGbo(file: ArrayBuffer | ArrayBufferView): GboMesh {
  const view = ArrayBuffer.isView(file)
    ? new DataView(file.buffer, file.byteOffset, file.byteLength)
    : new DataView(file);
  const vertexCount = view.getUint16(0, true);
  const indexCount = view.getUint16(2, true);
  const padding = view.byteLength - (HEADER_SIZE + 16 * vertexCount + 2 * indexCount);
  if (padding < 0 || padding > 2) {
    throw new RangeError('GBO: the size does not fit the counts');
  }

  let offset = HEADER_SIZE;
  const next = (): number => {
    offset += 2;
    return view.getUint16(offset - 2, true);
  };

  /** Reads an attribute that has a component for each range. */
  const attribute = (...ranges: [low: number, high: number][]): Float32Array => {
    const values = new Float32Array(vertexCount * ranges.length);
    for (let i = 0; i < values.length;) {
      for (const [low, high] of ranges) {
        values[i++] = (next() / LAST_STEP) * (high - low) + low;
      }
    }
    return values;
  };
  const rangeAt = (at: number): [number, number] =>
    [view.getFloat32(at, true), view.getFloat32(at + 4, true)];

  const positions = attribute(rangeAt(4), rangeAt(12), rangeAt(20));
  const uvs = attribute([0, 1], [0, 1]);
  const normals = attribute([-1, 1], [-1, 1], [-1, 1]);
  const indices = new Uint16Array(indexCount).map(next);
  if (indices.some((index) => index >= vertexCount)) {
    throw new RangeError('GBO: an index names no vertex');
  }
  return { positions, uvs, normals, indices };
}
