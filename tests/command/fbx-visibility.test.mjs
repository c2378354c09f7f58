import assert from 'node:assert/strict';
import { test } from 'node:test';
import { int32 } from './support/fbx-encode.mjs';
import { Fbx, convertFbx } from './support/fbx.mjs';

const INDEPENDENT = { 'Visibility Inheritance': int32(0) };

/** The file's nodes whose meshes KHR_node_visibility leaves on show. */
function shown({ json }) {
  const below = (index) => {
    const { name, mesh, children = [], extensions } = json.nodes[index];
    const own = mesh === undefined ? [] : [name.replace(/_visibility$/, '')];
    const hidden = extensions?.KHR_node_visibility?.visible === false;
    return hidden ? [] : [...own, ...children.flatMap(below)];
  };
  return json.scenes[0].nodes.flatMap(below).sort();
}

async function shownAt({ folder }, seconds) {
  const moment = ['--clip', '0', '--time', String(seconds), '--pointers'];
  folder.run(['pose', 'out.glb', 'posed.glb', ...moment]);
  return shown(await folder.load('posed.glb'));
}

function family(fbx, properties) {
  const top = fbx.mesh('top', properties);
  const heir = fbx.mesh('heir', {}, { parent: top });
  const free = fbx.mesh('free', INDEPENDENT, { parent: heir });
  fbx.mesh('leaf', {}, { parent: free });
  fbx.mesh('other', {}, { parent: top });
  return { top, heir };
}

test('a child that does not inherit visibility shows below hidden ancestors', async () => {
  const fbx = new Fbx();
  family(fbx, { Visibility: 0 });
  assert.deepEqual(shown(await convertFbx(fbx)), ['free', 'leaf']);
});

test('it needs no helper where nothing is ever hidden', async () => {
  const fbx = new Fbx();
  family(fbx, {});
  assert.equal((await convertFbx(fbx)).json.nodes.length, 5);
});

test('animated visibility reaches the children that inherit it, and no others', async () => {
  const fbx = new Fbx();
  const { top, heir } = family(fbx, {});
  const take = fbx.take('blink', 0, 3);
  const keys = (values) => ({ Visibility: { times: [0, 1, 2], values, kind: 'constant' } });
  fbx.animate(take, top, 'Visibility', keys([1, 0, 1]));
  fbx.animate(take, heir, 'Visibility', keys([1, 1, 0]));
  const model = await convertFbx(fbx);
  assert.deepEqual(await shownAt(model, 0.5), ['free', 'heir', 'leaf', 'other', 'top']);
  assert.deepEqual(await shownAt(model, 1.5), ['free', 'leaf']);
  assert.deepEqual(await shownAt(model, 2.5), ['free', 'leaf', 'other', 'top']);
});

test('"Show" hides a node\'s own mesh alone', async () => {
  const fbx = new Fbx();
  const parent = fbx.mesh('parent', { Show: int32(0) });
  fbx.mesh('child', {}, { parent });
  fbx.mesh('lone', { Show: int32(0) });
  assert.deepEqual(shown(await convertFbx(fbx)), ['child']);
});

for (const [application, expected] of [['Maya', ['kept']], ['3ds Max', ['child', 'kept']]]) {
  test(`a display layer that is off, from ${application}`, async () => {
    const fbx = Object.assign(new Fbx(), { application });
    const addLayer = (show) => fbx.add('CollectionExclusive', 'layer', 'DisplayLayer', {
      kind: 'DisplayLayer', properties: { Show: int32(show) },
    });
    const parent = fbx.connect(fbx.mesh('member'), addLayer(0));
    fbx.mesh('child', {}, { parent });
    fbx.connect(fbx.mesh('kept'), addLayer(1));
    assert.deepEqual(shown(await convertFbx(fbx)), expected);
  });
}

function lodGroup(properties) {
  const fbx = new Fbx();
  const parent = fbx.model('rock', {}, { subtype: 'LodGroup' });
  fbx.attribute(parent, 'LodGroup', properties);
  fbx.mesh('fine', { Visibility: 0 }, { parent });
  fbx.mesh('middle', {}, { parent });
  fbx.mesh('coarse', INDEPENDENT, { parent: fbx.model('far', {}, { parent }) });
  return convertFbx(fbx);
}

test('a LOD group shows its finest level, keeps the others, and says so', async () => {
  const model = await lodGroup({});
  assert.deepEqual(shown(model), ['fine']);
  assert.equal(model.json.meshes.length, 3);
  assert.deepEqual(model.warnings.map(({ code }) => code), ['feature-dropped']);
});

test('a level that is set to hide is passed over', async () => {
  assert.deepEqual(shown(await lodGroup({ 'DisplayLevels|Level0': int32(2) })), ['middle']);
});
