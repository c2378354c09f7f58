// Small valid models for tests to build on.
import { deflateSync } from 'node:zlib';
import { Gltf, dataUri } from './builder.mjs';

export const TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0];

export function repeat(values, times) {
  return Array(times).fill(values).flat();
}

/** Lehmer's generator of numbers between 0 and 1. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

export function translation(x, y, z) {
  return [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, x, y, z, 1];
}

export const IDENTITY = translation(0, 0, 0);

/** One scene, node, mesh and primitive. */
export function mesh(positions = TRIANGLE, indices = undefined) {
  const gltf = new Gltf();
  Object.assign(gltf.json, { scene: 0, scenes: [{ nodes: [0] }], nodes: [{ mesh: 0 }] });
  gltf.add('meshes', { primitives: [{ attributes: {} }] });
  gltf.attribute('POSITION', 'VEC3', positions);
  if (indices !== undefined) {
    gltf.primitive.indices = gltf.accessor('SCALAR', Uint16Array.from(indices));
  }
  return gltf;
}

export function vertexCount(gltf) {
  return gltf.json.accessors[gltf.primitive.attributes.POSITION].count;
}

/** The unit cube from the origin, with 24 vertices and a normal for each face. */
export function cube() {
  const [positions, normals, indices] = [[], [], []];
  for (let face = 0; face < 6; face++) {
    const [axis, side] = [face >> 1, face & 1];
    const turned = (point) => point.map((_, i) => point[(i + 3 - axis) % 3]);
    for (const [u, v] of [[0, 0], [1, 0], [1, 1], [0, 1]]) {
      positions.push(...turned(side ? [1, u, v] : [0, v, u]));
      normals.push(...turned([side ? 1 : -1, 0, 0]));
    }
    indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => 4 * face + corner));
  }
  const gltf = mesh(positions, indices);
  gltf.attribute('NORMAL', 'VEC3', normals);
  return gltf;
}

/** A wavy sheet of `size` by `size` vertices, as plain arrays. */
export function sheet(size) {
  const [positions, indices] = [[], []];
  for (let i = 0; i < size * size; i++) {
    const [x, y] = [i % size, Math.floor(i / size)];
    positions.push(x, y, Math.fround(Math.sin(x) * Math.cos(y)));
    if (x + 1 < size && y + 1 < size) {
      indices.push(i, i + 1, i + size, i + 1, i + size + 1, i + size);
    }
  }
  return { positions, indices };
}

/** Binds every vertex to the first of two joints: node 1, and its child node 2. */
export function addSkin(gltf, joint = {}) {
  const count = vertexCount(gltf);
  gltf.attribute('JOINTS_0', 'VEC4', new Uint8Array(4 * count));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([1, 0, 0, 0], count));
  gltf.addRoot({ name: 'hip', children: [2], ...joint });
  gltf.add('nodes', { name: 'knee', translation: [0, 0, 2] });
  gltf.json.nodes[0].skin = gltf.add('skins', { joints: [1, 2] });
  return gltf;
}

/** Adds a named morph target that moves every vertex by `offset`. */
export function addMorph(gltf, name, offset) {
  const POSITION = gltf.accessor('VEC3', repeat(offset, vertexCount(gltf)));
  (gltf.primitive.targets ??= []).push({ POSITION });
  (gltf.json.meshes[0].extras ??= { targetNames: [] }).targetNames.push(name);
  return gltf;
}

export function bigEndian(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

export function crc32(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) {
      crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    }
  }
  return ~crc >>> 0;
}

export function pngChunk(type, data) {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([bigEndian(data.length), body, bigEndian(crc32(body))]);
}

/** A black PNG. */
export function png(width = 4, height = 2) {
  const greyBytes = Buffer.from([8, 0, 0, 0, 0]);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    pngChunk('IHDR', Buffer.concat([bigEndian(width), bigEndian(height), greyBytes])),
    pngChunk('IDAT', deflateSync(Buffer.alloc((width + 1) * height))),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);
}

/** The header of a lossless WebP of one pixel, which is all that tells its kind and size. */
export const WEBP = Buffer.from('RIFF\x18\0\0\0WEBPVP8L\x0c\0\0\0/'.padEnd(32, '\0'), 'latin1');

export function addTexture(gltf, image = { uri: dataUri(png(), 'image/png') }) {
  gltf.attribute('TEXCOORD_0', 'VEC2', repeat([0.25, 0.5], vertexCount(gltf)));
  const index = gltf.add('textures', { source: gltf.add('images', image) });
  const pbrMetallicRoughness = { baseColorTexture: { index } };
  gltf.primitive.material = gltf.add('materials', { pbrMetallicRoughness });
  return gltf;
}
