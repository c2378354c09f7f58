import assert from 'node:assert/strict';
import { test } from 'node:test';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { readAttribute } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import {
  TRIANGLE, addMorph, addSkin, cube, mesh, repeat, translation,
} from './support/samples.mjs';

async function assertMovedBy(gltf, options, offset) {
  const output = await transform('pose', gltf, ...options);
  assertClose(worldTriangles(output), TRIANGLE.map((value, i) => value + offset[i % 3]));
  return output;
}

function twoClips() {
  const gltf = mesh();
  gltf.clip({ name: 'walk', values: [0, 0, 0, 4, 0, 0] });
  gltf.clip({ name: 'jump', times: [1, 2], values: [0, 1, 0, 0, 5, 0], interpolation: 'STEP' });
  return gltf;
}

const moments = [
  [[], [0, 0, 0]],
  [['--time', '0.25'], [1, 0, 0]],
  [['--clip', 'walk', '--time', '9'], [4, 0, 0]],
  [['--clip', 'jump'], [0, 1, 0]],
  [['--clip', '1', '--time', '1.99'], [0, 1, 0]],
  [['--clip=1', '--time=2'], [0, 5, 0]],
];
for (const [options, offset] of moments) {
  test(`pose ${options.join(' ')}`, () => assertMovedBy(twoClips(), options, offset));
}

test('a clip or morph that is not there is refused, and the clips are listed', () => {
  const folder = new Folder({ 'in.glb': twoClips() });
  const refusal = (...words) => folder.run(['pose', 'in.glb', 'o.glb', ...words], { status: 1 });
  assert.match(refusal('--clip', 'run').stderr, /"run".*"walk".*"jump"/);
  assert.match(refusal('--morph', 'frown=1').stderr, /frown/);
  assert.deepEqual(folder.list(), ['in.glb']);
});

test('rotations go the short way at an even rate', async () => {
  const gltf = mesh();
  gltf.clip({ path: 'rotation', values: [0, 0, 0, 1, 0, 0, -Math.SQRT1_2, -Math.SQRT1_2] });
  const [cos, sin] = [Math.cos(Math.PI / 8), Math.sin(Math.PI / 8)];
  const output = await transform('pose', gltf, '--time', '0.25');
  assertClose(worldTriangles(output), [0, 0, 0, cos, sin, 0, -sin, cos, 0]);
});

test("a spline's tangents scale with the time between its keys", () => {
  const gltf = mesh();
  const values = [[9, 9, 9], [0, 0, 0], [4, 0, 0], [0, 4, 0], [0, 0, 2], [9, 9, 9]].flat();
  gltf.clip({ times: [0, 2], values, interpolation: 'CUBICSPLINE' });

  // Halfway, the Hermite weights are 1/2 for each value and ±1/8 for each tangent.
  return assertMovedBy(gltf, ['--time', '1'], [1, -1, 1]);
});

test("--morph overrides a node's weights, which override its mesh's", async () => {
  const gltf = addMorph(addMorph(mesh(), 'right', [1, 0, 0]), 'a=b', [0, 1, 0]);
  gltf.json.meshes[0].weights = [1, 2];
  await assertMovedBy(gltf, [], [1, 2, 0]);
  gltf.json.nodes[0].weights = [3, 4];
  await assertMovedBy(gltf, [], [3, 4, 0]);
  await assertMovedBy(gltf, ['--morph', 'a=b=-0.5'], [3, -0.5, 0]);
});

test('pointer channels count only with --pointers', async () => {
  const gltf = mesh();
  gltf.use('KHR_animation_pointer');
  gltf.clip({ pointer: '/nodes/0/translation', values: [0, 0, 0, 2, 0, 0] });
  await assertMovedBy(gltf, ['--time', '0.5'], [0, 0, 0]);
  await assertMovedBy(gltf, ['--time', '0.5', '--pointers'], [1, 0, 0]);
});

test('morphs come before the skin, and nothing that moves is left', async () => {
  const gltf = addMorph(addSkin(mesh(), { scale: [1, 1, 3] }), 'up', [0, 0, 1]);
  gltf.json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', repeat(translation(0, 0, 1), 2));
  gltf.json.nodes[0].translation = [50, 0, 0];
  gltf.clip({ path: 'weights', values: [0, 1] });
  const { json } = await assertMovedBy(gltf, ['--time', '1'], [0, 0, 6]);
  assert.deepEqual([json.skins, json.animations], [undefined, undefined]);
  assert.deepEqual(Object.keys(json.meshes[0].primitives[0]), ['attributes']);
  assert.deepEqual(Object.keys(json.meshes[0].primitives[0].attributes), ['POSITION']);
});

test('normals take the inverse transpose', async () => {
  const gltf = addSkin(mesh(), { scale: [3, 4, 1] });
  gltf.attribute('NORMAL', 'VEC3', repeat([Math.SQRT1_2, Math.SQRT1_2, 0], 3));
  assertClose(readAttribute(await transform('pose', gltf), 'NORMAL'), repeat([0.8, 0.6, 0], 3));
});

test('a mirrored skinned node faces the way it did', async () => {
  const gltf = addSkin(mesh(), { scale: [-1, 1, 1] });
  gltf.json.nodes[0].scale = [-1, 1, 1];
  const [triangle] = worldTriangles(await transform('pose', gltf));
  assertClose(faceNormal(triangle), [0, 0, 1]);
  assertClose(triangle.map(([x]) => x).sort(), [-1, 0, 0]);
});

test('a skinned mesh far from the origin keeps its shape', async () => {
  const joint = { translation: [6378137.3, 0.1, -2e6], rotation: [0, 0.6, 0, 0.8] };
  const gltf = addSkin(cube(), joint);
  assertClose(worldTriangles(await transform('pose', gltf)), worldTriangles(gltf), 1e-6);
});

test('two nodes that share a mesh each get their own shape', async () => {
  const gltf = addMorph(mesh(), 'up', [0, 1, 0]);
  gltf.addRoot({ mesh: 0, weights: [2] });
  assertClose(worldTriangles(await transform('pose', gltf)), worldTriangles(gltf));
});

test('--max-influences keeps the strongest joints', async () => {
  const gltf = addSkin(mesh());
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 3)));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([0.25, 0.75, 0, 0], 3));
  await assertMovedBy(gltf, [], [0, 0, 1.5]);
  await assertMovedBy(gltf, ['--max-influences', '1'], [0, 0, 2]);
  const converted = await transform('convert', gltf, '--max-influences', '1');
  assertClose(worldTriangles(converted)[0][0], [0, 0, 2]);
});
