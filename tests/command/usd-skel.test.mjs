import assert from 'node:assert/strict';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import {
  Z_UP_AND_DOUBLED, assertTriangles, convertClip, moved, op, refusal, trianglesAt,
} from './support/usd-motion.mjs';
import { CORNERS, list, triangle } from './support/usd.mjs';

const at = (x, y, z, sx = 1) =>
  `((${sx}, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (${x}, ${y}, ${z}, 1))`;

/** The knee is 1 above the hip, and makes a quarter turn about Z in 2 seconds. */
const BEND = `
  uniform token[] joints = ["hip/knee"]
  float3[] translations = [(0, 1, 0)]
  quatf[] rotations.timeSamples = { 0: [(1, 0, 0, 0)], 2: [(0.70710678, 0, 0, 0.70710678)] }
  half3[] scales = [(1, 1, 1)]`;

const LEG = `
  uniform token[] joints = ["hip", "hip/knee"]
  uniform matrix4d[] bindTransforms = [${at(0, 0, 0)}, ${at(0, 1, 0)}]
  uniform matrix4d[] restTransforms = [${at(0, 0, 0)}, ${at(0, 1, 0)}]`;

const influences = (joints, weights, interpolation = 'vertex', size = 1) => {
  const form = `(interpolation = "${interpolation}"; elementSize = ${size})`;
  return `int[] primvars:skel:jointIndices = [${joints}] ${form}
    float[] primvars:skel:jointWeights = [${weights}] ${form}\n`;
};

const ON_KNEE = influences(1, 1, 'constant');
const BENT = [[1, 1, 0], [1, 2, 0], [0, 1, 0]];

const figure = (meshes, { skeleton = LEG, animation = BEND, type = 'SkelRoot' } = {}) => `
  def ${type} "Figure" {
    rel skel:skeleton = <Bones>
    rel skel:animationSource = <Motion>
    def Skeleton "Bones" {${skeleton}\n}
    def SkelAnimation "Motion" {${animation}\n}
    ${meshes}
  }`;

test('weights blend joints that the mesh lists in its own order', async () => {
  const model = await convertClip(figure(triangle('Skin', `
    uniform token[] skel:joints = ["hip/knee", "hip"]
    ${influences([1, 0, 0, 1, 0, 1], [1, 0, 0.5, 0.5, 1, 0], 'vertex', 2)}`)));
  assertTriangles(worldTriangles(model), [CORNERS]);
  assertTriangles(await trianglesAt(model, 2), [[[0, 0, 0], [1, 1, 0], [0, 1, 0]]]);
  const names = model.json.skins[0].joints.map((joint) => model.json.nodes[joint].name);
  assert.deepEqual(names, ['hip', 'knee']);
  assert.doesNotMatch(model.stderr, /warning/);
});

test('meshes follow their geomBindTransform and the skeleton, and share one skin', async () => {
  const model = await convertClip(figure(
    triangle('A', ON_KNEE + op('translate', '(7, 7, 7)')) +
    triangle('B', `${ON_KNEE} matrix4d primvars:skel:geomBindTransform = ${at(0, 0, 3)}`),
    { skeleton: LEG + op('translate', '(10, 0, 0)') }));
  assert.equal(model.json.skins.length, 1);
  assertTriangles(await trianglesAt(model, 2), [moved(BENT, [10, 0, 0]), moved(BENT, [10, 0, 3])]);
});

test('joints, their scales and their keys take the up axis and the unit', async () => {
  const animation = BEND.replace('(1, 1, 1)', '(1, 3, 1)');
  const model = await convertClip(figure(triangle('Skin', ON_KNEE), { animation }),
    Z_UP_AND_DOUBLED);
  assertTriangles(await trianglesAt(model, 2), [[[6, 0, -2], [6, 0, -4], [0, 0, -2]]]);
});

test('a skinned face keeps its front under a mirror', async () => {
  const mirror = op('scale', '(-1, 1, 1)');
  const bind = `matrix4d primvars:skel:geomBindTransform = ${at(0, 0, 0, -1)}`;
  const mirrored = [[0, 0, 0], [0, 1, 0], [-1, 0, 0]];
  for (const body of [
    figure(triangle('Skin', ON_KNEE + mirror + bind)),
    figure(triangle('Skin', ON_KNEE), { skeleton: LEG + mirror }),
  ]) {
    const model = await convertClip(body);
    assertTriangles(worldTriangles(model), [mirrored]);
    assertTriangles(await trianglesAt(model, 0), [mirrored]);
  }
});

test('an invisible skeleton with a gap and joints out of order moves its mesh', async () => {
  const skeleton = `
    token visibility = "invisible"
    uniform token[] joints = ["hip/gap/knee", "hip"]
    uniform token[] jointNames = ["Left knee", "Hip"]
    uniform matrix4d[] bindTransforms = [${at(0, 1, 0)}, ${at(0, 0, 0)}]
    uniform matrix4d[] restTransforms = [${at(0, 1, 0)}, ${at(0, 0, 5)}]`;
  const model = await convertClip(figure(triangle('Skin', influences(0, 1, 'constant')),
    { skeleton, animation: BEND.replace('hip/knee', 'hip/gap/knee') }));
  assertTriangles(await trianglesAt(model, 2), [moved(BENT, [0, 0, 5])]);
  assert.equal(model.json.nodes[model.json.skins[0].joints[0]].name, 'Left knee');
});

test('a dual-quaternion skin keeps a half-weighted point on its circle', async () => {
  const model = await convertClip(figure(triangle('Skin', `
    uniform token primvars:skel:skinningMethod = "dualQuaternion"
    ${influences([0, 1], [0.5, 0.5], 'constant', 2)}`)));
  const h = Math.SQRT1_2;
  assertTriangles(await trianglesAt(model, 2, 'in.usda'),
    [[[h, 1 - h, 0], [2 * h, 1, 0], [0, 1, 0]]]);
  assert.match(model.stderr, /dual.quaternion/);
});

test('instances of a character share its mesh, and play their own animations', async () => {
  const copy = (name, more) =>
    `def "${name}" (instanceable = true; references = </Kit/Figure>) {${more}}\n`;
  const bound = figure(triangle('Skin', ON_KNEE));
  const model = await convertClip(`class "Kit" {${bound}}
    def SkelAnimation "Idle" {}
    ${copy('A', '')}
    ${copy('B', `${op('translate', '(0, 0, 4)')} rel skel:animationSource = </Idle>\n`)}`);
  assert.deepEqual([model.json.meshes.length, model.json.skins.length], [1, 2]);
  assertTriangles(await trianglesAt(model, 2), [BENT, moved(CORNERS, [0, 0, 4])]);
});

for (const [fault, body, message] of [
  ['no SkelRoot', figure(triangle('Skin', ON_KNEE), { type: 'Xform' }), /not below a SkelRoot/],
  ['too few weights', figure(triangle('Skin', influences([1, 1, 1], [1]))), /do not match/],
  ['a joint out of range', figure(triangle('Skin', influences(9, 1, 'constant'))), /lacks/],
  ['no weight', figure(triangle('Skin', influences(1, 0, 'constant'))), /do not sum to 1/],
  ['no scales', figure(triangle('Skin', ON_KNEE), { animation: BEND.replace(/half3.*/, '') }),
    /Motion lacks a translation, a rotation or a scale/],
]) {
  test(`with ${fault}, the mesh stays as it is, with a warning`, async () => {
    const model = await convertClip(`${body}
      def Xform "Clock" { double xformOp:rotateX.timeSamples = { 0: 0, 4: 1 }
        uniform token[] xformOpOrder = ["xformOp:rotateX"] }`);
    assert.match(model.stderr, message);
    assertTriangles(await trianglesAt(model, 2), [CORNERS]);
  });
}

test('either of the rest and bind poses stands in for the other', async () => {
  for (const name of ['restTransforms', 'bindTransforms']) {
    const skeleton = LEG.replace(new RegExp(`uniform matrix4d.. ${name}.*`), '');
    const model = await convertClip(figure(triangle('Skin', ON_KNEE), { skeleton }));
    assert.match(model.stderr, new RegExp(`0 ${name}`));
    assertTriangles(await trianglesAt(model, 2), [BENT]);
  }
});

test('a joint that is not finite is refused, with its place', () => {
  const animation = BEND.replace('(0, 1, 0)', '(0, inf, 0)');
  assert.match(refusal(figure(triangle('Skin', ON_KNEE), { animation })),
    /in\.usda.*\/Figure\/Motion: a number in its translations is not finite/);
});

const shapes = (tip = '') => `
  uniform token[] skel:blendShapes = ["tip", "all"]
  rel skel:blendShapeTargets = [<Tip>, <All>]
  def BlendShape "Tip" {
    uniform vector3f[] offsets = [(0, 0, 1)]
    uniform int[] pointIndices = [2]
    ${tip}
  }
  def BlendShape "All" { uniform vector3f[] offsets = [(2, 0, 0), (2, 0, 0), (2, 0, 0)] }`;

const weights = (samples) => `
  uniform token[] blendShapes = ["all", "other", "tip"]
  float[] blendShapeWeights.timeSamples = { ${samples} }`;

const tipAt = (x, y, z) => [[0, 0, 0], [1, 0, 0], [x, y, z]];

test('blend shapes are matched by name, may be sparse, and come before the skin', async () => {
  const model = await convertClip(figure(triangle('Skin', ON_KNEE + shapes()),
    { animation: BEND + weights('0: [0.5, 1, 0], 2: [0, 1, 1]') }));
  assert.deepEqual(model.json.meshes[0].extras.targetNames, ['Tip', 'All']);
  assertTriangles(worldTriangles(model), [moved(CORNERS, [1, 0, 0])]);
  assertTriangles(await trianglesAt(model, 2), [[[1, 1, 0], [1, 2, 0], [0, 1, 1]]]);
});

test('a weight passes through its in-betweens between two samples', async () => {
  const tip = `uniform vector3f[] inbetweens:half = [(0, 2, 0)] (weight = 0.5)
    uniform vector3f[] inbetweens:back = [(3, 0, 0)] (weight = -0.5)`;
  const model = await convertClip(figure(triangle('Face', shapes(tip)),
    { animation: weights('0: [0, 0, -0.5], 4: [0, 0, 1.5]') }));
  assert.deepEqual(model.json.meshes[0].extras.targetNames, ['Tip_-50', 'Tip_50', 'Tip', 'All']);
  for (const [time, place] of [
    [0, [3, 1, 0]], [1, [0, 1, 0]], [2, [0, 3, 0]], [2.5, [0, 2, 0.5]], [4, [0, -1, 2]],
  ]) {
    assertTriangles(await trianglesAt(model, time), [tipAt(...place)]);
  }
});

const FACING =
  'normal3f[] normals = [(0, 0, 1), (0, 0, 1), (0, 0, 1)] (interpolation = "vertex")\n';

function targetNormals(model, target) {
  const [{ targets }] = model.json.meshes[0].primitives;
  return readAccessor(model, targets[target].NORMAL);
}

test('normals take their offsets, and without any they turn with the shape', async () => {
  const stated = await convertClip(
    triangle('Face', FACING + shapes('uniform vector3f[] normalOffsets = [(1, 0, -1)]')));
  assertClose(targetNormals(stated, 0), [[0, 0, 0], [0, 0, 0], [1, 0, -1]]);
  const derived = await convertClip(triangle('Face', FACING + shapes()));
  assertClose(targetNormals(derived, 0), Array(3).fill([0, -Math.SQRT1_2, Math.SQRT1_2 - 1]));
});

const sampled = (samples, more = '') => triangle('Jelly', `
  point3f[] points.timeSamples = {
    ${Object.entries(samples).map(([time, points]) => `${time}: ${list(points)}`).join(', ')} }
  ${more}`);

test('sampled points become one target for each sample that differs', async () => {
  const raised = tipAt(0, 1, 2);
  const model = await convertClip(
    sampled({ 0: CORNERS, 1: raised, 2: raised, 6: tipAt(0, 5, 2) }));
  assert.equal(model.json.meshes[0].primitives[0].targets.length, 2);
  for (const [time, place] of [[0.5, [0, 1, 1]], [1.5, [0, 1, 2]], [4, [0, 3, 2]]]) {
    assertTriangles(await trianglesAt(model, time), [tipAt(...place)]);
  }
});

test('sampled normals are morphed too, in the scene\'s axes', async () => {
  const model = await convertClip(sampled({ 0: CORNERS, 1: tipAt(0, 0, 1) }, `
    normal3f[] normals (interpolation = "uniform")
    normal3f[] normals.timeSamples = { 0: [(0, 0, 1)], 1: [(0, -1, 0)] }`),
  Z_UP_AND_DOUBLED);
  assertClose(targetNormals(model, 0), Array(3).fill([0, -1, 1]));
  assertTriangles(await trianglesAt(model, 1), [[[0, 0, 0], [2, 0, 0], [0, 2, 0]]]);
});

test('sampled points, blend shapes and a skin add up', async () => {
  const model = await convertClip(figure(
    sampled({ 0: CORNERS, 4: moved(CORNERS, [0, 0, 8]) }, ON_KNEE + shapes()),
    { animation: BEND + weights('0: [0, 0, 0], 2: [0, 0, 1]') }));
  assertTriangles(await trianglesAt(model, 2), [[[1, 1, 4], [1, 2, 4], [0, 1, 5]]]);
});

test('instances of a character that play one animation share its keys', async () => {
  const model = await convertClip(`def PointInstancer "Crowd" {
    rel prototypes = <Figure>
    int[] protoIndices = [0, 0, 0]
    point3f[] positions = [(0, 0, 0), (0, 0, 3), (0, 0, 6)]
    ${figure(triangle('Skin', ON_KNEE + shapes()),
    { animation: BEND + weights('0: [0, 0, 0], 2: [1, 0, 0]') })}\n}`);
  const [{ channels, samplers }] = model.json.animations;
  const outputs = new Set(samplers.map(({ output }) => output));
  assert.deepEqual([channels.length, model.json.skins.length], [6, 3]);
  assert.ok(outputs.size <= 3, 'two curves, and one that is held to the end of the clip');
  assertTriangles(await trianglesAt(model, 2), [0, 3, 6].map((z) => moved(BENT, [0, 2, z])));
});
