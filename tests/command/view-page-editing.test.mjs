// The page of `view` in a browser: posing, rigging, painting and simulating.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { box, keysOf, scene } from './support/bodies.mjs';
import { between, sharedViewer } from './support/page.mjs';
import {
  bar, nodeNamed, pointsInThree, skinnedBar, tube, weightsOf,
} from './support/rigs.mjs';
import { assertClose } from './support/run.mjs';
import { cube } from './support/samples.mjs';
import { loadInThree } from './support/three.mjs';

const open = sharedViewer();

const { points: REST } = tube();
const KNEE = 2;
const jointOf = ([, y]) => Math.min(Math.floor(y), 2);

test('a dragged bone is saved as it was left, and can be undone and reset', async (context) => {
  // As in exported files, the knee has a clip, and a scale that is even only to a float's rounding.
  const gltf = skinnedBar({ jointOf });
  gltf.json.nodes[KNEE].scale = [1, 0.9999999, 1];
  gltf.clip({ node: KNEE, values: [0, 1, 0, 0, 2, 0] });
  const viewer = await open(context, gltf);
  await viewer.press('z', '2');
  assert.equal(await viewer.asksBeforeLeaving(), false);

  const { head, tail } = await viewer.bone('knee');
  await viewer.drag(between(head, tail), { x: head.x + 100, y: head.y });
  assert.equal(await viewer.role('treeitem', 'knee').getAttribute('aria-selected'), 'true');
  assertClose((await viewer.bone('knee')).tail.y, head.y, 1);
  assert.equal(await viewer.asksBeforeLeaving(), true);

  await viewer.click('Reset all');
  assertClose((await viewer.bone('knee')).tail.y, tail.y, 1);
  await viewer.press('Control+z');

  // A quarter turn clockwise about the knee, which is at a height of 1.
  const bent = REST.map(([x, y, z]) => (y < 1 ? [x, y, z] : [y - 1, 1 - x, z]));
  assertClose(await pointsInThree((await viewer.save()).bytes), bent, 0.02);
  assert.equal(await viewer.asksBeforeLeaving(), false);

  await viewer.press('m');
  const hip = await viewer.bone('hip');
  const grip = between(hip.head, hip.tail);
  await viewer.drag(grip, { x: grip.x - (hip.head.y - hip.tail.y), y: grip.y });
  assertClose((await viewer.save()).json.nodes[1].translation, [-1, 0, 0], 0.02);
});

test('a stroke is shown, saved, undone and redone, and weights are computed', async (context) => {
  const viewer = await open(context, skinnedBar());
  await viewer.press('z', '3');
  await viewer.click('foot', 'treeitem');
  await viewer.role('slider', 'Strength').fill('1');
  await viewer.press(']', ']', ']', ']');
  const { head, tail } = await viewer.bone('knee');
  const beside = { x: head.x + 14, y: between(head, tail).y };
  const isHot = async () => {
    const [red, , blue] = await viewer.colorAt(beside);
    return red > blue;
  };
  assert.equal(await isHot(), false);

  await viewer.drag(head, tail);
  assert.equal(await viewer.page.locator('.brush polygon').count(), 1);
  assert.equal(await isHot(), true);
  const painted = weightsOf(await viewer.save());
  painted.forEach(([hip, knee, foot], i) => {
    const [x, y, z] = REST[i];
    assertClose([hip + foot, knee], [1, 0]);
    // The stroke ran up the front from 1 to 2, with a radius of about 0.31.
    assert.ok(foot === 0 || (y > 0.5 && y < 2.5 && z > -0.1), `weight at ${REST[i]}`);
    assert.ok(foot > 0.99 || !(x === 0 && z > 0 && y > 1 && y < 2), `${foot} at ${REST[i]}`);
  });

  await viewer.click('Undo');
  assert.equal(await isHot(), false);
  assertClose(weightsOf(await viewer.save()), REST.map(() => [1, 0, 0]), 0);
  await viewer.click('Redo');
  assertClose(weightsOf(await viewer.save()), painted, 0);

  await viewer.click('Compute for all bones');
  const computed = weightsOf(await viewer.save());
  assert.ok(REST.every((point, i) => point[1] % 1 !== 0.5 || computed[i][jointOf(point)] > 0.7));
});

test('bones are drawn inside a mesh, moved, kept from loss, and bound', async (context) => {
  const viewer = await open(context, bar());
  await viewer.press('z', '2');
  for (const down of [0.85, 0.4, 0.15]) {
    await viewer.clickAt(await viewer.inCanvas(0.5, down));
  }
  await viewer.role('textbox', 'Name').fill('upper');
  await viewer.press('Enter');
  await viewer.drag((await viewer.bone('upper')).head, await viewer.inCanvas(0.5, 0.5));
  await viewer.click('Delete bone');
  assert.equal(await viewer.role('treeitem').count(), 1);
  await viewer.click('Undo');

  assert.equal(await viewer.asksBeforeLeaving(), true);
  await viewer.drop('other.glb', cube().toGlb());
  await viewer.click('Keep working');
  await viewer.click('Bind to the model');
  const saved = await viewer.save();

  // The middle of the picture is the middle of the bar, on its axis.
  const { scene: root } = await loadInThree(saved.bytes);
  root.updateMatrixWorld(true);
  assertClose(root.getObjectByName('upper').matrixWorld.elements.slice(12, 15), [0, 1.5, 0], 0.01);
  const skinned = saved.json.nodes.findIndex((node) => 'skin' in node);
  weightsOf(saved, skinned, ['bone_1', 'upper']).forEach((weights, i) => {
    const height = REST[i][1];
    assert.ok(Math.abs(height - 1.5) < 0.6 || weights[Number(height > 1.5)] > 0.9, `at ${height}`);
  });

  const bound = await viewer.bone('upper');
  await viewer.drag(between(bound.head, bound.tail), await viewer.inCanvas(0.8, 0.5));
  await viewer.click('Edit bones');
  assert.deepEqual(await viewer.bone('upper'), bound);
  await viewer.drop('other.glb', cube().toGlb());
  await viewer.click('Discard and open');
  assert.equal(await viewer.page.title(), 'other.glb – Meshwright');
  assert.equal(await viewer.asksBeforeLeaving(), false);
});

test('edited bones keep their clips, and a tab saves no other model', async (context) => {
  const gltf = skinnedBar({ jointOf });
  gltf.clip({ name: 'kick', node: KNEE, values: [0, 1, 0, 2, 1, 0] });
  const viewer = await open(context, gltf);
  await viewer.press('z', '2');
  await viewer.click('Edit bones');
  await viewer.click('knee', 'treeitem');
  await viewer.role('textbox', 'Name').fill('shin');
  await viewer.press('Enter');
  const { head, tail } = await viewer.bone('shin');
  await viewer.drag(head, between(head, tail, 0.3));
  await viewer.click('Bind to the model');
  const { bytes } = await viewer.save();
  assertClose((await pointsInThree(bytes, 0.5)).at(-1), REST.at(-1).with(0, REST.at(-1)[0] + 1),
    1e-3);

  await viewer.server.post('open?name=other.glb', cube().toGlb());
  await viewer.click('Save');
  await viewer.click('Download');
  assert.match(await viewer.role('dialog').textContent(), /nother tab has opened "other.glb"/);
  viewer.forgive(/status of 409/);
});

test('a crate falls on a shelf marked as static, and a run can be cancelled', async (context) => {
  const gltf = scene(box('post', [0, 0, 0]), box('shelf', [0, 2, 0]), box('crate', [0, 4, 0]));
  const viewer = await open(context, gltf);
  await viewer.press('z', '4');
  await viewer.clickAt(await viewer.inCanvas(0.5, 0.5));
  await viewer.clickAt(await viewer.inCanvas(0.5, 0.5));
  await viewer.role('treeitem', 'post').getByRole('button').click();
  assert.deepEqual(await viewer.page.locator('.legend span:has(.swatch)').allTextContents(),
    ['1 dynamic', '2 static']);

  await viewer.role('spinbutton', /Duration/).fill('2');
  await viewer.role('button', 'Run simulation').click();
  await viewer.click('Pause');
  assert.match(await viewer.role('status').textContent(), /121 frames.*come to rest/);
  const saved = await viewer.save();
  const [clip] = saved.json.animations;
  const crate = nodeNamed(saved, 'crate');
  assert.ok(clip.channels.every(({ target }) => target.node === crate));
  assertClose(keysOf(saved, crate, 'translation').at(-1), [0, 3, 0], 0.01);

  // Ten minutes of a heap that bounces for ever take far longer than the click on Cancel.
  const heap = Array.from({ length: 400 }, (_, i) => box('', [i % 5, 2 * i / 25, i % 25 / 5]));
  await viewer.drop('heap.glb', scene(...heap).toGlb());
  await viewer.role('spinbutton', /Duration/).fill('600');
  await viewer.role('slider', 'Bounce').fill('1');
  await viewer.role('button', 'Run simulation').click();
  await viewer.click('Cancel');
  assert.match(await viewer.role('status').textContent(), /Cancelled/);
  assert.ok(await viewer.role('button', 'Undo').isDisabled());
  viewer.forgive(/status of 422/);
});
