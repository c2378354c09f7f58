// `rig --skeleton MODEL` with a humanoid that does not lie in the body. three.js plays the results.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AnimationMixer, Vector3 } from 'three';
import { CARTOON, figure, puppet, statue } from './support/people.mjs';
import { nodeNamed, pointsInThree } from './support/rigs.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { loadInThree } from './support/three.mjs';

const LIMBS = ['left', 'right'].flatMap((side) => [
  ['UpperArm', 'LowerArm'], ['LowerArm', 'Hand'], ['UpperLeg', 'LowerLeg'], ['LowerLeg', 'Foot'],
].map((pair) => pair.map((name) => side + name)));

/** An adult in a T pose with a twist joint, who bends an elbow and steps one metre forwards. */
function walker() {
  const person = figure();
  const [elbow, wrist] = ['leftLowerArm', 'leftHand']
    .map((name) => person.bones.find((bone) => bone.name === name));
  const middle = elbow.head.map((x, i) => (x + wrist.head[i]) / 2);
  person.bones.push({ name: 'twist', parent: 'leftLowerArm', head: middle });
  const gltf = puppet(person);
  const turn = [0, -Math.SQRT1_2, 0, Math.SQRT1_2];
  const values = [0, 0.92, 0, 0, 0.92, 1];
  const clip = gltf.clip({ name: 'step', node: nodeNamed(gltf, 'hips'), values });
  const output = gltf.accessor('VEC4', [...turn, ...turn]);
  const sampler = clip.samplers.push({ input: clip.samplers[0].input, output }) - 1;
  const target = { node: nodeNamed(gltf, 'leftLowerArm'), path: 'rotation' };
  clip.channels.push({ sampler, target });
  return gltf;
}

async function rigged(body, ...options) {
  const folder = new Folder({ 'in.glb': body, 'model.glb': walker() });
  const words = ['rig', 'in.glb', 'out.glb', '--skeleton', 'model.glb', ...options];
  const { stderr } = folder.run(words);
  return { ...await folder.load('out.glb'), glb: folder.read('out.glb'), stderr };
}

/** A function from a joint's name to its place, as stored or at a time of the clip. */
async function joints(glb, time) {
  const { scene, animations } = await loadInThree(glb);
  if (time !== undefined) {
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(animations[0]).play();
    mixer.setTime(time);
  }
  return (name) => scene.getObjectByName(name).getWorldPosition(new Vector3());
}

const hierarchy = ({ json }) => json.skins[0].joints.map((joint) => (
  [json.nodes[joint].name, json.nodes.find((node) => node.children?.includes(joint))?.name]));

const BODIES = {
  'lowered arms': [figure({ droop: 45 }), (point) => point],
  'a cartoon build': [figure(CARTOON), (point) => point],
  'a belly that holds them all': [
    figure({ girth: 1.3 }), ([x, y, z]) => [8 * x, 8 * y - 8, 8 * z],
  ],
  'centimetres, off the origin': [
    figure({ droop: 30 }), ([x, y, z]) => [100 * x + 40, 100 * y - 90, 100 * z],
  ],
};

for (const [name, [person, place]] of Object.entries(BODIES)) {
  test(`joints and their clip move into a body with ${name}`, async () => {
    const result = await rigged(statue(person, place), '--weights', 'envelope');
    const built = (bone, end = 'head') => (
      new Vector3(...place(person.bones.find((b) => b.name === bone)[end])));
    const height = built('head', 'tail').y - place([0, 0, 0])[1];
    assert.doesNotMatch(result.stderr, /units may differ|lie away/);
    assert.deepEqual(hierarchy(result), hierarchy(walker()));

    const rest = await joints(result.glb);
    for (const bone of LIMBS.flat()) {
      assert.ok(rest(bone).distanceTo(built(bone)) < 0.05 * height, bone);
    }
    const middle = rest('leftLowerArm').lerp(rest('leftHand'), 0.5);
    assertClose(rest('twist').toArray(), middle.toArray(), 1e-5 * height);
    const given = await pointsInThree(statue(person, place).toGlb());
    assertClose(await pointsInThree(result.glb), given, 1e-4 * height);

    const [ours, theirs] = [await joints(result.glb, 0.5), await joints(walker().toGlb(), 0.5)];
    for (const [from, to] of LIMBS) {
      const [bone, wanted] = [ours, theirs].map((at) => at(to).sub(at(from)));
      assert.ok(bone.angleTo(wanted) < 1e-3, from);
      assertClose(bone.length(), rest(to).distanceTo(rest(from)), 1e-5 * height);
    }
    const leg = (at) => LIMBS.slice(2, 4)
      .reduce((sum, [from, to]) => sum + at(to).distanceTo(at(from)), 0);
    const step = ours('leftFoot').sub(rest('leftFoot'));
    assertClose([step.y, step.z], [0, 0.5 * leg(rest) / leg(theirs)], 0.005 * height);
  });
}

async function assertUnmoved(result) {
  const [ours, theirs] = [await joints(result.glb), await joints(walker().toGlb())];
  LIMBS.flat().forEach((bone) => assertClose(ours(bone).toArray(), theirs(bone).toArray(), 0));
}

test('joints that lie in the body stay where they are', async () => {
  await assertUnmoved(await rigged(statue(figure({ girth: 1.1 })), '--weights', 'envelope'));
});

test('joints stay for a hat, and for a transfer', async () => {
  const hat = { parts: figure().parts.filter(({ bone }) => bone === 'head') };
  const result = await rigged(statue(hat), '--weights', 'envelope');
  await assertUnmoved(result);
  assert.doesNotMatch(result.stderr, /not moved/);
  await assertUnmoved(await rigged(statue(figure({ droop: 45 })), '--weights', 'transfer'));
});

test('a body that the joints cannot move into is told why', async () => {
  const lying = statue(figure({ droop: 45 }), ([x, y, z]) => [y, -x, z]);
  const result = await rigged(lying, '--weights', 'envelope');
  await assertUnmoved(result);
  assert.match(result.stderr, /in\.glb: the model's joints were not moved .* upright person/);
});
