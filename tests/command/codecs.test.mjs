// Compressed input from the reference encoders must decode as the reference decoders have it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { NodeIO } from '@gltf-transform/core';
import { KHRDracoMeshCompression } from '@gltf-transform/extensions';
import draco from 'draco3dgltf';
import { MeshoptDecoder } from 'meshoptimizer';
import { Gltf, bytesOf } from './support/builder.mjs';
import { MeshoptEncoder, vertexBytes, withStream } from './support/meshopt.mjs';
import { readAccessor, readAttribute, readModel, viewBytes } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import { addSkin, mesh, repeat, sheet } from './support/samples.mjs';

const EXT = 'EXT_meshopt_compression';
const KHR = 'KHR_meshopt_compression';
const DRACO = 'KHR_draco_mesh_compression';

await MeshoptDecoder.ready;
const io = new NodeIO().registerExtensions([KHRDracoMeshCompression]).registerDependencies({
  'draco3d.encoder': await draco.createEncoderModule(),
  'draco3d.decoder': await draco.createDecoderModule(),
});

async function decode(extension, encoded, stream) {
  const output = await transform('convert', withStream(extension, encoded, stream), '--strict');
  assert.deepEqual(output.json.extensionsUsed, ['ACME_data']);
  return viewBytes(output, output.json.extensions.ACME_data.bufferView);
}

for (const [version, level] of [[0, 0], [1, 0], [1, 1], [1, 2], [1, 3]]) {
  for (const [count, byteStride] of [[1, 4], [1000, 20], [67, 256]]) {
    test(`meshopt version ${version}, level ${level}: ${count} of ${byteStride}`, async () => {
      const bytes = vertexBytes(count, byteStride);
      const encoded =
        MeshoptEncoder.encodeVertexBufferLevel(bytes, count, byteStride, level, version);
      const stream = { count, byteStride, mode: 'ATTRIBUTES' };
      assert.deepEqual(await decode(version === 0 ? EXT : KHR, encoded, stream), bytes);
    });
  }
}

function referenceDecode(encoded, { count, byteStride, mode, filter }) {
  const bytes = new Uint8Array(count * byteStride);
  MeshoptDecoder.decodeGltfBuffer(bytes, count, byteStride, encoded, mode, filter);
  return bytes;
}

for (const mode of ['TRIANGLES', 'INDICES']) {
  for (const Kind of [Uint16Array, Uint32Array]) {
    test(`meshopt ${mode} in a ${Kind.name}`, async () => {
      const indices = Kind.from(sheet(20).indices);
      const [count, byteStride] = [indices.length, Kind.BYTES_PER_ELEMENT];
      const encoded = MeshoptEncoder.encodeGltfBuffer(bytesOf(indices), count, byteStride, mode);
      const stream = { count, byteStride, mode };
      assertClose([...await decode(EXT, encoded, stream)], [...referenceDecode(encoded, stream)]);
    });
  }
}

function unitVectors(count, components) {
  return Float32Array.from(Array.from({ length: count }, (_, i) => {
    const vector = [1, 2, 3, 5].map((rate) => Math.sin(rate * (i + 1)));
    const length = Math.hypot(...vector.slice(0, components));
    return vector.map((value, k) => (k < components ? value / length : Math.sign(value)));
  }).flat());
}

const COUNT = 101;
const colours = unitVectors(COUNT, 4).map(Math.abs);
const filters = [
  ['OCTAHEDRAL', 'encodeFilterOct', unitVectors(COUNT, 3), Int8Array, 8],
  ['OCTAHEDRAL', 'encodeFilterOct', unitVectors(COUNT, 3), Int16Array, 12],
  ['QUATERNION', 'encodeFilterQuat', unitVectors(COUNT, 4), Int16Array, 12],
  ['EXPONENTIAL', 'encodeFilterExp', unitVectors(COUNT, 4), Float32Array, 15],
  ['COLOR', 'encodeFilterColor', colours, Uint8Array, 8],
  ['COLOR', 'encodeFilterColor', colours, Uint8Array, 5],
  ['COLOR', 'encodeFilterColor', colours, Uint16Array, 12],
];
for (const [filter, encoder, values, Kind, bits] of filters) {
  test(`meshopt's ${filter} filter at ${bits} bits`, async () => {
    const [byteStride, mode] = [4 * Kind.BYTES_PER_ELEMENT, 'ATTRIBUTES'];
    const filtered = MeshoptEncoder[encoder](values, COUNT, byteStride, bits);
    const encoded = MeshoptEncoder.encodeGltfBuffer(filtered, COUNT, byteStride, mode, 1);
    const stream = { count: COUNT, byteStride, mode, filter };
    const numbers = (bytes) => [...new Kind(new Uint8Array(bytes).buffer)];

    // The specification lets a filter's integers be off by one.
    assertClose(numbers(await decode(KHR, encoded, stream)),
      numbers(referenceDecode(encoded, stream)), Kind === Float32Array ? 0 : 1);
  });
}

for (const version of [0, 1]) {
  test(`meshopt version ${version} that is cut short is refused`, () => {
    const stream = { count: 100, byteStride: 20, mode: 'ATTRIBUTES' };
    const whole = MeshoptEncoder.encodeVertexBufferLevel(vertexBytes(100, 20), 100, 20, 2, version);
    const folder = new Folder({ 'in.glb': withStream(KHR, whole.subarray(0, 200), stream) });
    const { stderr } = folder.run(['info', 'in.glb'], { status: 1 });
    assert.match(stderr, /\/bufferViews\/1\/extensions\/KHR_meshopt_compression: .*damaged/);
  });
}

async function dracoSheet(method) {
  const { positions, indices } = sheet(12);
  const plain = addSkin(mesh(positions, indices));
  plain.attribute('NORMAL', 'VEC3', repeat([0, 0.6, 0.8], 144));
  plain.attribute('COLOR_0', 'VEC4', Uint8Array.from({ length: 576 }, (_, i) => i),
    { normalized: true });
  const document = await io.readBinary(new Uint8Array(plain.toGlb()));
  document.createExtension(KHRDracoMeshCompression).setRequired(true).setEncoderOptions({ method });
  const folder = new Folder({ 'draco.glb': await io.writeBinary(document) });
  const { json, binary } = readModel(folder.path('draco.glb'));
  return Object.assign(new Gltf(), { json: { ...json, buffers: undefined }, binary });
}

for (const [name, method] of Object.entries(KHRDracoMeshCompression.EncoderMethod)) {
  test(`Draco by the ${name} method`, async () => {
    const gltf = await dracoSheet(method);
    const reference = await io.readBinary(new Uint8Array(gltf.toGlb()));
    const [primitive] = reference.getRoot().listMeshes()[0].listPrimitives();
    const output = await transform('convert', gltf, '--strict');
    assert.equal(output.json.extensionsUsed, undefined);
    assertClose(readAccessor(output, output.json.meshes[0].primitives[0].indices),
      [...primitive.getIndices().getArray()], 0);
    for (const semantic of Object.keys(gltf.primitive.attributes)) {
      const accessor = primitive.getAttribute(semantic);
      assertClose(readAttribute(output, semantic),
        Array.from({ length: accessor.getCount() }, (_, i) => accessor.getElement(i, [])));
    }
  });
}

for (const command of ['convert', 'pose']) {
  test(`${command} keeps what an extension points at beside Draco`, async () => {
    const gltf = await dracoSheet(KHRDracoMeshCompression.EncoderMethod.EDGEBREAKER);
    gltf.use('ACME_data');
    gltf.json.extensions = { ACME_data: { accessor: gltf.accessor('SCALAR', [4, 5]) } };
    const output = await transform(command, gltf);
    assert.deepEqual(readAccessor(output, output.json.extensions.ACME_data.accessor), [[4], [5]]);
  });
}

test('Draco that is cut short is refused', async () => {
  const gltf = await dracoSheet(KHRDracoMeshCompression.EncoderMethod.EDGEBREAKER);
  gltf.json.bufferViews[gltf.primitive.extensions[DRACO].bufferView].byteLength = 60;
  const { stderr } = new Folder({ 'in.glb': gltf }).run(['info', 'in.glb'], { status: 1 });
  assert.match(stderr, /in\.glb: \/meshes\/0\/primitives\/0\/extensions\/KHR_draco/);
});
