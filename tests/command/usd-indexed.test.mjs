// Plain meshes, whose points are vertices unless their corners differ, and those that only look so.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { convertStage, list, mesh, stage } from './support/usd.mjs';

const POINTS = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 2]];
const FACES = [[2, 3, 0], [0, 1, 2]];
const CORNERS = FACES.flat();
const NORMALS = [[0, 0, 1], [0, 0.6, 0.8], [0, 0, 2], [0, -3, 4]];
const UVS = [[0, 0.125], [1, 0], [1, 1], [0.25, 0.5], [0.75, 0.75], [0.5, 0.25]];

const unit = (vector) => vector.map((x) => x / Math.hypot(...vector));
const flipped = ([u, v]) => [u, 1 - v];

function primvar(type, name, values, indices) {
  const scope = indices ? 'faceVarying' : 'vertex';
  return `${type}[] primvars:${name} = ${list(values)} (interpolation = "${scope}")
    ${indices ? `int[] primvars:${name}:indices = ${list(indices)}` : ''}\n`;
}

const normals = (values = NORMALS) => primvar('normal3f', 'normals', values);
const uvs = (values, indices) => primvar('texCoord2f', 'st', values, indices);

function atCorners(model, name) {
  const values = readAttribute(model, name);
  return readAccessor(model, model.json.meshes[0].primitives[0].indices).map(([i]) => values[i]);
}

for (const [what, values, indices, vertexCount] of [
  ['at the points', UVS.slice(0, 4), null, 4],
  ['with the indices of the points', UVS.slice(0, 4), CORNERS, 4],
  ['in an order of their own', UVS.slice(0, 4), [0, 1, 2, 2, 3, 0], 4],
  ['with a seam', UVS.slice(0, 5), [2, 3, 0, 4, 1, 2], 5],
  ['with a value that is not used', UVS, [2, 3, 0, 5, 1, 2], 5],
  ['that points share', UVS.slice(0, 2), [0, 1, 0, 0, 1, 0], 4],
  ['that points share across a seam', UVS.slice(0, 2), [0, 0, 0, 1, 1, 1], 6],
  ['that repeat a value at a point', [...UVS.slice(0, 4), UVS[0]], [2, 3, 0, 4, 1, 2], 4],
]) {
  test(`UVs ${what}`, async () => {
    const model = await convertStage(mesh('m', POINTS, FACES, normals() + uvs(values, indices)));
    assertClose(atCorners(model, 'POSITION'), CORNERS.map((i) => POINTS[i]));
    assertClose(atCorners(model, 'NORMAL'), CORNERS.map((i) => unit(NORMALS[i])));
    assertClose(atCorners(model, 'TEXCOORD_0'),
      (indices ?? CORNERS).map((i) => flipped(values[i])));
    assert.equal(readAttribute(model, 'POSITION').length, vertexCount);
    assert.doesNotMatch(model.stderr, /warning/);
  });
}

const perCorner = (type, name, values) =>
  primvar(type, name, values).replace('"vertex"', '"faceVarying"');

test('a point is split once for each pair of a normal and a UV at its corners', async () => {
  const pairs = [[0, 0], [1, 0], [0, 1], [1, 1], [2, 1], [1, 0], [0, 1], [1, 1], [0, 0], [2, 1]];
  const ours = pairs.flatMap((pair) => [pair, [0, 0], [3, 2]]);
  const model = await convertStage(mesh('m', POINTS, pairs.map(() => [0, 1, 2]),
    perCorner('normal3f', 'normals', ours.map(([i]) => NORMALS[i === 2 ? 3 : i]))
    + perCorner('texCoord2f', 'st', ours.map(([, i]) => UVS[i]))));
  assertClose(atCorners(model, 'POSITION'), pairs.flatMap(() => POINTS.slice(0, 3)));
  assertClose(atCorners(model, 'NORMAL'), ours.map(([i]) => unit(NORMALS[i === 2 ? 3 : i])));
  assertClose(atCorners(model, 'TEXCOORD_0'), ours.map(([, i]) => flipped(UVS[i])));
  assert.equal(readAttribute(model, 'POSITION').length, 5 + 2);
});

for (const [orientation, sign] of [['rightHanded', 1], ['leftHanded', -1]]) {
  test(`concave ${orientation} faces are covered, and keep their corners' UVs`, async () => {
    const points = [[0, 0], [4, 0], [1, 1], [0, 4], [4, 4], [2, 3]].map((xy) => [...xy, 0]);
    const faces = [[1, 2, 3, 0], [2, 1, 4, 5, 3], [3, 5, 4]];
    const areas = [4, 10, 2];
    const shifted = faces.flatMap((face, k) => face.map((i) => [points[i][0] + k, points[i][1]]));
    const model = await convertStage(mesh('m', points, faces,
      `${perCorner('texCoord2f', 'st', shifted)} uniform token orientation = "${orientation}"`));
    const [places, coordinates] = ['POSITION', 'TEXCOORD_0'].map((name) => atCorners(model, name));
    const covered = [0, 0, 0];
    for (let i = 0; i < places.length; i += 3) {
      const [a, b, c] = places.slice(i, i + 3);
      const face = coordinates[i][0] - a[0];
      const area = sign * ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])) / 2;
      assert.ok(area > 0);
      assertClose(coordinates.slice(i, i + 3), [a, b, c].map(([x, y]) => flipped([x + face, y])));
      covered[face] += area;
    }
    assertClose(covered, areas);
  });
}

test('vertices keep the order of the points, less those that no face uses', async () => {
  const faces = FACES.map((face) => face.map((i) => i + 1));
  const model = await convertStage(mesh('m', [[9, 9, 9], ...POINTS], faces));
  assertClose(readAttribute(model, 'POSITION'), POINTS);
});

test('the unit and the axis apply, and then the options', async () => {
  const model = await convertStage(mesh('m', POINTS, FACES, normals()),
    { upAxis: 'Z', metersPerUnit: 0.25 }, '--scale', '2');
  const turned = ([x, y, z]) => [x, z, -y];
  assertClose(worldTriangles(model), CORNERS.map((i) => turned(POINTS[i]).map((x) => x / 2)));
  assertClose(atCorners(model, 'NORMAL'), CORNERS.map((i) => turned(unit(NORMALS[i]))));
});

test('a normal of no length becomes that of its face, and a UV that is no number 0', async () => {
  const more = normals([[0, 0, 0], [0, 0, 1], [0, 0, 1]]) + uvs([['nan', 0], [1, 0], [1, 1]]);
  const model = await convertStage(mesh('m', POINTS.slice(0, 3), [[0, 1, 2]], more));
  assertClose(atCorners(model, 'NORMAL')[0], [0, 0, 1]);
  assertClose(atCorners(model, 'TEXCOORD_0')[0], [0, 1]);
});

test('faces that average three corners are not taken for triangles', async () => {
  const model = await convertStage(mesh('m', POINTS, [[0, 1, 2, 3], [0, 1]]));
  assert.match(model.stderr, /under three corners/);
  assert.equal(atCorners(model, 'POSITION').length, 6);
});

test('an index or a point that is impossible is refused', () => {
  for (const [points, face, cause] of [
    [POINTS, [0, 1, 4], /has 4, but there are 4 points/],
    [POINTS, [0, 1, -1], /has -1, but there are 4 points/],
    [[...POINTS, ['inf', 0, 0]], [0, 1, 4], /point 4 is not finite/],
  ]) {
    const folder = new Folder({ 'in.usda': stage(mesh('m', points, [face])) });
    assert.match(folder.run(['convert', 'in.usda', 'out.glb'], { status: 1 }).stderr, cause);
  }
});
