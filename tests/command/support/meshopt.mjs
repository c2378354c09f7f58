// The reference encoder of meshopt, and files that hold what it makes.
import { MeshoptEncoder } from 'meshoptimizer';
import { bytesOf } from './builder.mjs';
import { mesh } from './samples.mjs';

await MeshoptEncoder.ready;
export { MeshoptEncoder };

/** Adds a compressed view that only an unknown extension points at, as the last view. */
export function withStream(extension, encoded, stream) {
  const gltf = mesh();
  const byteLength = stream.count * stream.byteStride;
  gltf.require(extension);
  gltf.use('ACME_data');
  gltf.json.buffers = [{}, { byteLength, extensions: { [extension]: { fallback: true } } }];
  const extensions = { [extension]: { ...gltf.store(encoded), ...stream } };
  const bufferView = gltf.add('bufferViews', { buffer: 1, byteLength, extensions });
  gltf.json.extensions = { ACME_data: { bufferView } };
  return gltf;
}

/** Columns that are constant, slow, fast, noisy and shifted, for each way to code a channel. */
export function vertexBytes(count, byteStride) {
  const noise = (i) => Math.imul(i + 1, 2654435761);
  const columns = [(i) => 3 * i, noise, () => 7, (i) => 300 * i * 65537, (i) => noise(i) & 0xff0];
  const width = byteStride / 4;
  return bytesOf(Uint32Array.from({ length: count * width },
    (_, i) => columns[(i % width) % columns.length](Math.floor(i / width))));
}
