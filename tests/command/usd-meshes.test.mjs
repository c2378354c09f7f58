import assert from 'node:assert/strict';
import { test } from 'node:test';
import { drawn, leftEdges, pose } from './support/alembic.mjs';
import { faceNormal } from './support/geometry.mjs';
import { atCorners, refusal } from './support/plain.mjs';
import { assertClose } from './support/run.mjs';
import { CORNERS, convertStage, list, mesh, ops, stage, triangle } from './support/usd.mjs';

const SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]];
const HALVES = [[0, 1, 2], [0, 2, 3]];

function primvar(type, name, interpolation, values, indices) {
  const indexed = indices ? `int[] primvars:${name}:indices = ${list(indices)}\n` : '';
  return `${type}[] primvars:${name} = ${list(values)} (interpolation = "${interpolation}")
    ${indexed}`;
}

/** A UV set whose u tells which value a corner has. */
const numbered = (name, interpolation, count, indices) => primvar('texCoord2f', name, interpolation,
  Array.from({ length: count }, (_, i) => [i, 0.25]), indices);
const numbers = (model, set) => atCorners(model, `TEXCOORD_${set}`).map(([u]) => u);

test('primvars may have any interpolation, with or without indices', async () => {
  const forms = [
    ['faceVarying', 6, undefined, [0, 1, 2, 3, 4, 5]],
    ['faceVarying', 3, [2, 2, 1, 0, 0, 1], [2, 2, 1, 0, 0, 1]],
    ['vertex', 4, undefined, [0, 1, 2, 0, 2, 3]],
    ['varying', 2, [1, 0, 0, 1], [1, 0, 0, 1, 0, 1]],
    ['uniform', 2, undefined, [0, 0, 0, 1, 1, 1]],
    ['uniform', 3, [2, 0], [2, 2, 2, 0, 0, 0]],
    ['constant', 2, [1], [1, 1, 1, 1, 1, 1]],
  ];
  const sets = forms.map(([scope, count, indices], i) => numbered(`uv${i}`, scope, count, indices));
  const model = await convertStage(mesh('M', SQUARE, HALVES, sets.join('')));
  assert.deepEqual(forms.map((_, set) => numbers(model, set)), forms.map((form) => form[3]));
  assert.equal(atCorners(model, 'TEXCOORD_0')[0][1], 0.75);
});

test('st is the first UV set, and other primvars are a warning', async () => {
  const model = await convertStage(triangle('M', numbered('lightmap', 'vertex', 3)
    + primvar('texCoord3f', 'st', 'vertex', [[7, 0, 1], [8, 0, 1], [9, 0, 1]])
    + primvar('float', 'heat', 'vertex', [1, 2, 3]) + numbered('short', 'vertex', 2)));
  assert.deepEqual([numbers(model, 0), numbers(model, 1)], [[7, 8, 9], [0, 1, 2]]);
  assert.match(model.stderr, /the primvar "heat" was left out/);
  assert.match(model.stderr, /"short" has 2 values and needs 3/);
});

test('left-handed faces are reversed, and holes still take up values', async () => {
  const model = await convertStage(mesh('M', SQUARE, HALVES, `
    uniform token orientation = "leftHanded"
    int[] holeIndices = [0]
    ${numbered('a', 'faceVarying', 6)} ${numbered('b', 'uniform', 4, [2, 3])}`));
  assertClose(drawn(model), [[SQUARE[0], SQUARE[3], SQUARE[2]]]);
  assert.deepEqual([numbers(model, 0), numbers(model, 1)], [[3, 5, 4], [3, 3, 3]]);
});

test('primvars:normals beats normals', async () => {
  const model = await convertStage(triangle('M', `
    normal3f[] normals = ${list(CORNERS.map(() => [1, 0, 0]))}
    ${primvar('normal3f', 'normals', 'constant', [[0, 0.6, 0.8]])}`));
  assertClose(atCorners(model, 'NORMAL'), CORNERS.map(() => [0, 0.6, 0.8]));
});

test('a subdivision surface is smooth but for its creases, whatever normals it has', async () => {
  const roof = (more) => convertStage(mesh('M', [...CORNERS, [0, 0, 1]], [[0, 1, 2], [1, 0, 3]],
    `${primvar('normal3f', 'normals', 'constant', [[1, 0, 0]])} ${more}`, 'catmullClark'));
  const smooth = await roof('');
  assertClose(atCorners(smooth, 'NORMAL')[0], [0, Math.SQRT1_2, Math.SQRT1_2]);
  assert.match(smooth.stderr, /control cage/);
  const creased = await roof(
    'int[] creaseIndices = [0, 1]\nint[] creaseLengths = [2]\nfloat[] creaseSharpnesses = [10]');
  assertClose(atCorners(creased, 'NORMAL'),
    drawn(creased).map((face) => face.map(() => faceNormal(face))));
});

test('only subsets of the materialBind family split a mesh', async () => {
  const subset = (name, family, faces) => `def GeomSubset "${name}" {
    uniform token familyName = "${family}"\nint[] indices = ${list(faces)}\n}\n`;
  const model = await convertStage(mesh('M', SQUARE, [...HALVES, [0, 1, 3]],
    subset('A', 'materialBind', [1]) + subset('B', 'parts', [0])));
  assert.deepEqual([0, 1].map((part) => atCorners(model, 'POSITION', part).length), [6, 3]);
  assertClose(atCorners(model, 'POSITION', 1), HALVES[1].map((i) => SQUARE[i]));
});

test('references and copies share a mesh, unless they change it', async () => {
  const placed = (name, more) => `def "${name}" (references = </A>) { ${more} }\n`;
  const { json } = await convertStage(triangle('A') + triangle('Copy')
    + placed('Moved', ops(['double', 'translateX', 5]))
    + placed('Turned', 'uniform token orientation = "leftHanded"\n')
    + placed('Mapped', numbered('st', 'vertex', 3)));
  assert.deepEqual(json.nodes.map((node) => node.mesh), [0, 0, 0, 1, 2]);
});

test('topology that changes gives a mesh for each interval', async () => {
  const far = SQUARE.map(([x, y]) => [x + 5, y, 0]);
  const model = await convertStage(`def Mesh "Fluid" {
    point3f[] points.timeSamples = { 0: ${list(CORNERS)}, 1: [], 2: ${list(far)} }
    int[] faceVertexCounts.timeSamples = { 0: [3], 1: [], 2: [3, 3] }
    int[] faceVertexIndices.timeSamples = { 0: [0, 1, 2], 1: [], 2: ${list(HALVES.flat())} }
  }`);
  for (const [time, edges] of [[0.9, [0]], [1.5, []], [2, [5, 5]]]) {
    assertClose(leftEdges(await pose(model.folder, 'out.glb', time)), edges);
  }
});

test('points keep their colours', async () => {
  const model = await convertStage(`def Points "P" {
    point3f[] points = ${list(CORNERS)}
    ${primvar('color3f', 'displayColor', 'vertex', CORNERS)}
  }`);
  assert.equal(model.json.meshes[0].primitives[0].mode, 0);
  assertClose(atCorners(model, 'COLOR_0').map((color) => color.slice(0, 3)), CORNERS);
});

for (const [form, count, first, middle, last] of [
  [{ type: 'linear' }, 3, [0, 0], [1, 0], [0, 1]],
  [{ type: 'linear', wrap: 'periodic' }, 4, [0, 0], [1, 1], [0, 0]],
  [{ basis: 'bezier' }, 4, [0, 0], [0.75, 0.5], [0, 1]],
  [{ basis: 'bspline' }, 4, [5 / 6, 1 / 6], [23 / 24, 0.5], [5 / 6, 5 / 6]],
  [{ basis: 'bspline', wrap: 'pinned' }, 12, [0, 0], [23 / 24, 0.5], [0, 1]],
  [{ basis: 'catmullRom' }, 4, [1, 0], [1.125, 0.5], [1, 1]],
]) {
  test(`a ${Object.values(form).join(', ')} curve becomes lines`, async () => {
    const tokens = Object.entries(form)
      .map(([name, value]) => `uniform token ${name} = "${value}"\n`);
    const model = await convertStage(`def BasisCurves "C" {
      point3f[] points = ${list(SQUARE)}\nint[] curveVertexCounts = [4]\n${tokens.join('')} }`);
    const ends = atCorners(model, 'POSITION').map(([x, y]) => [x, y]);
    assert.equal(ends.length, 2 * count);
    assertClose([ends[0], ends[2 * Math.floor(count / 2)], ends.at(-1)], [first, middle, last]);
  });
}

for (const [body, message] of [
  [mesh('M', CORNERS, [[0, 1, 3]]), /\/M: faceVertexIndices has 3, but there are 3 points/],
  [mesh('M', CORNERS, [[0, 1, -1]]), /\/M: faceVertexIndices has -1/],
  [triangle('M').replace('[3]', '[4]'), /\/M: faceVertexCounts does not add up to the 3/],
  [mesh('M', [[0, 0, 0], ['inf', 0, 0], [0, 1, 0]], [[0, 1, 2]]), /\/M: point 1 is not finite/],
]) {
  test(`a damaged mesh is refused: ${message.source}`, () => {
    assert.match(refusal('in.usda', stage(body)), message);
  });
}

test('a large mesh keeps the value of each corner, shared at its point or not', async () => {
  const rim = Array.from({ length: 401 }, (_, i) => [i, 1, 0]);
  const fan = rim.slice(1).map((_, i) => [0, i + 1, i + 2]);
  const values = fan.flatMap((face, i) => face.map((point) => point + (i % 3 === 0 ? 500 : 0)));
  const model = await convertStage(mesh('M', [[0, 0, 0], ...rim], fan, `int[] holeIndices = [0]
    ${primvar('texCoord2f', 'st', 'faceVarying', values.map((u) => [u, 0]))}`));
  assert.deepEqual(numbers(model, 0), values.slice(3));
});
