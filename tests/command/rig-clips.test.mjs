// A character's clips when `rig` gives it new joints. three.js plays both files.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { AnimationMixer, Vector3 } from 'three';
import { NAMES, chain, pointsInThree, rig, skinnedBar, tube, weightsOf } from './support/rigs.mjs';
import { assertClose } from './support/run.mjs';
import { loadInThree } from './support/three.mjs';

const [HIP, KNEE, FOOT] = [1, 2, 3];
const STILL = [0, 0, 0, 1];
const ABOUT_X = [0.6, 0, 0, 0.8];
const ABOUT_Y = [0, 0.28, 0, 0.96];
const QUARTER_TURN = [0, 0, Math.SQRT1_2, Math.SQRT1_2];

/** One clip of all these channels. */
function animate(gltf, ...channels) {
  const clips = channels.map((channel) => gltf.clip(channel));
  gltf.json.animations = [{
    name: 'walk',
    samplers: clips.map(({ samplers }) => samplers[0]),
    channels: clips.map((clip, sampler) => ({ ...clip.channels[0], sampler })),
  }];
  return gltf;
}

const turning = (node, from, to) => ({ node, path: 'rotation', values: [...from, ...to] });

/** The bar in centimetres, below node 4, with joints whose axes are not their bones'. */
function walker(armature = {}, ...more) {
  const gltf = skinnedBar({ size: 100, root: { rotation: ABOUT_Y } });
  gltf.json.scenes[0].nodes = [0, gltf.add('nodes',
    { name: 'armature', scale: [0.01, 0.01, 0.01], children: [HIP], ...armature })];
  return animate(gltf, turning(HIP, ABOUT_Y, ABOUT_X), { node: HIP, values: [0, 0, 0, 50, 0, 20] },
    turning(KNEE, STILL, QUARTER_TURN), turning(FOOT, ABOUT_X, ABOUT_Y), ...more);
}

/** Where a joint takes some points of the stored pose, at a time of the first clip. */
async function carried(glb, name, time, points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) {
  const { scene, animations } = await loadInThree(glb);
  const joint = scene.getObjectByName(name);
  scene.updateMatrixWorld(true);
  const local = points.map((point) => joint.worldToLocal(new Vector3(...point)));
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations[0]).play();
  mixer.setTime(time);
  scene.updateMatrixWorld(true);
  return local.map((point) => joint.localToWorld(point).toArray());
}

/** `names` has each new joint's old name. */
async function assertMovesAlike(gltf, skeleton, names, tolerance = 1e-4) {
  const result = await rig(gltf, skeleton);
  for (const [name, old] of Object.entries(names)) {
    for (const time of [0.23, 0.77]) {
      assertClose(await carried(result.folder.read('out.glb'), name, time),
        await carried(gltf.toGlb(), old, time), tolerance);
    }
  }
  return result;
}

const ALL = Object.fromEntries(NAMES.map((name) => [name, name]));

function edited(change) {
  const { bones } = chain();
  return { bones: change(...bones) };
}

describe('joints that stay in place move as they did', () => {
  const askew = edited((...bones) => bones.map((bone, i) => (
    { ...bone, tail: [0.1, i + 0.9, 0.05], roll: 40 * i })));
  const spline = {
    node: KNEE, interpolation: 'CUBICSPLINE',
    values: [0, 0, 0, 0, 100, 0, 90, 0, 30, 0, 50, 0, 10, 120, 0, 0, 0, 0],
  };
  const cases = {
    'under a scaled node': walker(),
    'under a mirror': walker({ scale: [0.01, 0.01, -0.01] }),
    'under an animated node': walker({}, turning(4, STILL, ABOUT_X)),
    'on a spline': walker({}, spline),
    'when stretched': walker({}, { node: KNEE, path: 'scale', values: [1, 1, 1, 2, 1, 0.5] }),
    'when scaled': walker({}, { node: KNEE, path: 'scale', values: [1, 1, 1, 2, 2, 2] }),
  };
  for (const [name, gltf] of Object.entries(cases)) {
    test(name, () => assertMovesAlike(gltf, askew, ALL));
  }
});

test('keys keep their number and their kind', async () => {
  const gltf = animate(skinnedBar(), { ...turning(KNEE, STILL, ABOUT_X), interpolation: 'STEP' });
  const { json } = await rig(gltf, chain());
  const [{ name, samplers: [{ input, interpolation }, ...others] }] = json.animations;
  assert.deepEqual([name, json.accessors[input].count, interpolation, others],
    ['walk', 2, 'STEP', []]);
});

test('a renamed joint is known by its place', async () => {
  const skeleton = edited((hip, knee, foot) => (
    [hip, { ...knee, name: 'shin' }, { ...foot, parent: 'shin' }]));
  await assertMovesAlike(walker(), skeleton, { shin: 'knee', foot: 'foot' });
});

test('`was` comes before a name', async () => {
  const skeleton = edited((hip, knee, foot) => [hip, { ...knee, name: 'foot', was: 'knee' },
    { ...foot, name: 'knee', was: 'foot', parent: 'foot' }]);
  const { codes } = await assertMovesAlike(walker(), skeleton, { foot: 'knee', knee: 'foot' });
  assert.ok(!codes.includes('unknown-key'));
});

test('an added joint follows its parent', async () => {
  const skeleton = edited((hip, knee, foot) => [hip, knee, { ...foot, parent: 'calf' },
    { name: 'calf', parent: 'knee', head: [0.1, 1.5, 0], tail: [0, 2, 0] }]);
  await assertMovesAlike(walker(), skeleton, { ...ALL, calf: 'knee' });
});

test('a joint moves as before when its parent is removed or changed', async () => {
  await assertMovesAlike(walker(), edited((hip, _, foot) => [hip, { ...foot, parent: 'hip' }]),
    { hip: 'hip', foot: 'foot' }, 1e-3);
  await assertMovesAlike(walker(), edited((hip, knee, foot) => (
    [{ ...hip, parent: 'foot' }, knee, { ...foot, parent: null }])), ALL, 1e-3);
});

test('a moved joint turns about its new place', async () => {
  const gltf = animate(skinnedBar(),
    { ...turning(KNEE, QUARTER_TURN, QUARTER_TURN), times: [0, 2] });
  const skeleton = edited((hip, knee, foot) => [hip, { ...knee, head: [0, 1.5, 0] }, foot]);
  const glb = (await rig(gltf, skeleton)).folder.read('out.glb');
  assertClose(await carried(glb, 'knee', 1, [[0, 1.5, 0]]), [[0, 1.5, 0]], 1e-5);
  const [x, y, z] = tube().points.at(-1);
  assertClose((await pointsInThree(glb, 1)).at(-1), [1.5 - y, 1.5 + x, z], 1e-5);
});

test('a clip keeps its length, and goes only with all of its joints', async () => {
  const gltf = animate(skinnedBar(), turning(KNEE, STILL, ABOUT_X),
    { ...turning(FOOT, STILL, ABOUT_X), times: [0, 3] });
  gltf.clip({ name: 'tap', ...turning(FOOT, STILL, ABOUT_X) });
  const { folder, stderr } = await rig(gltf, edited((hip, knee) => [hip, knee]));
  const { animations } = await loadInThree(folder.read('out.glb'));
  assert.deepEqual(animations.map(({ name, duration }) => [name, duration]), [['walk', 3]]);
  assert.match(stderr, /"tap" moved only joints that are gone/);
});

test('a mesh that hung from a joint stays rigid on it', async () => {
  const gltf = animate(skinnedBar(), turning(KNEE, STILL, ABOUT_X));
  const [{ attributes: { POSITION }, indices }] = gltf.json.meshes[0].primitives;
  const mesh = gltf.add('meshes', { primitives: [{ attributes: { POSITION }, indices }] });
  const sword = gltf.add('nodes', { name: 'sword', mesh, translation: [0.5, -1, 0] });
  gltf.json.nodes[KNEE].children.push(sword);
  const result = await rig(gltf, chain());
  const node = result.json.nodes.findIndex(({ name }) => name === 'sword');
  assertClose(weightsOf(result, node), tube().points.map(() => [0, 1, 0]));
  assert.ok(!result.codes.includes('motion-ignored'));
});

test("the joints of a model take the scene's clips by name", async () => {
  const gltf = animate(skinnedBar(), turning(HIP, STILL, ABOUT_Y), turning(KNEE, ABOUT_X, STILL));
  const model = walker();
  model.json.animations[0].name = 'run';
  const { json } = await assertMovesAlike(gltf, model, ALL, 1e-3);
  assert.deepEqual(json.animations.map(({ name }) => name), ['walk', 'run']);
});

test('a skeleton in the bind pose fits a character that is stored in another', async () => {
  const gltf = animate(skinnedBar(), turning(FOOT, STILL, ABOUT_X));
  gltf.json.nodes[KNEE].rotation = QUARTER_TURN;
  const { folder, codes } = await rig(gltf, chain());
  const glb = folder.read('out.glb');
  assertClose(await pointsInThree(glb), tube().points, 1e-5);
  const [x, y, z] = tube().points.at(-1);
  assertClose((await pointsInThree(glb, 0)).at(-1), [1 - y, 1 + x, z], 1e-5);
  assert.ok(!codes.includes('pose-baked'));
});
