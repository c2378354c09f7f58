// `rig` with no skeleton: new weights for a file's own skins.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAccessor, readAttribute } from './support/reader.mjs';
import {
  BINDS, NAMES, addJoints, addSkinOf, addSkinnedMesh, assertFollowsChain, bar, rig, skinnedBar,
  tube, weightsOf,
} from './support/rigs.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addMorph, repeat, translation } from './support/samples.mjs';

const QUARTER_TURN = [0, 0, Math.SQRT1_2, Math.SQRT1_2];
const plain = weightsOf(await rig(skinnedBar()));

function refusal(gltf, ...options) {
  const folder = new Folder({ 'in.glb': gltf });
  const { stderr } = folder.run(['rig', 'in.glb', 'out.glb', ...options], { status: 1 });
  assert.deepEqual(folder.list(), ['in.glb']);
  return stderr;
}

/** The bar as two meshes that meet at a height of 1, the upper in a frame of its own. */
function twoSkins(lowerJoints, upperBinds = [0, 1, 2].map((i) => translation(-5, -i, 0))) {
  const gltf = skinnedBar();
  const upper = tube(1, 3);
  upper.points = upper.points.map(([x, y, z]) => [x + 5, y, z]);
  gltf.json.meshes = [];
  gltf.json.skins = [];
  addSkinnedMesh(gltf, tube(0, 1));
  addSkinOf(gltf, lowerJoints.map((i) => i + 1), lowerJoints.map((i) => BINDS[i]));
  const skin = addSkinOf(gltf, [3, 2, 1], upperBinds.toReversed());
  gltf.addRoot({ mesh: addSkinnedMesh(gltf, upper), skin });
  return gltf;
}

test('only joints and weights change', async () => {
  const gltf = addMorph(skinnedBar(), 'swell', [0.1, 0, 0]);
  gltf.clip({ name: 'kick', node: 2, values: [0, 1, 0, 1, 1, 0] });
  gltf.json.nodes[2].extras = { side: 'left' };
  const result = await rig(gltf);
  assert.deepEqual(result.json.nodes, gltf.json.nodes);
  assert.deepEqual(result.json.skins[0].joints, [1, 2, 3]);
  const arrays = (model) => {
    const { meshes: [{ primitives: [part] }], skins: [skin], animations: [clip] } = model.json;
    return [part.attributes.POSITION, part.indices, part.targets[0].POSITION,
      skin.inverseBindMatrices, clip.samplers[0].output].map((at) => readAccessor(model, at));
  };
  assert.deepEqual(arrays(result), arrays(gltf));
  assertFollowsChain(weightsOf(result));
  assert.deepEqual(result.codes, []);
  assert.equal(result.stdout, 'rig: 104 vertices on 3 bones, by sharp-heat\n');
});

test('the old weights do not count', async () => {
  assert.deepEqual(weightsOf(await rig(skinnedBar({ jointOf: ([x]) => (x > 0 ? 2 : 1) }))), plain);
});

test('the stored pose does not count', async () => {
  const gltf = skinnedBar({ root: { rotation: QUARTER_TURN, translation: [7, 0, 0] } });
  gltf.json.nodes[2].rotation = QUARTER_TURN;
  assertClose(weightsOf(await rig(gltf)), plain, 1e-4);
});

for (const method of ['sharp-heat', 'heat', 'envelope']) {
  test(`${method} gives the same weights at any size`, async () => {
    const at = (size) => rig(skinnedBar({ size }), null, '--weights', method).then(weightsOf);
    const usual = await at(1);
    assertFollowsChain(usual);
    assertClose(await at(1000), usual, 1e-4);
    assertClose(await at(0.001), usual, 1e-4);
  });
}

test('a mirror leaves the weights alone', async () => {
  for (const alsoMesh of [false, true]) {
    const gltf = skinnedBar({ root: { scale: [-1, 1, 1] } });
    gltf.json.nodes[0].scale = [alsoMesh ? -1 : 1, 1, 1];
    assertClose(weightsOf(await rig(gltf)), plain, 1e-4);
  }
});

test('skins that share joints are solved as one surface', async () => {
  const result = await rig(twoSkins([0, 1, 2]));
  assertClose([...weightsOf(result, 0), ...weightsOf(result, 4).slice(8)], plain, 1e-4);
  assert.deepEqual([result.report.characters, result.report.parts], [1, 1]);
});

test('a short skin keeps its joints, and its seam stays closed', async () => {
  const result = await rig(twoSkins([0]));
  assert.deepEqual(result.json.skins.map(({ joints }) => joints), [[1], [3, 2, 1]]);
  assert.deepEqual(weightsOf(result, 0), Array(40).fill([1, 0, 0]));
  assert.deepEqual(weightsOf(result, 4).slice(0, 8), Array(8).fill([1, 0, 0]));
  assertFollowsChain(weightsOf(result, 4), tube(1, 3));
  assert.ok(result.report.restricted_vertices >= 8);
});

test('skins that were bound in different poses are solved apart', async () => {
  const result = await rig(twoSkins([0, 1, 2], [1, 1.5, 2.5].map((y) => translation(-5, -y, 0))));
  assert.equal(result.report.characters, 2);
  assert.ok(result.codes.includes('binds-differ'));
  assert.ok(weightsOf(result, 4).slice(0, 8).every(([hip]) => hip > 0.7));
});

test('two characters in one place are solved apart, and saved together', async () => {
  const gltf = skinnedBar();
  const skin = addSkinOf(gltf, addJoints(gltf), BINDS);
  const second = gltf.addRoot({ mesh: addSkinnedMesh(gltf, tube()), skin });
  const result = await rig(gltf, null, '--save-skeleton', 'saved.json');
  assert.deepEqual([weightsOf(result, 0), weightsOf(result, second)], [plain, plain]);
  const { bones } = result.folder.json('saved.json');
  assert.deepEqual(bones.map(({ name, parent }) => [name, parent]), [
    ['hip', null], ['knee', 'hip'], ['foot', 'knee'],
    ['hip_2', null], ['knee_2', 'hip_2'], ['foot_2', 'knee_2'],
  ]);
});

test('a geometry that several nodes show is done once', async () => {
  const gltf = skinnedBar();
  gltf.addRoot({ mesh: 0, skin: 0 });
  gltf.addRoot({ mesh: 0, skin: addSkinOf(gltf, addJoints(gltf), BINDS) });
  const result = await rig(gltf);
  assert.deepEqual([result.json.meshes.length, result.report.vertices], [1, 104]);
  assert.deepEqual(weightsOf(result), plain);
});

test('quantised positions stay so', async () => {
  const gltf = skinnedBar();
  const steps = tube().points.map((point) => point.map((x) => Math.round(x * 8192)));
  gltf.require('KHR_mesh_quantization');
  const bufferView = gltf.view(Int16Array.from(steps.flatMap((p) => [...p, 0])), { byteStride: 8 });
  gltf.attribute('POSITION', 'VEC3', Int16Array.from(steps.flat()), { bufferView });
  const binds = BINDS.map((m) => m.map((x, i) => (i < 12 ? x / 8192 : x)));
  gltf.json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', binds.flat());
  const result = await rig(gltf);
  assertClose(readAttribute(result, 'POSITION'), steps, 0);
  assertFollowsChain(weightsOf(result));
});

test('the saved skeleton has unique names, and parents across other nodes', async () => {
  const gltf = skinnedBar({ root: { translation: [4, 0, 0] } });
  gltf.json.nodes[1].children = [gltf.add('nodes', { name: 'between', children: [2] })];
  delete gltf.json.nodes[2].name;
  gltf.json.nodes[3].name = 'hip';
  const { folder, json } = await rig(gltf, null, '--save-skeleton', 'saved.json');
  const { bones } = folder.json('saved.json');
  assert.deepEqual(bones.map(({ name, parent }) => [name, parent]),
    [['hip', null], ['joint', 'hip'], ['hip_2', 'joint']]);
  assertClose(bones.map(({ head }) => head), [[4, 0, 0], [4, 1, 0], [4, 2, 0]]);
  assertClose(bones[0].tail, [4, 1, 0]);
  assert.deepEqual(json.nodes, gltf.json.nodes);
});

test('a root that is stored leaning does not tilt the skeleton', async () => {
  const gltf = skinnedBar({ root: { rotation: [0, 0, Math.sin(0.05), Math.cos(0.05)] } });
  gltf.json.nodes[2].rotation = QUARTER_TURN;
  const { folder } = await rig(gltf, null, '--save-skeleton', 'saved.json');
  assertClose(folder.json('saved.json').bones[2].head, [0, 2, 0]);
});

test('--max-influences is about the new weights alone', async () => {
  const gltf = skinnedBar();
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 104)));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([0.5, 0.25, 0, 0], 104));
  gltf.attribute('JOINTS_1', 'VEC4', Uint8Array.from(repeat([2, 0, 0, 0], 104)));
  gltf.attribute('WEIGHTS_1', 'VEC4', repeat([0.25, 0, 0, 0], 104));
  const result = await rig(gltf, null, '--max-influences', '1', '--strict');
  assert.ok(weightsOf(result).every((row) => row.includes(1)));
  assert.ok(!('JOINTS_1' in result.json.meshes[0].primitives[0].attributes));
});

test('skipped bones get no weight, and are reported', async () => {
  const result = await rig(skinnedBar(), null, '--skip-bones', 'k*', '--skip-bones', 'f??t');
  assert.ok(weightsOf(result).every(([hip]) => hip === 1));
  assert.deepEqual(result.report.unweighted_bones, NAMES.slice(1));
  assert.equal(result.report.skipped_bones, 2);
  assert.match(result.stdout, /bones skipped by name: 2/);
});

test('a singular bind matrix and a file with no skin are refused', () => {
  const gltf = skinnedBar();
  const binds = BINDS.with(1, BINDS[1].with(5, 0));
  gltf.json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', binds.flat());
  assert.match(refusal(gltf), /in\.glb: skin 0: .* "knee" is singular/);
  assert.match(refusal(bar()), /in\.glb: .*--skeleton/);
});
