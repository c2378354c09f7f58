// BVH, as three.js plays our GLB of it, against closed forms and three.js's own BVHLoader.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { AnimationMixer, LoopOnce, Vector3 } from 'three';
import { BVHLoader } from 'three/addons/loaders/BVHLoader.js';
import { KICK, LEG, SIX, biovision } from './support/biovision.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { loadInThree } from './support/three.mjs';

const TEXT = biovision([LEG], KICK);

/** The hip, the knee and the foot in each frame of KICK. */
const KICKED = [
  [[0, 7, 0], [0, 3, 0], [0, 0, 0]],
  [[1, 7, 0], [5, 7, 0], [8, 7, 0]],
  [[2, 8, 0], [6, 8, 0], [6, 5, 0]],
];

function bonesOf(root) {
  const bones = [];
  root.traverse((node) => node.isBone && bones.push(node));
  return bones;
}

const places = (root) => bonesOf(root).map(
  (bone) => bone.getWorldPosition(new Vector3()).toArray());

function play(root, clip, times) {
  const mixer = new AnimationMixer(root);
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  return times.map((time) => {
    action.reset().play();
    mixer.setTime(time);
    return places(root);
  });
}

async function read(text, ...options) {
  const folder = new Folder({ 'kick.bvh': text });
  const { stderr } = folder.run(['convert', 'kick.bvh', 'out.glb', ...options]);
  const { json } = await folder.load('out.glb');
  const { scene, animations: [clip] } = await loadInThree(folder.read('out.glb'));
  const at = (...times) => play(scene, clip, times);
  return { json, stderr, clip, at, rest: places(scene) };
}

test('joints and End Sites are bones, and the frames are a clip named after the file', async () => {
  const { json, stderr, clip, at, rest } = await read(TEXT);
  assert.equal(stderr, '');
  assert.deepEqual(json.nodes.map(({ name }) => name), ['hip', 'knee', 'knee_end']);
  assert.deepEqual([clip.name, clip.duration], ['kick', 1]);
  assertClose(rest, [[0, 0, 0], [0, -4, 0], [0, -7, 0]]);
  assertClose(at(0, 0.5, 1), KICKED, 1e-5);
});

test('all rotation orders, and channels in any order, agree with BVHLoader', async () => {
  const orders = ['XYZ', 'XZY', 'YXZ', 'YZX', 'ZXY', 'ZYX', 'ZXZ', 'YX', 'Z'].map(
    (axes) => [...axes].map((axis) => `${axis}rotation`).join(' '));
  const chain = orders.reduce((children, channels, i) => (
    [{ name: `j${i}`, offset: [1, i, 2], channels, children, end: [1, 2, 3] }]
  ), []);
  const channels = 'Yrotation Zposition Xrotation Xposition Zrotation Yposition';
  const frames = [37, 74, 111].map((k) => Array.from({ length: 30 }, (_, i) => i * k % 170 - 80));
  const text = biovision([{ name: 'root', channels, children: chain }], frames);
  const { skeleton, clip } = new BVHLoader().parse(text);
  const times = [0, 0.2, 0.5, 1];
  assertClose((await read(text)).at(...times), play(skeleton.bones[0], clip, times), 1e-3);
});

test('a position replaces the offset, unless the joints show that it is added', async () => {
  const leg = { ...LEG, offset: [0, 7, 0], children: [{ ...LEG.children[0], channels: SIX }] };
  const frame = (hip, knee) => [0, hip, 0, 0, 0, 0, 0, knee, 0, 0, 0, 0];
  for (const frames of [[frame(8, -4), frame(1, -5)], [frame(1, 0), frame(-6, -1)]]) {
    const heights = (await read(biovision([leg], frames))).at(0, 0.5).flat().map(([, y]) => y);
    assertClose(heights, [8, 4, 1, 1, -4, -7]);
  }
});

test('the position of a root alone is added only if it starts at 0', async () => {
  const root = { name: 'hip', offset: [0, 7, 0], channels: 'Yposition', end: [1, 0, 0] };
  for (const [values, heights] of [[[1, 2], [1, 2]], [[0, 2], [7, 9]]]) {
    const { at } = await read(biovision([root], values.map((value) => [value])));
    assertClose(at(0, 0.5).map(([hip]) => hip[1]), heights);
  }
});

test('bones with no lengths take them from the first frame', async () => {
  const knee = { name: 'knee', channels: 'Yposition' };
  const { rest } = await read(biovision([{ name: 'hip', channels: '', children: [knee] }], [[-4]]));
  assertClose(rest, [[0, 0, 0], [0, -4, 0]]);
});

test('scale channels scale', async () => {
  const root = { name: 'hip', channels: 'Xscale Yscale', end: [1, 1, 1] };
  assertClose((await read(biovision([root], [[1, 1], [2, 3]]))).at(0.5)[0][1], [2, 3, 1]);
});

test('each root has its skin, and names keep their spaces', async () => {
  const prop = { name: 'Take 1:Left Prop', channels: 'Zposition', end: [0, 1, 0] };
  const { json, at } = await read(biovision([LEG, prop], KICK.map((row, i) => [...row, i])));
  assert.deepEqual(json.skins.map(({ joints }) => joints), [[0, 1, 2], [3, 4]]);
  assert.equal(json.nodes[3].name, 'Take 1:Left Prop');
  assertClose(at(1), [...KICKED[2], [0, 0, 2], [0, 1, 2]], 1e-5);
});

for (const [what, text] of Object.entries({
  'carriage returns': TEXT.replaceAll('\n', '\r'),
  'UTF-16': Buffer.from(`\ufeff${TEXT}`, 'utf16le'),
  'lower case, comments and padding': `# made by\n${TEXT.toLowerCase()}// end\n\0\x1a`,
  'tight braces and colons': TEXT.replace(/\s+([{}])/g, '$1').replaceAll(': ', ':'),
  'a named End Site': TEXT.replace('End Site', 'End site foot'),
  'wrapped frames': TEXT.replace(/^(\d \d 0) /gm, '$1\n'),
  'frames on one line': TEXT.replace(/\n(?=\d)/g, ' '),
})) {
  test(`reads ${what}`, async () => {
    const { at, stderr } = await read(text);
    assert.equal(stderr, '');
    assertClose(at(0, 0.5, 1), KICKED, 1e-5);
  });
}

for (const [what, text, warning, duration] of [
  ['too few stated frames', biovision([LEG], KICK, { stated: 0 }), /line 17: 0 .* has 3/, 1],
  ['too many', biovision([LEG], KICK, { stated: 4e12 }), /line 17: 4000000000000 .* has 3/, 1],
  ['a frame cut short', TEXT.slice(0, -5), /line 21: the last frame is cut short/, 0.5],
  ['no frame time', biovision([LEG], KICK, { frameTime: 0 }), /line 18: .* 1\/30 s/, 2 / 30],
  ['no motion', TEXT.slice(0, TEXT.indexOf('MOTION')), /there is no motion/, -1],
]) {
  test(`warns of ${what}`, async () => {
    const { clip, stderr } = await read(text);
    assert.match(stderr, warning);
    assertClose(clip?.duration ?? -1, duration);
  });
}

test('a value that is not finite holds its neighbour', async () => {
  const root = { name: 'hip', channels: 'Xposition' };
  const { at, stderr } = await read(biovision([root], [['nan'], [3], ['-1.#IND00'], [5]]));
  assert.match(stderr, /line 10: a value is not finite/);
  assertClose(at(0, 0.5, 1, 1.5).map(([hip]) => hip[0]), [3, 3, 3, 5]);
});

test('errors name the line', () => {
  for (const [from, to, message] of [
    ['0 -4 0', '0 -4', /line 9: expected a number, but found "CHANNELS"/],
    ['0 -4 0', '0 inf 0', /line 8: expected an offset between/],
    ['OFFSET 0 -3 0', '', /line 13: expected "OFFSET"/],
    ['3 Zrotation', '3 Wrotation', /line 9: expected a channel .* "Wrotation"/],
    ['CHANNELS 3', 'CHANNELS -3', /line 9: expected the number of channels/],
    ['}\nMOTION', 'MOTION', /line 15: expected "JOINT", "End Site" or "}", but found "MOTION"/],
    ['Time: 0.5', 'Time: -1', /line 18: expected the seconds between frames/],
    ['1 7 0 90', '1 7 90', /line 20: a frame has 8 numbers, but the joints have 9 channels/],
    ['1 7 0 90', '1 7 0 0 90', /line 20: a frame has 10 numbers/],
    [/^(\d \d 0) .*/gm, '$1', /line 19: a frame has 3 numbers/],
    ['2 8', '2 x', /line 21: expected a number, but found "x"/],
  ]) {
    const folder = new Folder({ 'in.bvh': TEXT.replace(from, to) });
    assert.match(folder.run(['convert', 'in.bvh', 'out.glb'], { status: 1 }).stderr, message);
  }
});

test('--height and --ground measure a skeleton by its joints', async () => {
  const { rest, at } = await read(TEXT, '--height', '0.7m');
  assertClose(rest.map(([, y]) => y), [0, -0.4, -0.7]);
  assertClose(at(1), KICKED[2].flat().map((value) => value / 10));
  assertClose((await read(TEXT, '--ground')).rest.map(([, y]) => y), [7, 3, 0]);
});

test('render draws the bones unasked', () => {
  const folder = new Folder({ 'in.bvh': TEXT });
  const draw = (...more) => folder.run(['render', 'in.bvh', ...more, '--size', '32']).stderr;
  assert.equal(draw('plain.png') + draw('bones.png', '--bones'), '');
  assert.deepEqual(folder.read('plain.png'), folder.read('bones.png'));
});

test('--add-clips takes its motion', async () => {
  const folder = new Folder({ 'leg.bvh': biovision([LEG], []), 'kick.bvh': TEXT });
  folder.run(['convert', 'leg.bvh', 'out.glb', '--add-clips', 'kick.bvh']);
  const { scene, animations } = await loadInThree(folder.read('out.glb'));
  assertClose(play(scene, animations[0], [0, 0.5, 1]), KICKED, 1e-5);
});
