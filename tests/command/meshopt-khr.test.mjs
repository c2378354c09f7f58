// KHR_meshopt_compression must give what the EXT extension does, in meshoptimizer's decoder.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { MeshoptDecoder } from 'meshoptimizer';
import { readModel } from './support/reader.mjs';
import { Folder } from './support/run.mjs';
import { addSkin, mesh, sheet } from './support/samples.mjs';

const [EXT, KHR] = ['EXT_meshopt_compression', 'KHR_meshopt_compression'];

await MeshoptDecoder.ready;

/** Its attributes are smooth, constant, rarely changing and noisy, to reach every packing. */
function varied(size) {
  const { positions, indices } = sheet(size);
  const gltf = mesh(positions.map((x, i) => x + Math.sin(i / 50)));
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint32Array.from(indices));
  const each = (formula) => Array.from({ length: size * size }, (_, i) => formula(i)).flat();
  gltf.attribute('_FLOATS', 'VEC4',
    each((i) => [1, Math.sin(i * i), Math.exp(i / 999), i % 97 ? 0 : i]));
  gltf.attribute('_SHORTS', 'VEC2', Uint16Array.from(each((i) => [200 * i, -3 * i])));
  gltf.attribute('_BYTES', 'VEC4', Uint8Array.from(each((i) => [i, i >> 3, i * i, i % 5])));
  return addSkin(gltf);
}

function streams({ json, binary }, extension) {
  return json.bufferViews.map((view) => {
    const { byteOffset = 0, byteLength, count, byteStride, mode, filter } =
      view.extensions?.[extension] ?? view;
    const encoded = binary.subarray(byteOffset, byteOffset + byteLength);
    if (!view.extensions) {
      return { decoded: Uint8Array.from(encoded) };
    }
    const decoded = new Uint8Array(count * byteStride);
    MeshoptDecoder.decodeGltfBuffer(decoded, count, byteStride, encoded, mode, filter);
    return { mode, encoded, decoded };
  });
}

for (const size of [2, 16, 17, 100]) {
  test(`${size * size} vertices decode to the same bytes under both extensions`, () => {
    const folder = new Folder({ 'in.glb': varied(size) });
    folder.run(['convert', 'in.glb', 'ext.glb', '--compress', 'meshopt']);
    folder.run(['convert', 'in.glb', 'khr.glb', '--compress', 'meshopt-khr', '--compare',
      '--report', 'report.json']);
    const { compression, downloads } = folder.json('report.json');
    assert.equal(compression, 'meshopt-khr');
    assert.equal(downloads.find(({ name }) => name === compression).decoder_bytes, 7700);

    const [older, newer] = ['ext.glb', 'khr.glb'].map((name) => readModel(folder.path(name)));
    assert.ok(newer.json.extensionsRequired.includes(KHR));
    assert.ok(!JSON.stringify(newer.json).includes(EXT));
    assert.deepEqual(newer.json.buffers[1].extensions, { [KHR]: { fallback: true } });

    const [wanted, found] = [streams(older, EXT), streams(newer, KHR)];
    assert.deepEqual(found.map(({ decoded }) => decoded), wanted.map(({ decoded }) => decoded));
    assert.ok(found.every(({ mode, encoded }) => mode !== 'ATTRIBUTES' || encoded[0] === 0xa1));
    assert.ok(newer.binary.length < older.binary.length);
  });
}
