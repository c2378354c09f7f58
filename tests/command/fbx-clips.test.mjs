import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Fbx, Z_UP, assertTriangle, convertFbx, triangleAt, trianglesAt } from './support/fbx.mjs';
import { readAccessor } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { IDENTITY, mesh } from './support/samples.mjs';

// Curves that glTF cannot hold are sampled, and keys are then dropped within a tolerance.
const BAKED = 2e-3;

function animated(property, curves, { start = 0, stop = 1 } = {}) {
  const fbx = new Fbx();
  fbx.animate(fbx.take('walk', start, stop), fbx.mesh('mesh'), property, curves);
  return fbx;
}

function firstCurve(model) {
  const { input, output, interpolation = 'LINEAR' } = model.json.animations[0].samplers[0];
  const [times, values] = [input, output].map((index) => readAccessor(model, index));
  return { times: times.flat(), values, interpolation };
}

function clipNames({ json }) {
  return json.animations.map(({ name }) => name);
}

test('a take keeps its name, starts at time 0, and needs two keys for a line', async () => {
  const keys = { X: { times: [2, 3.5], values: [1, 4] } };
  const model = await convertFbx(animated('Lcl Translation', keys, { start: 2, stop: 3.5 }));
  const { times, values, interpolation } = firstCurve(model);
  assert.deepEqual(clipNames(model), ['walk']);
  assert.equal(interpolation, 'LINEAR');
  assertClose(times, [0, 1.5]);
  assertClose(values, [[1, 0, 0], [4, 0, 0]]);
});

test('each take is a clip of its own', async () => {
  const fbx = new Fbx();
  const object = fbx.mesh('mesh');
  const keys = { times: [0, 1], values: [0, 2] };
  fbx.animate(fbx.take('slide'), object, 'Lcl Translation', { X: keys });
  fbx.animate(fbx.take('rise'), object, 'Lcl Translation', { Y: keys });
  const model = await convertFbx(fbx);
  assert.deepEqual(clipNames(model), ['slide', 'rise']);
  assertTriangle((await trianglesAt(model, 0.5, 'slide'))[0], triangleAt(1, 0, 0));
  assertTriangle((await trianglesAt(model, 0.5, 'rise'))[0], triangleAt(0, 1, 0));
});

test('a constant key holds until the next', async () => {
  const keys = { X: { times: [0, 0.5, 1], values: [1, 5, 2], kind: 'constant' } };
  const model = await convertFbx(animated('Lcl Translation', keys));
  for (const [seconds, x] of [[0, 1], [0.49, 1], [0.5, 5], [0.99, 5], [1, 2]]) {
    assertTriangle((await trianglesAt(model, seconds))[0], triangleAt(x, 0, 0));
  }
});

test('cubic keys follow their Hermite curve, in both forms of file', async () => {
  // From 0 to 1 in a second, leaving at slope 2 and arriving at slope 3.
  const cubic = (t) => 3 * t ** 3 - 4 * t ** 2 + 2 * t;
  const keys = { X: { times: [0, 1], values: [0, 1], kind: 'cubic', slopes: [2, 3] } };
  const fbx = animated('Lcl Translation', keys);
  for (const contents of [fbx.toBinary(), fbx.toAscii()]) {
    const model = await convertFbx(contents);
    for (const seconds of [0.2, 0.5, 0.8]) {
      const [triangle] = await trianglesAt(model, seconds);
      assertTriangle(triangle, triangleAt(cubic(seconds), 0, 0), BAKED);
    }
  }
});

test('a second layer adds to the first, by its weight', async () => {
  const fbx = new Fbx();
  const object = fbx.mesh('mesh');
  const base = fbx.take('walk');
  const limp = fbx.addLayer(base.stack, { Weight: 25 });
  fbx.animate(base, object, 'Lcl Translation', { X: { times: [0, 1], values: [0, 2] } });
  fbx.animate(limp, object, 'Lcl Translation', { X: { times: [0, 1], values: [8, 0] } });
  assertTriangle((await trianglesAt(await convertFbx(fbx), 0.5))[0], triangleAt(1 + 4 / 4, 0, 0));
});

test('a small movement far from the origin keeps its precision', async () => {
  const far = 6378000.1;
  const fbx = new Fbx();
  const object = fbx.mesh('mesh', { 'Lcl Translation': [0, far, 0] });
  fbx.animate(fbx.take('go'), object, 'Lcl Translation', { X: { times: [0, 1], values: [0, 2] } });
  assertTriangle((await trianglesAt(await convertFbx(fbx), 0.25))[0], triangleAt(0.5, far, 0));
});

test('a whole turn between two keys is not lost', async () => {
  const keys = { Z: { times: [0, 1], values: [0, 360] } };
  const model = await convertFbx(animated('Lcl Rotation', keys));
  for (const seconds of [0.125, 0.5, 0.75]) {
    const [cos, sin] = [Math.cos, Math.sin].map((part) => part(2 * Math.PI * seconds));
    const [triangle] = await trianglesAt(model, seconds);
    assertTriangle(triangle, [[0, 0, 0], [cos, sin, 0], [-sin, cos, 0]], BAKED);
  }
});

test('animated visibility becomes a stepped pointer channel', async () => {
  const keys = { Visibility: { times: [0, 0.5, 1], values: [1, 0, 1], kind: 'constant' } };
  const model = await convertFbx(animated('Visibility', keys));
  const { pointer } = model.json.animations[0].channels[0].target.extensions.KHR_animation_pointer;
  const { times, values, interpolation } = firstCurve(model);
  assert.equal(pointer, '/nodes/0/extensions/KHR_node_visibility/visible');
  assert.equal(interpolation, 'STEP');
  assertClose(times, [0, 0.5, 1]);
  assert.deepEqual(values.flat().map(Boolean), [true, false, true]);
});

test('an animated blend shape is weighted in percent', async () => {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('face', {}, { geometry });
  const channel = fbx.blendShape(geometry, 'smile', 0, [{ points: [2], offsets: [0, 0, 4] }]);
  const keys = { DeformPercent: { times: [0, 1], values: [0, 100] } };
  fbx.animate(fbx.take('talk'), channel, 'DeformPercent', keys);
  const [triangle] = await trianglesAt(await convertFbx(fbx), 0.25);
  assertTriangle(triangle, [[0, 0, 0], [1, 0, 0], [0, 1, 1]]);
});

/** A triangle that follows one bone, in metres. */
function character(boneName = 'Hips') {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('body', {}, { geometry });
  const binding = { points: [0, 1, 2], weights: [1, 1, 1], meshToBone: IDENTITY, boneAt: IDENTITY };
  fbx.skin(geometry, [{ bone: fbx.bone(boneName), ...binding }]);
  return fbx;
}

/** Bones alone, which rise by 200 cm in a second. */
function motion(boneNames, { take = 'jump', settings = {}, up = 'Y' } = {}) {
  const fbx = new Fbx({ UnitScaleFactor: 1, ...settings });
  const layer = fbx.take(take);
  const keys = { [up]: { times: [0, 1], values: [0, 200] } };
  boneNames.forEach((name) => fbx.animate(layer, fbx.bone(name), 'Lcl Translation', keys));
  return fbx.toBinary();
}

function withClips(fbx, files) {
  const options = Object.keys(files).flatMap((name) => ['--add-clips', name]);
  return convertFbx(fbx, { files, options });
}

async function assertJumps(model) {
  assertTriangle((await trianglesAt(model, 0.5, 'jump'))[0], triangleAt(0, 1, 0));
}

test('--add-clips takes a clip from an FBX in another unit', async () => {
  const model = await withClips(character(), { 'motion.fbx': motion(['Hips']) });
  await assertJumps(model);
  assert.deepEqual(model.warnings, []);
});

test('--add-clips takes a clip from an FBX with another axis up', async () => {
  const zUp = motion(['Hips'], { settings: Z_UP, up: 'Z' });
  await assertJumps(await withClips(character(), { 'motion.fbx': zUp }));
});

test('--add-clips takes a clip from a glTF', async () => {
  const gltf = mesh();
  gltf.clip({ name: 'jump', node: gltf.addRoot({ name: 'Hips' }), values: [0, 0, 0, 0, 2, 0] });
  await assertJumps(await withClips(character(), { 'motion.glb': gltf }));
});

test('--add-clips gives an FBX clip to a glTF whose unit is in a node', async () => {
  const gltf = mesh([0, 0, 0, 100, 0, 0, 0, 100, 0]);
  gltf.json.nodes = [{ scale: [0.01, 0.01, 0.01], children: [1] }, { name: 'Hips', mesh: 0 }];
  const folder = new Folder({ 'in.glb': gltf, 'motion.fbx': motion(['Hips']) });
  folder.run(['convert', 'in.glb', 'out.glb', '--add-clips', 'motion.fbx']);
  await assertJumps({ folder });
});

for (const [ours, theirs] of [
  ['Hips', 'mixamorig:Hips'], ['mixamorig:Hips', 'Hips'], ['mixamorig:Hips', 'mixamorig1:Hips'],
]) {
  test(`--add-clips matches ${theirs} to ${ours}`, async () => {
    await assertJumps(await withClips(character(ours), { 'motion.fbx': motion([theirs]) }));
  });
}

test('--add-clips names the bones that it cannot match', async () => {
  const model = await withClips(character(), { 'motion.fbx': motion(['Hips', 'Tail']) });
  await assertJumps(model);
  assert.deepEqual(model.warnings.map(({ code }) => code), ['bones-unmatched']);
  assert.match(model.warnings[0].message, /Tail/);
  assert.doesNotMatch(model.warnings[0].message, /Hips/);
});

test('--add-clips fails when no bone matches', () => {
  const folder = new Folder({ 'in.fbx': character().toBinary(), 'motion.fbx': motion(['Tail']) });
  const words = ['convert', 'in.fbx', 'out.glb', '--add-clips', 'motion.fbx'];
  assert.match(folder.run(words, { status: 1 }).stderr, /Tail/);
  assert.deepEqual(folder.list(), ['in.fbx', 'motion.fbx']);
});

test('--add-clips repeats, and a take with a stock name is named after its file', async () => {
  const stock = motion(['Hips'], { take: 'mixamo.com' });
  const model = await withClips(character(), { 'Run.fbx': stock, 'Wave.fbx': stock });
  assert.deepEqual(clipNames(model), ['Run', 'Wave']);
});

/** A triangle on the node "arm", whose transform may be split with a parent as a reader does. */
function arm(isSplit) {
  const gltf = mesh();
  Object.assign(gltf.json.nodes[0], { name: 'arm', translation: [1, 0, 0] });
  if (isSplit) {
    const outer = { name: 'arm_unscale', translation: [0, 7, 0], scale: [4, 2, 1], children: [0] };
    gltf.json.scenes[0].nodes = [gltf.add('nodes', outer)];
  }
  return gltf;
}

for (const [whose, expected] of [
  ['the clip', [[4, 3, 0], [8, 3, 0], [4, 5, 0]]],
  ['the model', triangleAt(0, 3, 0)],
]) {
  test(`--add-clips moves a node that only ${whose} splits in two`, async () => {
    const isTheirs = whose === 'the clip';
    const moves = arm(isTheirs);
    moves.clip({ node: isTheirs ? 1 : 0, values: [0, 2, 0, 0, 4, 0] });
    const folder = new Folder({ 'in.glb': arm(!isTheirs), 'moves.glb': moves });
    folder.run(['convert', 'in.glb', 'out.glb', '--add-clips', 'moves.glb', '--strict']);
    assertTriangle((await trianglesAt({ folder }, 0.5))[0], expected);
  });
}
