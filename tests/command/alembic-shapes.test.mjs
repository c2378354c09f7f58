import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  CLOCKWISE, array, convertCache, drawn, mesh, object, param, polygons, scalar,
} from './support/alembic.mjs';
import { faceNormal } from './support/geometry.mjs';
import { atCorners } from './support/plain.mjs';
import { assertClose, assertSameColors } from './support/run.mjs';

/** Two clockwise triangles that share no point: the first left of X = 2, the second right of it. */
const POINTS = [...CLOCKWISE, 3, 0, 0, 3, 1, 0, 4, 0, 0];
const FACES = [[1, 2, 0], [5, 3, 4]];
const PAIR = polygons([POINTS, FACES]);

const further = (members) => ({ '.arbGeomParams': { members } });
const facing = (model) => drawn(model).map((triangle) => Math.sign(faceNormal(triangle)[2]));

/** An attribute at each of POINTS. */
function atPoints(model, name) {
  const places = atCorners(model, 'POSITION').map(String);
  const values = atCorners(model, name);
  return [0, 3, 6, 9, 12, 15].map((i) => values[places.indexOf(String(POINTS.slice(i, i + 3)))]);
}

const ITEM_AT_EACH_POINT = {
  con: [0, 0, 0, 0, 0, 0],
  uni: [0, 0, 0, 1, 1, 1],
  vtx: [0, 1, 2, 3, 4, 5],
  var: [0, 1, 2, 3, 4, 5],
  fvr: [2, 0, 1, 4, 5, 3],
};

for (const [scope, items] of Object.entries(ITEM_AT_EACH_POINT)) {
  for (const indexed of [false, true]) {
    test(`normals, UVs and colours: ${scope}, ${indexed ? 'indexed' : 'plain'}`, async () => {
      const order = [...Array(Math.max(...items) + 1).keys()];
      const stored = indexed ? [...order].reverse() : order;
      const indices = indexed ? stored : undefined;
      const normal = (item) => [Math.sin(item / 8), 0, Math.cos(item / 8)];
      const color = (item) => [item / 8, 1, 0];
      const model = await convertCache([mesh({
        ...PAIR,
        N: param(scope, 3, stored.flatMap(normal), { indices }),
        uv: param(scope, 2, stored.flatMap((item) => [item, 0.25]), { indices }),
        ...further({
          c: param(scope, 3, stored.flatMap(color), { indices, interpretation: 'rgb' }),
        }),
      })]);
      assertClose(atPoints(model, 'NORMAL'), items.map(normal));
      assertClose(atPoints(model, 'TEXCOORD_0'), items.map((item) => [item, 0.75]));
      assertSameColors(atPoints(model, 'COLOR_0'), items.map(color));
      assert.equal(model.stderr, '');
    });
  }
}

test('colours may be halves, bytes or runs of floats, and further UV sets follow', async () => {
  const model = await convertCache([mesh({
    uv: param('con', 2, [0, 0]),
    ...further({
      halves: param('con', 4, [0x3c00, 0x3800, 0x0001, 0x3400],
        { pod: 'half', interpretation: 'rgba' }),
      bytes: param('con', 3, [255, 51, 0], { pod: 'u8', interpretation: 'rgb' }),
      Cd: param('con', 1, [0.5, 0.25, 1], { arrayExtent: 3 }),
      map2: param('con', 2, [0.5, 0.125]),
    }),
  })]);
  const first = (name) => atCorners(model, name)[0];
  assertSameColors(first('COLOR_0'), [1, 0.5, 2 ** -24, 0.25]);
  assertSameColors(['COLOR_1', 'COLOR_2'].map(first), [1, 0.2, 0, 0.5, 0.25, 1]);
  assertClose(first('TEXCOORD_1'), [0.5, 0.875]);
});

test('values that are not finite or not there are mended, with a warning', async () => {
  const model = await convertCache([mesh({
    P: array('f32', 3, [[NaN, ...CLOCKWISE.slice(1)]]),
    uv: param('fvr', 2, [0, 0], { indices: [0, 0, 7] }),
    ...further({ c: param('con', 3, [0x7c00, 0x7e00, 0], { pod: 'half', interpretation: 'rgb' }) }),
  })]);
  assert.deepEqual(atCorners(model, 'COLOR_0')[0], [1, 1, 1]);
  assert.match(model.stderr, /a coordinate of "shape" is not finite/);
  assert.match(model.stderr, /values of "uv" are missing or not finite.*\(and 1 more/);
});

test('colours outside 0 to 1 still give a valid file', async () => {
  const bright = param('con', 3, [4, -1, 0.5], { interpretation: 'rgb' });
  const [color] = atCorners(await convertCache([mesh(further({ bright }))]), 'COLOR_0');
  assertSameColors(color[2], 0.5);
});

test('a param that is too short for its scope is left out, with a warning', async () => {
  const { json, stderr } = await convertCache([mesh({ uv: param('fvr', 2, [0, 0, 1, 1]) })]);
  assert.deepEqual(Object.keys(json.meshes[0].primitives[0].attributes), ['POSITION']);
  assert.match(stderr, /"uv" has 2 items, too few/);
});

test('faces are turned from clockwise, unless most normals say that they are not', async () => {
  const three = polygons([CLOCKWISE, Array(3).fill([0, 1, 2])]);
  const withNormals = (...zs) => (
    mesh({ ...three, N: param('uni', 3, zs.flatMap((z) => [0, 0, z])) }));
  const model = await convertCache([mesh(three), withNormals(1, 1, -1), withNormals(1, -1, -1)]);
  assert.deepEqual(facing(model), [1, 1, 1, 1, 1, 1, -1, -1, -1]);
});

test('a concave face is covered exactly, whichever corner it starts at', async () => {
  const dart = [0, 0, 0, 2, 4, 0, 4, 0, 0, 2, 1, 0];
  const faces = [0, 1, 2, 3].map((start) => [0, 1, 2, 3].map((i) => (start + i) % 4));
  const model = await convertCache([mesh(polygons([dart, faces]))]);
  assert.deepEqual(drawn(model).map((triangle) => faceNormal(triangle)[2] / 2), Array(8).fill(3));
});

test('a face of two corners is skipped, but its corners are counted', async () => {
  const model = await convertCache([mesh({
    ...polygons([CLOCKWISE, [[0, 1], [0, 1, 2]]]),
    uv: param('fvr', 2, [9, 9, 9, 9, 0, 0, 0, 0, 0, 0]),
  })]);
  assert.deepEqual(atCorners(model, 'TEXCOORD_0'), Array(3).fill([0, 1]));
  assert.match(model.stderr, /too few corners/);
});

test('a mesh with no faces is a warning', async () => {
  const { stderr } = await convertCache([mesh(polygons([CLOCKWISE, []]))]);
  assert.match(stderr, /"shape" has points, but no faces/);
});

test('a subdivision surface becomes its cage', async () => {
  const model = await convertCache([object('cage', 'SubD_v1', PAIR)]);
  assert.deepEqual(facing(model), [1, 1]);
  assert.match(model.stderr, /"cage" became its cage/);
});

test('the holes of a subdivision surface are not drawn', async () => {
  const holes = { ...PAIR, '.holes': array('i32', 1, [[0, 9]]) };
  assert.deepEqual(facing(await convertCache([object('cage', 'SubD_v1', holes)])), [1]);
});

test('face sets become materials, which meshes share by name', async () => {
  const set = (name, faces) => object(name, 'FaceSet_v1', { '.faces': array('i32', 1, [faces]) });
  const model = await convertCache([
    mesh(PAIR, { children: [set('red', [1])] }),
    mesh(PAIR, { name: 'other', children: [set('blue', [0]), set('red', [1, 0])] }),
  ]);
  const { materials, meshes, nodes } = model.json;
  assert.deepEqual(materials.map(({ name }) => name), ['red', 'blue', undefined]);
  assert.deepEqual(meshes.map(({ primitives }) => primitives.map(({ material }) => material)),
    [[2, 0], [1, 0]]);
  assert.ok(atCorners(model, 'POSITION', 1).every(([x]) => x > 2));
  assert.equal(nodes.length, 2);
  assert.match(model.stderr, /"red" lists a face that is in an earlier set/);
});

test('points stay points, with their colours', async () => {
  const colors = param('var', 3, CLOCKWISE, { interpretation: 'rgb' });
  const members = { P: array('f32', 3, [CLOCKWISE]), ...further({ colors }) };
  const model = await convertCache([object('cloud', 'Points_v1', members)]);
  assert.equal(model.json.meshes[0].primitives[0].mode, 0);
  assert.deepEqual(atCorners(model, 'POSITION').flat(), CLOCKWISE);
  assert.deepEqual(atCorners(model, 'COLOR_0').flat(), CLOCKWISE);
});

/** Curves through points 0, 1, 2 and so on along X. Returns the X of each end of each line. */
async function curveEnds(sizes, basis) {
  const count = sizes.reduce((sum, size) => sum + size);
  const model = await convertCache([object('hair', 'Curve_v2', {
    P: array('f32', 3, [Array.from({ length: count }, (_, x) => [x, 0, 0]).flat()]),
    nVertices: array('i32', 1, [sizes]),
    curveBasisAndType: scalar('u8', [basis]),
  })]);
  assert.equal(model.json.meshes[0].primitives[0].mode, 1);
  return { ends: atCorners(model, 'POSITION').map(([x]) => x), stderr: model.stderr };
}

test('curves become lines, open or closed', async () => {
  assert.deepEqual(await curveEnds([3, 2], [1, 0, 0, 0]), { ends: [0, 1, 1, 2, 3, 4], stderr: '' });
  assert.deepEqual((await curveEnds([3], [1, 1, 0, 0])).ends, [0, 1, 1, 2, 2, 0]);
});

test('a long cubic curve goes through its control points, with a warning', async () => {
  const { ends, stderr } = await curveEnds([5000], [0, 0, 2, 2]);
  assert.deepEqual(ends, Array.from({ length: 2 * 4999 }, (_, i) => Math.ceil(i / 2)));
  assert.match(stderr, /lines through their control points/);
});
