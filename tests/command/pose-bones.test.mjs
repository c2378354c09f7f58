import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Fbx, convertFbx, doubles, integers, triples } from './support/fbx.mjs';
import { record } from './support/fbx-encode.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addSkin, mesh, repeat, translation } from './support/samples.mjs';

const QUARTER_TURN = [0, 0, Math.SQRT1_2, Math.SQRT1_2];

function folderWith(gltf, pose) {
  const text = Buffer.isBuffer(pose) ? pose : JSON.stringify(pose);
  return new Folder({ 'in.glb': gltf, 'p.json': text });
}

async function posed(gltf, pose, ...options) {
  const folder = folderWith(gltf, pose);
  const { stderr } = folder.run(['pose', 'in.glb', 'out.glb', '--pose', 'p.json', ...options]);
  return { corners: worldTriangles(await folder.load('out.glb')), stderr };
}

test("a pose file acts in the bone's own frame, on a joint before its namesake", async () => {
  const gltf = addSkin(mesh(), { rotation: QUARTER_TURN });
  gltf.json.nodes[0].name = 'hip';
  const { corners, stderr } = await posed(gltf, { bones: { hip: { translation: [5, 0, 0] } } });
  assertClose(corners, [0, 5, 0, 0, 6, 0, -1, 5, 0]);
  assert.equal(stderr, '');
});

test('a pose file goes on top of the clip, shear and all', async () => {
  const gltf = mesh();
  gltf.json.nodes[0].name = 'lid';
  gltf.clip({ path: 'scale', values: [1, 1, 1, 3, 1, 1] });
  const rotation = [0, 0, Math.sin(Math.PI / 8), Math.cos(Math.PI / 8)];
  const { corners } = await posed(gltf, { version: 1, bones: { lid: { rotation } } }, '--time=1');
  assertClose(corners, [0, 0, 0, 3, 1, 0, -3, 1, 0].map((value) => value * Math.SQRT1_2));
});

test('a pose file may be UTF-16, and its mistyped keys are warned of', async () => {
  const text = '\ufeff{"bones": {\r\n"hüfte": {"scale": [2, 2, 2], "rotaton": [1, 0, 0, 0]}}}\r\n';
  const gltf = addSkin(mesh(), { name: 'hüfte' });
  const { corners, stderr } = await posed(gltf, Buffer.from(text, 'utf16le'));
  assertClose(corners, [0, 0, 0, 2, 0, 0, 0, 2, 0]);
  assert.match(stderr, /p\.json: \/bones\/hüfte\/rotaton: .*not known/);
});

test('a name that two joints share is warned of', async () => {
  const { stderr } = await posed(addSkin(mesh(), { name: 'knee' }), { bones: { knee: {} } });
  assert.match(stderr, /several nodes are named "knee"/);
});

const refusals = [
  [{ bones: { tail: {} } }, /p\.json: \/bones\/tail: .*no bone "tail"/],
  [{ bones: { hip: { scale: [1, 0, 1] } } }, /"hip" is singular/],
  [{ bones: { hip: { rotation: [0, 0, 0, 0] } } }, /"hip" is singular/],
  [{ bones: { hip: { rotation: [0, 90, 0] } } }, /\/bones\/hip\/rotation: must have 4/],
  [{ bones: [] }, /\/bones: must be an object/],
  [{ hip: {} }, /has no "bones"/],
  [{ version: 3, bones: {} }, /version 3/],
];
for (const [pose, message] of refusals) {
  test(`the pose file ${JSON.stringify(pose)} is refused`, () => {
    const folder = folderWith(addSkin(mesh()), pose);
    const words = ['model', 'in.glb', 'out.json', '--pose', 'p.json'];
    assert.match(folder.run(words, { status: 1 }).stderr, message);
    assert.deepEqual(folder.list(), ['in.glb', 'p.json']);
  });
}

// Each corner is 1 from the Z axis, and is shared evenly by a still joint and one turned 120°.
const RING = [1, 0, 0, 0, 1, 0, -1, 0, 0];
const radii = (corners) => triples(corners.flat(2)).map(([x, y]) => Math.hypot(x, y)).sort();

test('--skinning chooses the kind', async () => {
  const gltf = addSkin(mesh(RING));
  gltf.json.nodes[2].translation = [0, 0, 0];
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 3)));
  gltf.attribute('WEIGHTS_0', 'VEC4', repeat([0.5, 0.5, 0, 0], 3));
  const pose = { bones: { knee: { rotation: [0, 0, Math.sqrt(0.75), 0.5] } } };
  assertClose(radii((await posed(gltf, pose)).corners), [0.5, 0.5, 0.5]);
  assertClose(radii((await posed(gltf, pose, '--skinning', 'dual-quaternion')).corners), [1, 1, 1]);
  const words = ['pose', 'in.glb', 'out.glb', '--skinning', 'soft'];
  assert.match(folderWith(gltf, pose).run(words, { status: 2 }).stderr, /linear\|dual-quaternion/);
});

function twistedFbx(type, shares) {
  const fbx = new Fbx();
  const geometry = fbx.geometry(RING);
  fbx.mesh('body', {}, { geometry });
  const bound = translation(0, 0, 0);
  const clusters = [0, 120].map((degrees) => ({
    bone: fbx.bone(`turned ${degrees}`, { 'Lcl Rotation': [0, 0, degrees] }),
    points: [0, 1, 2],
    weights: [0.5, 0.5, 0.5],
    meshToBone: bound,
    boneAt: bound,
  }));
  const blend = shares ? [integers('Indexes', [2, 0]), doubles('BlendWeights', shares)] : [];
  fbx.skin(geometry, clusters, [record('SkinningType', [type]), ...blend]);
  return fbx;
}

const marks = [
  ['DualQuaternion', undefined, [], [1, 1, 1]],
  ['DualQuaternion', undefined, ['--skinning', 'linear'], [0.5, 0.5, 0.5]],
  ['Blend', [1, 0.5], [], [0.5, 0.75, 1]],
  ['Blend', [1, 0.5], ['--skinning', 'dual-quaternion'], [1, 1, 1]],
  ['Linear', undefined, [], [0.5, 0.5, 0.5]],
];
for (const [type, shares, options, expected] of marks) {
  test(`an FBX skin marked ${type} is posed with no warning ${options.join(' ')}`, async () => {
    const folder = new Folder({ 'in.fbx': twistedFbx(type, shares).toBinary() });
    folder.run(['pose', 'in.fbx', 'out.glb', '--strict', ...options]);
    const output = await folder.load('out.glb');
    assertClose(radii(worldTriangles(output)), expected);
    assert.doesNotMatch(JSON.stringify(output.json), /DUAL/);
  });
}

test('a skin that becomes linear in glTF is warned of, unless it was so in effect', async () => {
  for (const [shares, approximated] of [[[1, 0.5], true], [[0, 0], false]]) {
    const { warnings, json } = await convertFbx(twistedFbx('Blend', shares));
    assert.equal(warnings.some(({ code }) => code === 'skin-approximated'), approximated);
    assert.doesNotMatch(JSON.stringify(json), /DUAL/);
  }
});
