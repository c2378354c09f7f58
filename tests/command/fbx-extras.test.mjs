import assert from 'node:assert/strict';
import { test } from 'node:test';
import { int32 } from './support/fbx-encode.mjs';
import { Fbx, convertFbx, userValue } from './support/fbx.mjs';

const tag = (text) => ({ tag: userValue('KString', [text], 'U') });

for (const form of ['toBinary', 'toAscii']) {
  test(`user properties of each type become extras (${form})`, async () => {
    const fbx = new Fbx();
    fbx.mesh('door', {
      health: userValue('Integer', [int32(75), int32(0), int32(100)]),
      mass: userValue('Number', [2.5]),
      locked: userValue('Bool', [int32(1)]),
      'a "name"': userValue('KString', ['C:\\doors "old"'], 'U'),
      empty: userValue('KString', [''], 'U'),
      push: userValue('Vector', [1, 2, 3]),
      tint: userValue('ColorAndAlpha', [1, 0.5, 0, 1]),
      state: userValue('Enum', [int32(1), 'open~shut~ajar']),
      unlabelled: userValue('Enum', [int32(4), 'open']),
      currentUVSet: userValue('KString', ['map1'], 'U'),
      internal: userValue('int', [int32(3)], 'UH'),
      UDP3DSMAX: userValue('KString', ['MapChannel:1 = UVChannel_1'], 'U'),
      notes: userValue('KString', [' '], 'U'),
      ordinary: 5,
    });
    const { json } = await convertFbx(fbx[form]());
    assert.deepEqual(json.nodes[0].extras, {
      health: 75, mass: 2.5, locked: true, 'a "name"': 'C:\\doors "old"', empty: '',
      push: [1, 2, 3], tint: [1, 0.5, 0, 1], state: 'shut', unlabelled: 4,
    });
  });
}

test('meshes, cameras, lamps and bones have their own', async () => {
  const fbx = new Fbx();
  const { children } = fbx.geometry();
  const geometry = fbx.add('Geometry', 'tagged', 'Mesh', {
    properties: tag('mesh'), children: children.slice(1),
  });
  const bone = fbx.bone('bone', { side: userValue('KString', ['left']) });
  fbx.attribute(bone, 'LimbNode', tag('bone'));
  fbx.mesh('body', {}, { geometry });
  fbx.attribute(fbx.model('eye'), 'Camera', tag('camera'));
  fbx.attribute(fbx.model('sun'), 'Light', tag('lamp'));
  const { json } = await convertFbx(fbx);
  const owners = [json.meshes[0], json.cameras[0], json.extensions.KHR_lights_punctual.lights[0]];
  assert.deepEqual(owners.map(({ extras }) => extras.tag), ['mesh', 'camera', 'lamp']);
  assert.deepEqual(json.nodes[0].extras, { tag: 'bone', side: 'left' });
  assert.equal(json.nodes[1].extras, undefined);
});

test('a node with animated visibility keeps its extras', async () => {
  const fbx = new Fbx();
  const keys = { Visibility: { times: [0, 1], values: [1, 0], kind: 'constant' } };
  fbx.animate(fbx.take('blink'), fbx.mesh('lid', tag('lid')), 'Visibility', keys);
  const [node] = (await convertFbx(fbx)).json.nodes;
  assert.deepEqual(node.extras, { tag: 'lid' });
  assert.ok(node.extensions.KHR_node_visibility);
});

test('a value that JSON cannot hold is a warning', async () => {
  const fbx = new Fbx();
  fbx.mesh('door', { reach: userValue('Number', [Infinity]) });
  const { json, warnings } = await convertFbx(fbx);
  assert.equal(json.nodes[0].extras, undefined);
  assert.deepEqual(warnings.map(({ code }) => code), ['feature-dropped']);
});
