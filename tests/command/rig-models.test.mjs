// `rig --skeleton MODEL`.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  NAMES, addSkinOf, addSkinnedMesh, assertFollowsChain, bar, pointsInThree, rig, skinnedBar, tube,
  weightsOf,
} from './support/rigs.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addMorph, translation } from './support/samples.mjs';

const QUARTER_TURN = [0, 0, Math.SQRT1_2, Math.SQRT1_2];

/** Not what heat would give: the knee has the top of the bar, and the foot the middle. */
const artistsJoint = ([, y]) => (y < 0.9 ? 0 : 2 - Number(y > 1.9));

/** The bar in centimetres, under a node that brings it to metres and moves it to x = 2. */
function model() {
  const gltf = skinnedBar({ size: 100, jointOf: ([, y]) => artistsJoint([0, y / 100]) });
  const armature = { name: 'armature', scale: [0.01, 0.01, 0.01], translation: [2, 0, 0] };
  gltf.json.scenes[0].nodes = [0, gltf.add('nodes', { ...armature, children: [1] })];
  return gltf;
}

const beside = ([x, y, z]) => [x + 2, y, z];

test('its joints, their ancestors and its clips come along, and nothing else', async () => {
  const source = model();
  const prop = source.addRoot({ name: 'prop', translation: [1, 0, 0] });
  const clip = source.clip({ name: 'walk', node: 4, values: [2, 0, 0, 4, 0, 0] });
  clip.channels.push({ sampler: 0, target: { node: prop, path: 'translation' } });
  const result = await rig(bar(beside), source);
  const { nodes, meshes, animations } = result.json;
  assert.deepEqual(nodes.map(({ name }) => name).sort(), ['armature', 'bar', ...NAMES].sort());
  assert.deepEqual(animations.map(({ name, channels }) => [name, channels.length]), [['walk', 1]]);
  assert.equal(meshes.length, 1);
  assertFollowsChain(weightsOf(result));
  const glb = result.folder.read('out.glb');
  assertClose(await pointsInThree(glb), tube().points.map(beside), 1e-5);
  assertClose(await pointsInThree(glb, 0.5), tube().points.map(([x, y, z]) => [x + 3, y, z]), 1e-5);
  assert.deepEqual(result.codes, []);
});

test('a transfer copies its weights in the bind pose, whatever pose is stored', async () => {
  const source = model();
  source.json.nodes[3].rotation = QUARTER_TURN;
  source.clip({ node: 2, path: 'rotation', values: [0, 0, 0, 1, ...QUARTER_TURN] });
  const result = await rig(bar(beside), source, '--weights', 'transfer');
  assertClose(weightsOf(result), weightsOf(source), 1e-4);
  assertClose(await pointsInThree(result.folder.read('out.glb'), 0.5),
    await pointsInThree(source.toGlb(), 0.5), 1e-4);
  assert.equal(result.report.matched_points, 104);
});

test('all of its skins come along as one', async () => {
  const source = skinnedBar();
  source.json.meshes = [];
  source.json.skins = [];
  addSkinnedMesh(source, tube(0, 1));
  addSkinOf(source, [1], [translation(0, 0, 0)]);
  const skin = addSkinOf(source, [3, 2], [translation(0, -2, 0), translation(0, -1, 0)]);
  source.addRoot({ mesh: addSkinnedMesh(source, tube(1, 3), ([, y]) => Number(y < 2)), skin });
  const result = await rig(bar(), source, '--weights', 'transfer');
  assert.equal(result.json.skins.length, 1);
  assertFollowsChain(weightsOf(result));
});

test('a model may be its own skeleton, whatever pose is stored', async () => {
  const source = model();
  source.json.nodes[3].rotation = QUARTER_TURN;
  source.clip({ name: 'kick', node: 2, path: 'rotation', values: [0, 0, 0, 1, ...QUARTER_TURN] });
  const result = await rig(source, source, '--weights', 'transfer');
  assert.deepEqual(result.json.animations.map(({ name }) => name), ['kick']);
  assertClose(await pointsInThree(result.folder.read('out.glb'), 0.5),
    await pointsInThree(source.toGlb(), 0.5), 1e-4);
});

test('clips of one name become one', async () => {
  const source = skinnedBar();
  source.clip({ name: 'hop', node: 1, values: [0, 0, 0, 0, 2, 0] });
  const gltf = addMorph(bar(), 'lean', [2, 0, 0]);
  gltf.clip({ name: 'hop', path: 'weights', values: [0, 1] });
  const { json, folder } = await rig(gltf, source);
  assert.equal(json.animations.length, 1);
  assertClose(await pointsInThree(folder.read('out.glb'), 0.5),
    tube().points.map(([x, y, z]) => [x + 1, y + 1, z]), 1e-5);
});

test('a skin with no mesh will do, but not for a transfer', async () => {
  const source = skinnedBar();
  source.json.nodes[0] = {};
  const result = await rig(bar(), source);
  assert.ok(weightsOf(result)[0][0] > 0.9);
  const words = ['rig', 'in.glb', 'out.glb', '--skeleton', 'model.glb', '--weights', 'transfer'];
  assert.match(result.folder.run(words, { status: 1 }).stderr, /model\.glb: .*no skinned tri/);
});

test('a model with no skin is refused', () => {
  const folder = new Folder({ 'in.glb': bar(), 'model.glb': bar() });
  const words = ['rig', 'in.glb', 'out.glb', '--skeleton', 'model.glb'];
  assert.match(folder.run(words, { status: 1 }).stderr, /model\.glb: it has no skin/);
});

test('another unit is warned of, and --scale mends it for IN alone', async () => {
  const large = bar((point) => beside(point).map((x) => 100 * x));
  assert.ok((await rig(large, model())).codes.includes('skeleton-misfit'));
  const result = await rig(large, model(), '--scale', '0.01');
  assertFollowsChain(weightsOf(result));
  assert.deepEqual(result.codes, []);
});
