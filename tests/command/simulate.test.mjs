// `simulate`: the run, its clip and its keys.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Vector3 } from 'three';
import {
  WEIGHTLESS, box, compose, drifted, keysOf, player, prepare, scene, simulate, turn,
} from './support/bodies.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addMorph } from './support/samples.mjs';

const FLOOR = { ground: { height: 0 } };
const CORNERS = Array.from({ length: 8 }, (_, i) => [i & 1, (i >> 1) & 1, i >> 2]);

function heap(count) {
  return scene(...Array.from({ length: count }, (_, i) =>
    box(`b${i}`, [(i % 3) * 0.9, 1 + 1.9 * i, (i % 2) * 0.4], { rotation: turn([1, i, 2], i) })));
}

/** A pusher that waits for `wait` seconds, and then goes 3 m along x in 2 s. */
function pushing(wait = 0) {
  const gltf = scene(box('pusher', [0, 0, 0]), box('crate', [2, 0, 0]));
  gltf.clip({ name: 'push', times: [wait, wait + 2], values: [0, 0, 0, 3, 0, 0] });
  return gltf;
}

const PUSH = { ...FLOOR, bodies: [{ node: '*' }, { node: 'pusher', type: 'animated' }] };

test('a free fall is g t² / 2', async () => {
  const result = await simulate(scene(box('stone', [0, 0, 0])), { ground: null },
    '--to', '2', '--substeps', '100');
  for (const time of [0, 0.5, 1, 2]) {
    assertClose(result.placeAt('stone', time), [0, -9.81 * time ** 2 / 2, 0], 1e-5);
  }
  const { frames, settled, substeps, ground_height: height } = result.report;
  assert.deepEqual([frames, settled, substeps, height], [121, false, 100, null]);
});

test('with no file, boxes fall for 5 s to the lowest point of the scene', async () => {
  const result = await simulate(scene(box('low', [0, -7, 0]), box('high', [3, -4, 0])));
  assertClose(result.placeAt('low', 5), [0, -7, 0], 5e-3);
  assertClose(result.placeAt('high', 5), [3, -7, 0], 5e-3);
  assert.deepEqual(result.json.animations.map(({ name }) => name), ['simulation']);
  assert.deepEqual([result.report.frames, result.report.settled, result.codes], [301, true, []]);
  assert.equal(result.clip.duration, 5);
  assert.match(result.stdout, /301 frames, 5 s, settled/);
});

test('the default floor lies under the shapes, and under meshes that are no bodies', async () => {
  const gltf = () => scene(box('slab', [0, 0, 0], { scale: [4, 1, 1] }), box('prop', [9, -1, 0]));
  const height = async (shape) =>
    (await simulate(gltf(), { bodies: [{ node: 'slab', shape }] }, '--to=0')).report.ground_height;
  assertClose([await height('box'), await height('sphere')], [-1, -1.5]);
});

test('frames are round((to - from) × fps) + 1, and the clip lasts from first to last', async () => {
  for (const [from, to, fps, frames] of [[0, 0, 60, 1], [1, 2.02, 24, 25], [0.5, 0.6, 29.97, 4]]) {
    for (const type of ['dynamic', 'static']) {
      const result = await simulate(scene(box('it', [0, 0, 0])), { bodies: [{ node: 'it', type }] },
        `--from=${from}`, `--to=${to}`, `--fps=${fps}`);
      assert.deepEqual([result.report.frames, result.codes], [frames, []]);
      assertClose(result.clip.duration, (frames - 1) / fps);
    }
  }
});

test('a later entry overrides an earlier one key by key, and a name beats a glob', async () => {
  const gltf = scene(box('a1', [0, 0, 0]), box('a[1]', [0, 5, 0]), box('b', [0, 9, 0]));
  const result = await simulate(gltf, { ...WEIGHTLESS, bodies: [
    { node: 'a*', velocity: [1, 0, 0] }, { node: 'a[1]', velocity: [2, 0, 0] },
    { node: 'a?', friction: 0 }] }, '--to=1');
  assertClose([0, 1].map((node) => keysOf(result, node, 'translation').at(-1)[0]), [1, 2]);
  assert.equal(result.report.bodies.dynamic, 2);
});

test('mass and density replace each other, as a collision shows', async () => {
  const speedAfter = async (...entries) => {
    const bodies = [{ node: '*', shape: 'sphere', mass: 1 }, { node: 'a', velocity: [4, 0, 0] },
      ...entries.map((entry) => ({ node: 'b', ...entry }))];
    const { placeAt } = await simulate(scene(box('a', [0, 0, 0]), box('b', [2, 0, 0])),
      { ...WEIGHTLESS, bodies }, '--to=2');
    return placeAt('b', 2)[0] - placeAt('b', 1)[0];
  };
  assertClose(await speedAfter({ density: 3 / (Math.PI / 6) }), 4 / (1 + 3), 0.01);
  assertClose(await speedAfter({ density: 500 }, { mass: 7 }), 4 / (1 + 7), 0.01);
});

test('a static mesh is hollow where its box is not', async () => {
  const gltf = scene(box('room', [0, 0, 0], { scale: [6, 6, 6] }), box('crate', [2, 3, 2]));
  const bodies = [{ node: 'crate' }, { node: 'room', type: 'static', shape: 'mesh' }];
  const result = await simulate(gltf, { ground: null, bodies });
  assertClose(result.placeAt('crate', 5), [2, 0, 2], 0.01);
});

test('an animated body pushes, to the end of its clip, which stays', async () => {
  const result = await simulate(pushing(), PUSH);
  assert.equal(result.report.frames, 121);
  assertClose(result.placeAt('pusher', 1), [1.5, 0, 0]);
  assertClose(result.placeAt('crate', 0.5), [2, 0, 0], 5e-3);
  assertClose(result.placeAt('crate', 2), [4, 0, 0], 0.05);
  assert.deepEqual(result.json.animations.map(({ name }) => name), ['push', 'simulation']);
  assert.deepEqual(result.codes, []);
});

test('--clip chooses the driver, and a static body that it moves is animated', async () => {
  const gltf = pushing();
  gltf.clip({ name: 'back', values: [0, 0, 0, -1, 0, 0] });
  const bodies = { bodies: [{ node: '*' }, { node: 'pusher', type: 'static' }] };
  const result = await simulate(gltf, bodies, '--clip', 'back');
  assertClose([result.placeAt('pusher', 5), result.placeAt('crate', 5)], [[-1, 0, 0], [2, 0, 0]],
    5e-3);
  assert.deepEqual([result.codes, result.report.bodies.animated], [['body-retyped'], 1]);
});

const CARRIED = {
  lines: { values: [0, 0, 0, 1, 2, 3, 5, 0, 0] },
  steps: { values: [0, 0, 0, 1, 2, 3, 5, 0, 0], interpolation: 'STEP' },
  arcs: { path: 'rotation', values: [0, 1, 2.5].flatMap((angle) => turn([1, 1, 0], angle)) },
  splines: {
    interpolation: 'CUBICSPLINE', values: Array.from({ length: 27 }, (_, i) => Math.sin(i * i)),
  },
  weights: { path: 'weights', values: [0, 1, 0.25] },
};

for (const [kind, channel] of Object.entries(CARRIED)) {
  test(`the clip carries the ${kind} of other nodes, shifted by --from`, async () => {
    const gltf = addMorph(scene(box('prop', [0, 0, 0]), box('it', [9, 0, 0])), 'up', [0, 1, 0]);
    gltf.clip({ name: 'old', times: [0.5, 1, 3], ...channel });
    const old = await player(gltf.toGlb(), 'old');
    const state = ({ matrixWorld, morphTargetInfluences }) =>
      [...matrixWorld.elements, ...morphTargetInfluences];
    for (const [from, to] of [[0.75, 2], [0, 4], [1.5, 2.5]]) {
      const result = await simulate(gltf, { bodies: [{ node: 'it' }] }, `--from=${from}`,
        `--to=${to}`);
      assertClose(result.clip.duration, to - from);
      for (let time = 0.01; time < to - from; time += 0.11) {
        const expected = state(old.nodeAt('prop', from + time));
        assertClose(state(result.nodeAt('prop', time)), expected, 1e-5);
      }
    }
  });
}

test('running again replaces the simulation, which drives only if it is asked to', async () => {
  const first = await simulate(scene(box('it', [0, 9, 0])), FLOOR);
  const again = await simulate(first.glb, FLOOR, '--from=3', '--to=4');
  assert.deepEqual([again.json.animations.length, again.codes], [1, ['clip-replaced']]);
  assertClose(again.placeAt('it', 0), [0, 9, 0]);
  const onward = await simulate(first.glb, FLOOR, '--from=3', '--to=4', '--clip=simulation');
  assertClose(onward.placeAt('it', 0), first.placeAt('it', 3), 1e-5);
});

test('--rest stores the last frame of all nodes, and adds no clip', async () => {
  const played = await simulate(pushing(), PUSH);
  const rested = await simulate(pushing(), PUSH, '--rest');
  for (const name of ['pusher', 'crate']) {
    assertClose(rested.worldAt(name).elements, played.worldAt(name, 2).elements, 1e-5);
  }
  assert.deepEqual(rested.json.animations.map(({ name }) => name), ['push']);
  assert.equal(rested.report.frames, 121);
});

test('--until-settled waits for a fall, a throw and a late pusher', async () => {
  const secondsOf = async (gltf, bodies, ...options) => {
    const { report, clip } = await simulate(gltf, bodies, '--until-settled', ...options);
    assertClose(clip.duration, (report.frames - 1) / 60, 1e-5);
    return report.settled ? clip.duration : -clip.duration;
  };
  const at = (height) => scene(box('it', [0, height, 0]));
  assertClose(await secondsOf(at(9.81 / 2), FLOOR), 1.3, 0.15);
  const thrown = { ...FLOOR, bodies: [{ node: 'it', velocity: [0, 9.81, 0] }] };
  assertClose(await secondsOf(at(0), thrown), 2.3, 0.15);
  assertClose(await secondsOf(pushing(6), PUSH), 8 + 1.5 / (0.5 * 9.81) + 0.25, 0.15);
  assert.equal(await secondsOf(at(0), { ground: null }), -60);
  assert.equal(await secondsOf(at(0), { ground: null }, '--to=2'), -2);
});

test('dropped keys move no corner by more than the tolerance', async () => {
  const all = await simulate(heap(6), FLOOR, '--tolerance=0');
  assert.equal(all.report.keys, 6 * 2 * 301);
  const corners = (result, name, time) => {
    const world = result.worldAt(name, time);
    return CORNERS.map((corner) => new Vector3(...corner).applyMatrix4(world));
  };
  let keys = all.report.keys;
  for (const [options, bound] of [[[], 1e-3], [['--tolerance=2cm'], 0.02]]) {
    const result = await simulate(heap(6), FLOOR, ...options);
    assert.ok(result.report.keys < keys * 0.8, `${result.report.keys} keys`);
    keys = result.report.keys;
    for (let i = 0; i < 6 * 301; i++) {
      const [name, time] = [`b${i % 6}`, Math.floor(i / 6) / 60];
      const exact = corners(all, name, time);
      corners(result, name, time).forEach((p, k) => assert.ok(p.distanceTo(exact[k]) <= bound));
    }
  }
});

test('a fast spin keeps its turns and its signs, and one too fast is warned of', async () => {
  const spinning = (rate) => ({ node: 'it', shape: 'sphere', spin: [0, rate, 0] });
  const run = (rate) => simulate(scene(box('it', [0, 0, 0])),
    { ...WEIGHTLESS, bodies: [spinning(rate)] }, '--to=1', '--tolerance=1000%');
  const result = await run(8 * Math.PI);
  const axes = (matrix) => matrix.elements.slice(0, 12);
  for (const time of [0.11, 0.37, 0.93]) {
    assertClose(axes(result.worldAt('it', time)),
      axes(drifted(compose({}), spinning(8 * Math.PI), time)), 1e-4);
  }
  const keys = keysOf(result, 0, 'rotation');
  keys.slice(1).forEach((key, i) => assert.ok(key[1] * keys[i][1] + key[3] * keys[i][3] > 0.7));
  assert.deepEqual([result.codes, (await run(200)).codes], [[], ['spin-aliased']]);
});

test('the bytes do not depend on threads or vector instructions', () => {
  const { folder, words } = prepare(heap(60), FLOOR);
  const bytes = (threads, env) => {
    folder.run([...words, '--to=3', '--threads', threads], { env });
    return folder.read('out.glb');
  };
  const first = bytes('1');
  assert.ok(first.equals(bytes('3')));
  assert.ok(first.equals(bytes('3', { MESHWRIGHT_SIMD: 'off' })));
});

test('the example knocks its tower over', async () => {
  const example = (name) => fs.readFileSync(new URL(`../../examples/${name}`, import.meta.url));
  const folder = new Folder({ 'a.gltf': example('tower.gltf'), 'a.json': example('tower.json') });
  folder.run(['simulate', 'a.gltf', 'a.glb', '--bodies', 'a.json', '--strict']);
  const { placeAt } = await player(folder.read('a.glb'));
  assert.ok(placeAt('block5', 5)[1] < placeAt('block5', 0)[1] / 2);
});
