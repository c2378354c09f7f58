// `simulate`: the joints of a bodies file, in its units and by its names.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Vector3 } from 'three';
import { WEIGHTLESS, box, prepare, scene, simulate } from './support/bodies.mjs';
import { assertClose } from './support/run.mjs';

const DEGREE = Math.PI / 180;
const SKY = { ground: null };

const centreAt = (result, name, time) =>
  new Vector3(0.5, 0.5, 0.5).applyMatrix4(result.worldAt(name, time)).toArray();

test('a motor swings a door about its origin, in degrees a second, to its limit', async () => {
  const result = await simulate(scene(box('door', [2, 0, 0]), box('frame', [1, 0, 0])), {
    ...SKY,
    bodies: [{ node: 'door' }, { node: 'frame', type: 'static' }],
    joints: [{ type: 'hinge', body: 'door', to: 'frame', axis: [0, 2, 0], limits: [null, 110],
      motor: { speed: 60 } }],
  }, '--to', '3', '--tolerance', '0');
  for (const [time, angle] of [[1, 60 * DEGREE], [3, 110 * DEGREE]]) {
    assertClose(result.worldAt('door', time).elements.slice(0, 3),
      [Math.cos(angle), 0, -Math.sin(angle)], 1e-4);
    assertClose(result.placeAt('door', time), [2, 0, 0], 1e-4);
  }
});

test('a glob joins each body that it matches, and a weak joint breaks', async () => {
  const gltf = scene(box('shelf0', [0, 0, 0]), box('shelf1', [2, 0, 0]), box('shelf2', [4, 0, 0]));
  const result = await simulate(gltf, {
    ...SKY,
    bodies: [{ node: '*', mass: 1 }, { node: 'shelf0', type: 'static' },
      { node: 'shelf2', mass: 2 }],
    joints: [{ type: 'fixed', body: 'shelf*', to: 'shelf0', break_force: 15 }],
  }, '--to', '1');
  assertClose(result.placeAt('shelf1', 1), [2, 0, 0], 1e-4);
  assertClose(result.placeAt('shelf2', 1), [4, -9.81 / 2, 0], 2e-3);
  assert.deepEqual([result.report.joints, result.report.broken_joints], [2, 1]);
});

test('a slider and a rope are in metres, and a rope is tied to the centre', async () => {
  const result = await simulate(scene(box('lift', [0, 0, 0]), box('lamp', [4, 0, 0])), {
    ...SKY,
    joints: [{ type: 'slider', body: 'lift', axis: [0, 1, 0], limits: [-1.5, 0] },
      { type: 'distance', body: 'lamp', at: [4.5, 2.5, 0.5], limits: [0, 3] }],
  }, '--to', '2');
  assertClose(result.placeAt('lift', 2), [0, -1.5, 0], 2e-3);
  assertClose(centreAt(result, 'lamp', 2), [4.5, -0.5, 0.5], 2e-3);
});

test('a node below a body stands for it, and gives the pivot', async () => {
  const gltf = scene(box('sign', [0, 0, 0], { children: [1] }),
    { name: 'nail', translation: [-1, 0.5, 0.5] });
  const result = await simulate(gltf, {
    ...SKY, joints: [{ type: 'ball', body: 'nail', axis: [1, 0, 0], cone: 30 }],
  }, '--to', '2');
  assertClose(centreAt(result, 'sign', 2), [1.5 * Math.cos(30 * DEGREE) - 1, -0.25, 0.5], 2e-3);
});

test('an animated body carries what is joined to it', async () => {
  const gltf = scene(box('tug', [0, 0, 0]), box('barge', [-3, 0, 0]));
  gltf.clip({ name: 'tow', times: [0, 2], values: [0, 0, 0, 3, 0, 0] });
  const result = await simulate(gltf, {
    ...WEIGHTLESS,
    bodies: [{ node: '*' }, { node: 'tug', type: 'animated' }],
    joints: [{ type: 'distance', body: 'barge', to: 'tug' }],
  });
  assertClose(result.placeAt('barge', 2), [0, 0, 0], 2e-3);
});

test('a joint with no dynamic end gets a warning', async () => {
  const result = await simulate(scene(box('wall', [0, 0, 0]), box('crate', [2, 0, 0])), {
    bodies: [{ node: '*' }, { node: 'wall', type: 'static' }],
    joints: [{ type: 'fixed', body: 'wall' }],
  }, '--to', '0.1');
  assert.deepEqual(result.codes, ['joint-dropped']);
});

const HINGE = { type: 'hinge', body: 'door', to: 'frame', axis: [0, 1, 0] };
const WRONG_JOINTS = [
  [{ body: 'gate' }, '/body: "gate" names no body: it matches no node'],
  [{ to: 'lamp' }, '/to: "lamp" names no body: what it matches is not among the bodies'],
  [{ to: '*' }, '/to: "*" names 2 bodies'],
  [{ to: 'door' }, '/to: joins the body of node 0 "door" to itself'],
  [{ body: undefined }, ': has no "body"'],
  [{ type: undefined }, ': has no "type"'],
  [{ type: 'spring' }, '/type: "spring" is not one of fixed, hinge'],
  [{ axis: undefined }, '/axis: is missing'],
  [{ type: 'slider', axis: [0, 0, 0] }, '/axis: is missing or has no length'],
  [{ limits: [110, 0] }, '/limits: are crossed'],
  [{ limits: [1, 2, 3] }, '/limits: must be two numbers'],
  [{ type: 'fixed', limits: [0, 1] }, '/limits: mean nothing to a fixed joint'],
  [{ cone: 20 }, '/cone: is only for a ball joint'],
  [{ type: 'ball', cone: [20, 30] }, '/normal: must point across the axis'],
  [{ type: 'ball', motor: { speed: 1 } }, '/motor: is only for a hinge'],
  [{ motor: { speed: 1, force: 2 } }, '/motor/force: this key is not known'],
  [{ type: 'distance', to: undefined }, '/at: is missing'],
  [{ break_force: 0 }, '/break_force: must be above 0'],
  [{ pivot: [0, 0, 0] }, '/pivot: this key is not known'],
];

for (const [members, message] of WRONG_JOINTS) {
  test(`bodies.json: /joints/1${message}`, () => {
    const gltf = scene(box('door', [0, 0, 0]), box('frame', [1, 0, 0]), { name: 'lamp' });
    const { folder, words } = prepare(gltf, { joints: [HINGE, { ...HINGE, ...members }] });
    const { stderr } = folder.run(words, { status: 1 });
    assert.ok(stderr.includes(`bodies.json: /joints/1${message}`), stderr);
    assert.ok(!folder.list().includes('out.glb'));
  });
}
