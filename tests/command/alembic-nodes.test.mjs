import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  OPS, array, convertCache, drawn, leftEdges, link, mesh, object, scalar, slider, xform,
} from './support/alembic.mjs';
import { faceNormal } from './support/geometry.mjs';
import { assertClose } from './support/run.mjs';

const inOrder = (list) => [...list].sort((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);

/** Checks where the operations take the origin, the unit X and the unit Y. */
async function assertTakes(operations, channels, corners) {
  const model = await convertCache([xform('place', operations, [channels])]);
  const rounded = drawn(model)[0].map((point) => point.map((value) => +value.toFixed(5)));
  assertClose(inOrder(rounded), inOrder(corners));
  return model;
}

test('the first operation is outermost, and hints change nothing', async () => {
  await assertTakes([OPS.translate, OPS.scale], [1, 2, 3, 2, 4, 1],
    [[1, 2, 3], [3, 2, 3], [1, 6, 3]]);
  await assertTakes([OPS.scale, OPS.translate | 3], [2, 4, 1, 1, 2, 3],
    [[2, 8, 3], [4, 8, 3], [2, 12, 3]]);
});

test('rotations are right-handed, in degrees, about any axis of any length', async () => {
  await assertTakes([OPS.x], [90], [[0, 0, 0], [1, 0, 0], [0, 0, 1]]);
  await assertTakes([OPS.y], [90], [[0, 0, 0], [0, 0, -1], [0, 1, 0]]);
  await assertTakes([OPS.z], [450], [[0, 0, 0], [0, 1, 0], [-1, 0, 0]]);
  await assertTakes([OPS.rotate], [5, 5, 5, 120], [[0, 0, 0], [0, 1, 0], [0, 0, 1]]);
  await assertTakes([OPS.rotate], [0, 0, 0, 90], [[0, 0, 0], [1, 0, 0], [0, 1, 0]]);
});

test('a matrix may shear, which takes a second node', async () => {
  const model = await assertTakes([OPS.matrix], [1, 0, 0, 0, 2, 1, 0, 0, 0, 0, 1, 0, 5, 6, 7, 1],
    [[5, 6, 7], [6, 6, 7], [7, 7, 7]]);
  assert.deepEqual(model.json.nodes.map(({ name }) => name), ['place_shear', 'place', 'shape']);
  assert.match(model.stderr, /"place" has shear/);
});

test('a mirrored face still looks the same way', async () => {
  const model = await assertTakes([OPS.scale], [-1, 1, 1], [[0, 0, 0], [-1, 0, 0], [0, 1, 0]]);
  assertClose(faceNormal(drawn(model)[0]), [0, 0, 1]);
});

test('more than 256 channels come as an array', async () => {
  const steps = Array(100).fill([1, 0, 0]);
  await assertTakes(steps.map(() => OPS.translate), steps.flat(),
    [[100, 0, 0], [101, 0, 0], [100, 1, 0]]);
});

test('an empty Xform, and an object of another kind, pass their parent\'s matrix on', async () => {
  const patch = object('patch', 'NuPatch_v2', {}, { children: [mesh()] });
  const empty = object('empty', 'Xform_v3', {}, { children: [patch] });
  const model = await convertCache([slider('place', [3], { children: [empty] })]);
  assert.deepEqual(leftEdges(model), [3]);
  assert.match(model.stderr, /"patch" is an AbcGeom_NuPatch_v2, which is left out/);
});

test('an Xform that does not inherit ignores its ancestors', async () => {
  const children = [slider('free', [1], { inherits: [0] }), slider('bound', [2])];
  assert.deepEqual(leftEdges(await convertCache([slider('top', [10], { children })])), [1, 12]);
});

test('an instance shares its target\'s mesh and transform, but not its ancestors', async () => {
  const model = await convertCache([
    slider('early', [100], { children: [link('copy', '/top/part')] }),
    slider('top', [10], { children: [slider('part', [1])] }),
    slider('late', [200], { children: [link('through', '/early/copy/shape')] }),
  ]);
  assert.deepEqual(leftEdges(model), [11, 101, 200]);
  assert.equal(model.json.meshes.length, 1);
  assert.ok(model.json.nodes.some(({ name }) => name === 'copy'));
});

test('geometry that is never visible is left out and counted, and a camera is kept', async () => {
  const children = [
    slider('silent', [1]),
    slider('deferring', [2], { visible: [-1] }),
    slider('insisting', [3], { visible: [1] }),
    object('camera', 'Camera_v1', {}),
  ];
  const model = await convertCache([
    slider('hidden', [0], { children, visible: [0] }),
    slider('shown', [10], { children: [link('copy', '/hidden/silent')] }),
  ]);
  assert.deepEqual(leftEdges(model), [3, 11]);
  assert.match(model.stderr, /"shape" is never visible, and is left out \(and 1 more/);
  assert.equal(model.json.nodes.find(({ name }) => name === 'camera').camera, 0);
});

test('a camera\'s angle and aspect follow from its lens, film and squeeze', async () => {
  const core = [50, 3.6, 0, 2.4, 0, 2, 0, 0, 0, 0, 5.6, 5, 0, 0.02, 0.5, 900];
  const camera = object('camera', 'Camera_v1', { '.core': scalar('f64', [core]) });
  const { json, stderr } = await convertCache([camera]);
  const { yfov, aspectRatio, znear, zfar } = json.cameras[0].perspective;
  assertClose([yfov, aspectRatio, znear, zfar], [2 * Math.atan(12 / 50), 3, 0.5, 900]);
  assert.equal(stderr, '');
});

test('points far from the origin keep their millimetres', async () => {
  const points = [500000.001, 0, 0, 500000.001, 1, 0, 500001, 0, 0];
  const model = await convertCache([mesh({ P: array('f64', 3, [points]) })]);
  assertClose(leftEdges(model), [500000.001], 1e-5);
});
