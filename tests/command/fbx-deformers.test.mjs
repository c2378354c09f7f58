import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  Fbx, Z_UP, assertTriangle, convertFbx, triangleAt, trianglesAt, triples,
} from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE, sheet, translation } from './support/samples.mjs';

/** A cluster for a mesh that was bound at the origin, with its bone at `boundAt`. */
function cluster(bone, { boundAt = [0, 0, 0], points = [0, 1, 2], weight = 1 } = {}) {
  return {
    bone,
    points,
    weights: points.map(() => weight),
    meshToBone: translation(...boundAt.map((value) => -value)),
    boneAt: translation(...boundAt),
  };
}

function addMesh(fbx, points = undefined, faces = undefined) {
  const geometry = fbx.geometry(points, faces);
  fbx.mesh('body', {}, { geometry });
  return geometry;
}

test('a skin follows its bone from the bind pose to the pose of the nodes', async () => {
  const fbx = new Fbx();
  const bone = fbx.bone('arm', { 'Lcl Translation': [0, 0, 5], 'Lcl Rotation': [0, 0, 90] });
  fbx.skin(addMesh(fbx), [cluster(bone, { boundAt: [1, 0, 0] })]);
  const model = await convertFbx(fbx);
  assert.equal(model.json.skins.length, 1);
  assertTriangle(worldTriangles(model)[0], [[0, -1, 5], [0, 0, 5], [-1, -1, 5]]);
});

test('bind matrices change axes and unit with the rest', async () => {
  const fbx = new Fbx({ ...Z_UP, UnitScaleFactor: 1 });
  const bone = fbx.bone('arm', { 'Lcl Translation': [0, 0, 500] });
  const geometry = addMesh(fbx, [0, 0, 0, 100, 0, 0, 0, 0, 100]);
  fbx.skin(geometry, [cluster(bone, { boundAt: [0, 200, 100] })]);
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], triangleAt(0, 4, 2));
});

test('a point with no weight stays with the mesh', async () => {
  const fbx = new Fbx();
  const bone = fbx.bone('arm', { 'Lcl Translation': [0, 0, 5] });
  fbx.skin(addMesh(fbx), [cluster(bone, { points: [2] })]);
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], [[0, 0, 0], [1, 0, 0], [0, 1, 5]]);
});

test("a mesh's movement since binding counts in Maya's files alone", async () => {
  for (const [application, x] of [['Maya', 7], ['3ds Max', 0]]) {
    const fbx = Object.assign(new Fbx(), { application });
    const geometry = fbx.geometry();
    fbx.mesh('body', { 'Lcl Translation': [7, 0, 0] }, { geometry });
    const bone = fbx.bone('arm', {}, fbx.bone('hips', { 'Lcl Translation': [0, 2, 0] }));
    fbx.skin(geometry, [cluster(bone)]);
    const keys = { Z: { times: [0, 1], values: [0, 4] } };
    fbx.animate(fbx.take('lift'), bone, 'Lcl Translation', keys);
    assertTriangle((await trianglesAt(await convertFbx(fbx), 0.5))[0], triangleAt(x, 2, 2));
  }
});

test('the weights of a point that a cluster lists twice add up', async () => {
  const fbx = new Fbx();
  const hips = fbx.bone('hips');
  const arm = fbx.bone('arm', { 'Lcl Translation': [0, 0, 6] }, hips);
  fbx.skin(addMesh(fbx), [cluster(hips), cluster(arm, { points: [2, 0, 2] })]);
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], [[0, 0, 3], [1, 0, 0], [0, 1, 4]]);
});

/** Bone n has a weight of n ÷ 21, and has moved by n along Z. */
function sixBones() {
  const fbx = new Fbx();
  const hips = fbx.bone('hips');
  fbx.skin(addMesh(fbx), [3, 6, 1, 5, 2, 4].map((n) => {
    const bone = fbx.bone(`bone${n}`, { 'Lcl Translation': [0, 0, n] }, hips);
    return cluster(bone, { weight: n / 21 });
  }));
  return fbx;
}

test('six influences are all kept', async () => {
  const model = await convertFbx(sixBones());
  const weights = ['WEIGHTS_0', 'WEIGHTS_1'].flatMap((name) => readAttribute(model, name)[0]);
  assertClose(weights.sort((a, b) => a - b), [0, 0, 1, 2, 3, 4, 5, 6].map((n) => n / 21));
  assertTriangle(worldTriangles(model)[0], triangleAt(0, 0, (1 + 4 + 9 + 16 + 25 + 36) / 21));
});

test('--max-influences 4 keeps the strongest, rescaled, with a warning', async () => {
  const model = await convertFbx(sixBones(), { options: ['--max-influences', '4'] });
  const weights = readAttribute(model, 'WEIGHTS_0')[0].sort((a, b) => a - b);
  assert.equal(model.json.meshes[0].primitives[0].attributes.WEIGHTS_1, undefined);
  assertClose(weights, [3, 4, 5, 6].map((n) => n / 18));
  assertTriangle(worldTriangles(model)[0], triangleAt(0, 0, (9 + 16 + 25 + 36) / 18));
  assert.deepEqual(model.warnings.map(({ code }) => code), ['influences-dropped']);
});

test('a skin far from the origin keeps detail that floats there cannot hold', async () => {
  // Floats near a million are a sixteenth apart.
  const far = 1e6 + 0.013;
  const corners = [[far, 0, 0], [far + 0.021, 0, 0], [far + 0.007, 0.01, 0]];
  const fbx = new Fbx();
  const bone = fbx.bone('arm', { 'Lcl Translation': [far, 0, 1] });
  fbx.skin(addMesh(fbx, corners.flat()), [cluster(bone, { boundAt: [far, 0, 0] })]);
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], corners.map(([x, y]) => [x, y, 1]));
});

function convertShapes(percent, shapes) {
  const fbx = new Fbx();
  fbx.blendShape(addMesh(fbx), 'smile', percent, shapes);
  return convertFbx(fbx);
}

function withTipMoved(x, z) {
  return [...triples(TRIANGLE).slice(0, 2), [x, 1, z]];
}

test('a blend shape keeps its name and its default weight', async () => {
  const model = await convertShapes(25, [{ points: [2], offsets: [0, 0, 4] }]);
  assert.deepEqual(model.json.meshes[0].extras.targetNames, ['smile']);
  assertClose(model.json.meshes[0].weights, [0.25]);
  assertTriangle(worldTriangles(model)[0], withTipMoved(0, 1));
});

const WITH_IN_BETWEEN = [
  { points: [2], offsets: [2, 0, 0], fullAt: 40 },
  { points: [2], offsets: [0, 0, 4], fullAt: 100 },
];

for (const [percent, x, z] of [[20, 1, 0], [40, 2, 0], [70, 1, 2], [100, 0, 4]]) {
  test(`a channel at ${percent}% passes through its in-between at 40%`, async () => {
    const model = await convertShapes(percent, WITH_IN_BETWEEN);
    assertTriangle(worldTriangles(model)[0], withTipMoved(x, z));
  });
}

test('a shape that moves few points of a large mesh is a sparse accessor', async () => {
  const size = 20;
  const { positions, indices } = sheet(size);
  const fbx = new Fbx();
  const shape = { points: [3 + 2 * size, 7 + 15 * size], offsets: [0, 0, 1, 0.5, -2, 0] };
  fbx.blendShape(addMesh(fbx, positions, triples(indices)), 'dent', 0, [shape]);
  const model = await convertFbx(fbx);
  const target = model.json.meshes[0].primitives[0].targets[0].POSITION;
  const moves = { '3,2': [0, 0, 1], '7,15': [0.5, -2, 0] };
  const expected = readAttribute(model, 'POSITION').map(([x, y]) => moves[[x, y]] ?? [0, 0, 0]);
  assertClose(readAccessor(model, target), expected);
  assert.ok(model.json.accessors[target].sparse);
  assert.equal(model.json.accessors[target].bufferView, undefined);
});
