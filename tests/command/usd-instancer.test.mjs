import assert from 'node:assert/strict';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import {
  Z_UP_AND_DOUBLED, assertTriangles, convertClip, moved, op, refusal, trianglesAt,
} from './support/usd-motion.mjs';
import { CORNERS, list, triangle } from './support/usd.mjs';

const INSTANCING = 'EXT_mesh_gpu_instancing';

const alongX = (...xs) => xs.map((x) => moved(CORNERS, [x, 0, 0]));

const row = (...xs) => `
  int[] protoIndices = [${xs.map(() => 0)}]
  point3f[] positions = ${list(xs.map((x) => [x, 0, 0]))}\n`;

const instancer = (name, body, prototype = triangle('P'), metadata = '') =>
  `def PointInstancer "${name}" (${metadata}) {\n rel prototypes = <P>\n ${body}\n ${prototype}}\n`;

/** How many GPU instances each node with a mesh has, or 0. */
const batches = ({ json }) => json.nodes.filter((node) => 'mesh' in node).map((node) =>
  json.accessors[node.extensions?.[INSTANCING]?.attributes.TRANSLATION]?.count ?? 0);

async function stored({ folder }) {
  folder.run(['pose', 'out.glb', 'posed.obj']);
  folder.run(['convert', 'posed.obj', 'posed.glb']);
  return worldTriangles(await folder.load('posed.glb'));
}

test('still instances are GPU instances, less those whose ids are hidden', async () => {
  const model = await convertClip(instancer('Field', `${row(0, 2, 4, 6)}
    int64[] ids = [3, 2, 1, 0]
    int64[] invisibleIds = [3]`, triangle('P', op('translate', '(0, 5, 0)')), 'inactiveIds = [1]'));
  assert.deepEqual(batches(model), [2]);
  const { attributes } = model.json.nodes.find((node) => 'mesh' in node).extensions[INSTANCING];
  assert.deepEqual(Object.keys(attributes), ['TRANSLATION']);
  assertTriangles(await stored(model), alongX(2, 6).map((corners) => moved(corners, [0, 5, 0])));
});

test('orientations and scales take the up axis and the unit', async () => {
  const model = await convertClip(instancer('Field', `${row(-1, 1)}
    quath[] orientations = [(1, 0, 0, 0), (0, 0, 0, 1)]
    float3[] scales = [(1, 2, 3), (1, 1, 1)]`), Z_UP_AND_DOUBLED);
  const { attributes } = model.json.nodes.find((node) => 'mesh' in node).extensions[INSTANCING];
  assertClose(readAccessor(model, attributes.SCALE), [[1, 3, 2], [1, 1, 1]]);
  assertTriangles(await stored(model),
    [[[-2, 0, 0], [0, 0, 0], [-2, 0, -4]], [[2, 0, 0], [0, 0, 0], [2, 0, 2]]]);
});

test('a turned prototype under uneven scales is baked, and stays instanced', async () => {
  const model = await convertClip(instancer('Field',
    `${row(0, 9)} float3[] scales = [(2, 1, 1), (1, 1, 1)]`, triangle('P', op('rotateZ', 45))));
  assert.deepEqual([batches(model), model.json.meshes.length], [[2], 1]);
  const h = Math.SQRT1_2;
  assertTriangles(await stored(model),
    [[[0, 0, 0], [2 * h, h, 0], [-2 * h, h, 0]], [[9, 0, 0], [9 + h, h, 0], [9 - h, h, 0]]]);
});

test('mirrored instances have a node of their own, which takes the mirror', async () => {
  const model = await convertClip(instancer('Field', `${row(0, 2, 4, 6)}
    float3[] scales = [(1, 1, 1), (1, 1, -1), (1, 1, 1), (1, 1, -1)]`));
  assert.deepEqual(batches(model), [2, 2]);
  assertTriangles(await stored(model),
    [...alongX(0, 4), ...alongX(2, 6).map((corners) => corners.toReversed())]);
});

test('nested instancers multiply into one batch', async () => {
  const model = await convertClip(instancer('Outer', row(0, 10, 20), instancer('P', row(0, 2))));
  assert.deepEqual(batches(model), [6]);
  assertTriangles(await stored(model), alongX(0, 2, 10, 12, 20, 22));
});

test('a prototype with no instance leaves nothing in the file', async () => {
  const spare = triangle('Q', 'color3f[] primvars:displayColor = [(1, 0, 0)]');
  const model = await convertClip(
    instancer('Field', row(0, 2), triangle('P') + spare).replace('<P>', '[<P>, <Q>]'));
  assert.deepEqual(model.json.meshes.map(({ name }) => name), ['P']);
});

test('only the instances that move become nodes', async () => {
  const model = await convertClip(instancer('Field', `
    int[] protoIndices = [0, 0, 0]
    point3f[] positions.timeSamples = {
      0: [(0, 0, 0), (2, 0, 0), (4, 0, 0)], 4: [(0, 0, 0), (2, 0, 0), (12, 0, 0)] }`));
  assert.deepEqual([batches(model), model.json.meshes.length], [[2, 0], 1]);
  assert.equal(model.json.animations[0].channels.length, 1);
  model.folder.run(['pose', 'out.glb', 'posed.glb', '--clip', '0', '--time', '1']);
  const { json } = await model.folder.load('posed.glb');
  assertClose(json.nodes.find(({ name }) => name === 'P_2').translation, [6, 0, 0]);
});

test('instances come and go at their samples, and are followed by id', async () => {
  const model = await convertClip(instancer('Sparks', `
    int[] protoIndices.timeSamples = { 0: [0], 1: [0, 0], 3: [0] }
    int64[] ids.timeSamples = { 0: [7], 1: [8, 7], 3: [8] }
    int64[] invisibleIds.timeSamples = { 0: [], 2: [8], 3: [] }
    point3f[] positions.timeSamples = {
      0: [(0, 0, 0)], 1: [(10, 0, 0), (2, 0, 0)], 3: [(20, 0, 0)] }`));
  assert.deepEqual(batches(model), [0, 0]);
  for (const [time, xs] of [[0, [0]], [0.9, [0]], [1, [2, 10]], [2.5, [2]], [3, [20]]]) {
    assertTriangles(await trianglesAt(model, time), alongX(...xs));
  }
});

test('a prototype that moves, or is a light, is placed as nodes', async () => {
  const model = await convertClip(instancer('Field', row(0, 10), `def Xform "P" {
    double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 4: (4, 0, 0) }
    uniform token[] xformOpOrder = ["xformOp:translate"]
    ${triangle('Shade')} def SphereLight "Bulb" {}\n}`));
  assert.equal(model.json.nodes.filter((node) => node.extensions?.KHR_lights_punctual).length, 2);
  assertTriangles(await trianglesAt(model, 3), alongX(3, 13));
});

for (const [fault, body, message, count] of [
  ['too few scales', `${row(0, 2)} float3[] scales = [(1, 1, 1)]`, /and 1 scales/, 0],
  ['an index out of range', row(0, 2).replace('[0,0]', '[0,-1]'), /has no prototype/, 1],
]) {
  test(`instances with ${fault} are left out, with a warning`, async () => {
    const model = await convertClip(instancer('Field', body) + triangle('Ground'));
    assert.match(model.stderr, message);
    assert.equal(batches(model).length, count + 1);
  });
}

test('a primvar that varies by instance is a warning', async () => {
  const model = await convertClip(instancer('Field', `${row(0, 2)}
    color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0)] (interpolation = "vertex")`));
  assert.match(model.stderr, /\/Field: primvars:displayColor varies by instance/);
});

test('instancers that loop, multiply or nest too deep are refused', () => {
  const chain = (length, places, last) => Array.from({ length }, (_, i) =>
    instancer(`I${i}`, places, '').replace('<P>', i + 1 < length ? `</I${i + 1}>` : last))
    .join('') + triangle('Leaf');
  assert.match(refusal(chain(2, row(0), '</I0>')), /in\.usda.*\/I0 is part of its own prototypes/);
  assert.match(refusal(chain(40, row(0, 1, 2), '</Leaf>')), /\/I0: the stage expands past/);
  assert.match(refusal(chain(300, row(0), '</Leaf>')), /nest deeper than the limit of 256/);
});
