import { bytesOf } from '../../tests/command/support/builder.mjs';
import { MeshoptEncoder, vertexBytes, withStream } from '../../tests/command/support/meshopt.mjs';
import { skinnedBar } from '../../tests/command/support/rigs.mjs';
import {
  addMorph, addSkin, addTexture, cube, mesh, repeat, sheet,
} from '../../tests/command/support/samples.mjs';
import { bundleGltf } from './bundle.mjs';
import { IMAGES } from './images.mjs';

const KHR = 'KHR_meshopt_compression';

function filtered(filter, byteStride, level) {
  const count = 40;
  const bytes = vertexBytes(count, byteStride);
  const encoded = MeshoptEncoder.encodeVertexBufferLevel(bytes, count, byteStride, level, 1);
  return withStream(KHR, encoded, { count, byteStride, mode: 'ATTRIBUTES', filter });
}

function indexStream(mode) {
  const indices = Uint16Array.from(sheet(4).indices);
  const encoded = MeshoptEncoder.encodeGltfBuffer(bytesOf(indices), indices.length, 2, mode);
  return withStream(KHR, encoded, { count: indices.length, byteStride: 2, mode });
}

function character() {
  const gltf = addMorph(addSkin(addTexture(cube())), 'smile', [0, 1, 0]);
  gltf.attribute('TANGENT', 'VEC4', repeat([1, 0, 0, 1], 24));
  gltf.attribute('COLOR_0', 'VEC4', new Uint8Array(96).fill(200), { normalized: true });
  gltf.clip({ path: 'weights', values: [0, 1], interpolation: 'STEP' });
  gltf.clip({ node: 1, values: repeat([0, 1, 2], 6), interpolation: 'CUBICSPLINE' });
  gltf.use('KHR_animation_pointer');
  gltf.clip({ pointer: '/nodes/2/scale', values: [1, 1, 1, 2, 2, 2] });
  return gltf;
}

function bendingBar() {
  const gltf = skinnedBar({ jointOf: ([, y]) => Math.min(Math.floor(y), 2) });
  const values = [0, 0, 0, 1, 0.6, 0, 0, 0.8, 0.8, 0, 0, 0.6];
  gltf.clip({ node: 2, path: 'rotation', times: [0, 1, 2], values });
  return gltf;
}

function landscape() {
  const { positions, indices } = sheet(6);
  const gltf = mesh(positions, indices);
  gltf.json.accessors[0].sparse = gltf.sparse([1], [1, 0, 2]);
  gltf.use('EXT_mesh_gpu_instancing', 'KHR_lights_punctual');
  const attributes = { TRANSLATION: gltf.accessor('VEC3', [0, 0, 3, 0, 0, 6]) };
  const instances = { EXT_mesh_gpu_instancing: { attributes } };
  gltf.addRoot({ mesh: 0, scale: [1, -1, 1], extensions: instances });
  const camera = gltf.add('cameras', { type: 'perspective', perspective: { yfov: 1, znear: 0.1 } });
  gltf.json.extensions = { KHR_lights_punctual: { lights: [{ type: 'spot', spot: {} }] } };
  const lamp = { KHR_lights_punctual: { light: 0 } };
  gltf.addRoot({ camera, translation: [2, 2, 9], extensions: lamp });
  const parts = [0, 1, 2, 3, 5, 6].map((mode) => ({ ...gltf.primitive, mode }));
  gltf.addRoot({ mesh: gltf.add('meshes', { primitives: parts }) });
  return gltf;
}

export const SCENES = { character: character(), bar: bendingBar(), landscape: landscape() };

const streams = [
  filtered('NONE', 20, 3), filtered('NONE', 20, 0), filtered('OCTAHEDRAL', 4, 2),
  filtered('QUATERNION', 8, 2), filtered('EXPONENTIAL', 12, 2), filtered('COLOR', 4, 2),
  filtered('COLOR', 8, 2), indexStream('TRIANGLES'), indexStream('INDICES'),
];

export const gltfSeeds = [
  ...Object.values(SCENES).flatMap((gltf) => [gltf.toGlb(), bundleGltf(gltf)]),
  ...streams.map((gltf) => bundleGltf(gltf)),
  ...Object.entries(IMAGES).map(
    ([uri, bytes]) => bundleGltf(addTexture(mesh(), { uri }), { [uri]: bytes })),
];
