// Keeping, removing, renaming and cutting clips, and holding them in place.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runIn, tool } from './support/faults.mjs';
import { Fbx } from './support/fbx.mjs';
import { readAccessor } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import { addMorph, addSkin, mesh } from './support/samples.mjs';

const convert = (gltf, ...steps) => transform('convert', gltf, ...steps);
const names = (list = []) => list.map(({ name }) => name);

/** Each channel's keys, in the form that `Gltf.clip` takes. */
function curves(model, name) {
  const { channels, samplers } = model.json.animations.find((clip) => clip.name === name);
  return channels.map(({ sampler }) => samplers[sampler]).map(({ input, output, interpolation }) =>
    ({
      times: readAccessor(model, input).flat(),
      values: readAccessor(model, output).flat(),
      interpolation,
    }));
}

/** Appendix C of glTF 2.0, but for slerp. */
function sample({ times, values, interpolation }, time) {
  const cubic = interpolation === 'CUBICSPLINE';
  const width = values.length / times.length / (cubic ? 3 : 1);
  const key = Math.max(times.findLastIndex((t) => t <= time), 0);
  const span = times[key + 1] - times[key];
  const t = (time - times[key]) / span;
  return Array.from({ length: width }, (_, i) => {
    const at = (k, part = 0) => values[(cubic ? 3 * k + 1 + part : k) * width + i];
    if (interpolation === 'STEP' || !(t > 0)) return at(key);
    if (!cubic) return at(key) + t * (at(key + 1) - at(key));
    return (2 * t ** 3 - 3 * t * t + 1) * at(key) + (3 * t * t - 2 * t ** 3) * at(key + 1)
      + span * ((t ** 3 - 2 * t * t + t) * at(key, 1) + (t ** 3 - t * t) * at(key + 1, -1));
  });
}

/** Adds one clip with all these channels. */
function addClip(gltf, name, channels) {
  const parts = channels.map((channel) => gltf.clip(channel));
  gltf.json.animations.splice(-parts.length, parts.length, {
    name,
    samplers: parts.map(({ samplers }) => samplers[0]),
    channels: parts.map((part, sampler) => ({ ...part.channels[0], sampler })),
  });
  return gltf;
}

function withClips(...clipNames) {
  const gltf = addSkin(mesh(), { name: 'rig:a=b' });
  addMorph(addMorph(gltf, 'up', [0, 1, 0]), 'on', [0, 0, 1]);
  clipNames.forEach((name, i) => gltf.clip({ name, node: 1, values: [0, 0, 0, 0, i + 1, 0] }));
  gltf.json.meshes[0].name = 'shape';
  gltf.primitive.material = gltf.add('materials', { name: 'paint' });
  return gltf;
}

test('clips are kept or removed in their order, and their keys go with them', async () => {
  const source = withClips('idle', 'run1', 'jump', 'run2');
  const kept = await convert(source, '--keep-clips', 'run?,idle');
  assert.deepEqual(names(kept.json.animations), ['idle', 'run1', 'run2']);
  assert.deepEqual(curves(kept, 'run2')[0].values, [0, 0, 0, 0, 4, 0]);
  const rest = await convert(source, '--remove-clips', 'run?,idle');
  assert.deepEqual(names(rest.json.animations), ['jump']);
  const none = await convert(source, '--remove-clips', '*');
  assert.equal(none.json.animations, undefined);
  assert.equal(none.json.accessors.length, source.json.accessors.length - 8);
});

test('each kind is renamed, with colons and equals signs in the names', async () => {
  const { json } = await convert(withClips('a|b', undefined), ...[
    'node:rig:a=b=rig:c=d', 'mesh:shape=body', 'material:paint=skin', 'morph:on=out',
    'clip:a|b=run', 'clip:1=second', 'clip:run=run',
  ].flatMap((value) => ['--rename', value]));
  assert.deepEqual([json.nodes[1], json.meshes[0], json.materials[0], ...json.animations]
    .map(({ name }) => name), ['rig:c=d', 'body', 'skin', 'run', 'second']);
  assert.deepEqual(json.meshes[0].extras.targetNames, ['up', 'out']);
});

for (const [flag, value, status, message] of [
  ['--keep-clips', 'run,Swim', 1, /"Swim"/],
  ['--remove-clips', 'rum', 1, /did you mean run/],
  ['--in-place', 'x*', 1, /"x\*"/],
  ['--rename', 'clip:run=idle', 1, /"idle" is taken/],
  ['--rename', 'morph:up=on', 1, /"on" is taken/],
  ['--rename', 'morph:down=x', 1, /"down"/],
  ['--rename', 'node:toe=x', 1, /"toe"/],
  ['--rename', 'bone:knee=x', 2, /bone:knee/],
  ['--rename', 'clip:run=', 2, /KIND:OLD=NEW/],
  ['--cut-clip', 'idle=run:0:1', 1, /"idle" is taken/],
  ['--cut-clip', 'x=swim:0:1', 1, /"swim"/],
  ['--cut-clip', 'x=run:0.5:0.5', 1, /from 0.5 to 0.5/],
  ['--cut-clip', 'x=run:1:2', 1, /from 1 to 2/],
  ['--cut-clip', 'x=run:-1:1', 1, /from -1 to 1/],
  ['--cut-clip', 'x=run:1', 2, /NEW=OLD:FROM:TO/],
]) {
  test(`${flag} ${value} is refused, and writes nothing`, () => {
    const folder = new Folder({ 'in.glb': withClips('idle', 'run') });
    const { stderr } = folder.run(['convert', 'in.glb', 'out.glb', flag, value], { status });
    assert.match(stderr, message);
    assert.deepEqual(folder.list(), ['in.glb']);
  });
}

const TIMES = [0.25, 1, 1.5, 2];
const wavy = (count) => Array.from({ length: count }, (_, i) => Math.sin(i * i));

for (const interpolation of ['STEP', 'LINEAR', 'CUBICSPLINE']) {
  test(`a cut of ${interpolation} keys plays as its source did`, async () => {
    const count = TIMES.length * (interpolation === 'CUBICSPLINE' ? 3 : 1);
    const keys = (width) => ({ times: TIMES, interpolation, values: wavy(width * count) });
    const channels = [{ node: 1, ...keys(3) }, { path: 'weights', ...keys(2) },
      { pointer: '/nodes/2/scale', ...keys(3) }];
    const gltf = addClip(withClips(), 'a:b', channels);
    gltf.use('KHR_animation_pointer');
    const ranges = [[0, 1.25], [0.5, 0.75], [1, 1.5], [0.625, 9]];
    const model = await convert(gltf,
      ...ranges.flatMap(([from, to], i) => ['--cut-clip', `cut${i}=a:b:${from}:${to}`]));
    ranges.forEach(([from, to], i) => curves(model, `cut${i}`).forEach((cut, k) => {
      const length = Math.min(to, 2) - from;
      assert.deepEqual([cut.times[0], cut.times.at(-1)], [0, length]);
      for (let time = 0; time <= length; time += 1 / 32) {
        assertClose(sample(cut, time), sample(channels[k], from + time), 1e-5);
      }
    }));
  });
}

test('a cut through a spline of rotations follows it', async () => {
  const still = [0, 0, 0, 0];
  const turn = { path: 'rotation', interpolation: 'CUBICSPLINE', times: [0, 1, 2], values: [
    still, [0, 0, 0, 1], [0.5, 0, 0, 0],
    still, [0, 0.8, 0, 0.6], still,
    still, [0.6, 0, 0.8, 0], still,
  ].flat() };
  const model = await convert(addClip(mesh(), 'turn', [turn]), '--cut-clip', 'turn=turn:0.4:1.6');
  assert.deepEqual(names(model.json.animations), ['turn']);
  const unit = (q) => q.map((x) => x / Math.hypot(...q));
  for (let time = 0; time < 1.2; time += 0.013) {
    assertClose(unit(sample(curves(model, 'turn')[0], time)), unit(sample(turn, 0.4 + time)), 1e-5);
  }
});

test('a cut keeps visibility as bytes', async () => {
  const gltf = mesh();
  gltf.use('KHR_animation_pointer', 'KHR_node_visibility');
  gltf.json.nodes[0].extensions = { KHR_node_visibility: { visible: true } };
  gltf.clip({ name: 'blink', pointer: '/nodes/0/extensions/KHR_node_visibility/visible',
    path: 'weights', times: [0, 1, 2], values: Uint8Array.of(1, 0, 1), interpolation: 'STEP' });
  const { json, binary } = await convert(gltf, '--cut-clip', 'blink=blink:0.5:1.5');
  assert.equal(json.accessors[json.animations[0].samplers[0].output].componentType, 5121);
  assert.deepEqual(curves({ json, binary }, 'blink')[0].values, [1, 0, 0]);
});

/** Node 3 is an armature in centimetres with Z up, and holds the hip (1) and a target (4). */
function character() {
  const gltf = addSkin(mesh());
  const rotation = [-Math.SQRT1_2, 0, 0, Math.SQRT1_2];
  gltf.add('nodes', { rotation, scale: [0.01, 0.01, 0.01], children: [1, 4] });
  gltf.add('nodes', { name: 'target' });
  gltf.json.scenes[0].nodes = [0, 3];
  gltf.json.skins[0].joints.push(4);
  return gltf;
}

const stride = (node, values) => ({ node, times: [0, 1, 2], values });
const WALK = [1, 2, 90, 6, 62, 95, 1, 102, 100];
const HELD = [1, 2, 90, 6, 12, 95, 1, 2, 100];

async function inPlace(gltf, channels) {
  const model = await convert(addClip(gltf, 'walk', channels), '--in-place', 'walk');
  return curves(model, 'walk').map(({ values }) => values);
}

test('the hips lose their travel, keep their sway and rise, and limbs are left alone', async () => {
  const kick = [0, 0, 0, 5, 5, 0, 9, 9, 0];
  assertClose(await inPlace(character(), [stride(2, kick), stride(1, WALK)]), [kick, HELD], 1e-4);
  assertClose(await inPlace(character(), [stride(2, kick), stride(1, HELD)]), [kick, HELD], 1e-4);
});

test('the armature and the hips may both carry travel', async () => {
  assertClose(await inPlace(character(), [stride(1, WALK), stride(3, [0, 0, 0, 2, 1, 1, 2, 3, 2])]),
    [HELD, [0, 0, 0, 1, 1, 0, 0, 3, 0]], 1e-4);
});

test('a target beside the hips keeps its place by them, unless it stayed behind', async () => {
  const ahead = [0, 0, 0, 0, 50, 0, 0, 120, 0];
  const along = await inPlace(character(), [stride(4, ahead), stride(1, WALK)]);
  assertClose(along[0], [0, 0, 0, 0, 0, 0, 0, 20, 0], 1e-4);
  const behind = [0, 0, 0, 0, 5, 0, 0, 9, 0];
  assertClose((await inPlace(character(), [stride(4, behind), stride(1, WALK)]))[0], behind);
});

test('what hangs from such a target does not lose the travel twice', async () => {
  const gltf = character();
  gltf.json.nodes[4].children = [gltf.add('nodes', {})];
  const reach = [0, 0, 0, 0, 40, 0, 0, 80, 0];
  assertClose(await inPlace(gltf, [stride(5, reach), stride(4, WALK), stride(1, WALK)]),
    [reach, HELD, HELD], 1e-4);
});

test('a spline that a pointer drives loses its travel between its keys too', async () => {
  const gltf = mesh();
  gltf.use('KHR_animation_pointer');
  const walk = { pointer: '/nodes/0/translation', interpolation: 'CUBICSPLINE', times: [0, 2],
    values: [0, 0, 0, 0, 0, 0, 1, 2, 3, 3, 2, 1, 4, 1, 6, 0, 0, 0] };
  const [values] = await inPlace(gltf, [walk]);
  for (const time of [0, 0.3, 1.1, 2]) {
    const [x, y, z] = sample(walk, time);
    assertClose(sample({ ...walk, values }, time), [x - 2 * time, y, z - 3 * time], 1e-5);
  }
});

test('keys that the root shares with a limb or another clip stay for those', async () => {
  const gltf = addClip(character(), 'walk', [stride(1, WALK)]);
  const [clip] = gltf.json.animations;
  clip.channels.push({ sampler: 0, target: { node: 2, path: 'translation' } });
  gltf.add('animations', { ...clip, name: 'other' });
  const model = await convert(gltf, '--in-place', 'walk');
  assertClose([...curves(model, 'walk'), ...curves(model, 'other')].map(({ values }) => values),
    [HELD, WALK, WALK, WALK], 1e-4);
});

test('a skeleton with no mesh is held in place', async () => {
  const gltf = character();
  gltf.json.nodes[0] = {};
  assertClose(await inPlace(gltf, [stride(1, WALK)]), HELD, 1e-4);
});

test('each allocation may fail in the steps on clips', () => {
  const gltf = addMorph(character(), 'up', [0, 1, 0]);
  const turn = { node: 2, path: 'rotation', interpolation: 'CUBICSPLINE', values: [
    0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0] };
  addClip(gltf, 'walk', [stride(1, WALK), turn]).json.animations[0].channels
    .push({ sampler: 0, target: { node: 4, path: 'translation' } });
  const steps = [
    { step: 'in-place', clips: 'walk' }, { step: 'cut-clip', clip: 'part=walk:0.5:1.5' },
    { step: 'rename', name: 'clip:walk=run' }, { step: 'rename', name: 'morph:up=rise' },
    { step: 'keep-clips', clips: 'run,part' }, { step: 'remove-clips', clips: 'run' },
  ];
  const folder = new Folder({ 'in.glb': gltf, 'recipe.json': JSON.stringify({ steps }) });
  const { status, stdout, stderr } =
    runIn(folder, tool('exhaust'), ['in.glb', 'recipe', 'recipe.json']);
  assert.equal(status, 0, stderr);
  assert.ok(Number(stdout) > 50);
});

test("an only clip with an exporter's name takes its file's, but not in glTF", async () => {
  const motion = (...takes) => {
    const fbx = new Fbx();
    const bone = fbx.bone('Hips');
    takes.forEach((take) => fbx.animate(fbx.take(take, 0, 1), bone, 'Lcl Translation',
      { X: { times: [0, 1], values: [0, 1] } }));
    return fbx.toBinary();
  };
  for (const [file, contents, expected] of [
    ['Fast Run.fbx', motion('mixamo.com'), ['Fast Run']],
    ['Run.fbx', motion('Armature|mixamo.com|Layer0'), ['Run']],
    ['Run.fbx', motion('sprint'), ['sprint']],
    ['Run.fbx', motion('Take 001', 'mixamo.com'), ['Take 001', 'mixamo.com']],
    ['Run.glb', withClips('mixamo.com'), ['mixamo.com']],
  ]) {
    const folder = new Folder({ [file]: contents });
    folder.run(['convert', file, 'out.glb']);
    assert.deepEqual(names((await folder.load('out.glb')).json.animations), expected);
  }

  // The name that the artist's program shows still selects it, and can be given back.
  const folder = new Folder({ 'Run.fbx': motion('Take 001') });
  const posed = (clip) => {
    folder.run(['pose', 'Run.fbx', 'out.glb', '--clip', clip, '--time', '0.5']);
    return folder.read('out.glb');
  };
  assert.deepEqual(posed('Take 001'), posed('Run'));
  folder.run(['pose', 'Run.fbx', 'out.glb', '--clip', 'mixamo.com'], { status: 1 });
  folder.run(['convert', 'Run.fbx', 'out.glb', '--rename', 'clip:0=Take 001']);
  assert.deepEqual(names((await folder.load('out.glb')).json.animations), ['Take 001']);
});
