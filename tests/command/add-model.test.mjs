// --add-model FILE
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readAccessor } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { TRIANGLE, addMorph, addSkin, addTexture, mesh } from './support/samples.mjs';

const LIGHT = '/extensions/KHR_lights_punctual/lights';

/** Five nodes, and one of every other kind of object. */
function furnished(variants) {
  const gltf = addTexture(addMorph(addSkin(mesh()), 'up', [0, 1, 0]));
  gltf.use('KHR_lights_punctual', 'KHR_materials_variants', 'KHR_animation_pointer',
    'EXT_mesh_gpu_instancing');
  gltf.json.extensions = {
    KHR_lights_punctual: { lights: [{ type: 'point' }] },
    KHR_materials_variants: { variants: variants.map((name) => ({ name })) },
  };
  gltf.primitive.extensions = { KHR_materials_variants: { mappings: [{ material: 0,
    variants: [0, 1] }] } };
  gltf.json.textures[0].sampler = gltf.add('samplers', { wrapS: 33071 });
  const camera = gltf.add('cameras', { type: 'perspective', perspective: { yfov: 1, znear: 1 } });
  gltf.addRoot({ camera, extensions: { KHR_lights_punctual: { light: 0 } } });
  const { POSITION } = gltf.primitive.attributes;
  gltf.addRoot({ mesh: gltf.add('meshes', { primitives: [{ attributes: { POSITION } }] }),
    extensions: { EXT_mesh_gpu_instancing: { attributes: {
      TRANSLATION: gltf.accessor('VEC3', TRIANGLE) } } } });
  const values = [0, 0, 0, 1, 1, 1];
  gltf.clip({ name: 'walk', node: 2, values });
  gltf.clip({ name: 'glow', pointer: '/materials/0/emissiveFactor', values });
  gltf.clip({ name: 'dim', pointer: `${LIGHT}/0/color`, values });
  return gltf;
}

async function add(ours, theirs) {
  const folder = new Folder({ 'a.glb': ours, 'b.glb': theirs });
  const { stderr } = folder.run(['convert', 'a.glb', 'out.glb', '--add-model', 'b.glb']);
  return { ...(await folder.load('out.glb')), stderr };
}

test('every reference of the added model follows its object', async () => {
  const model = await add(furnished(['red', 'blue']), furnished(['green', 'red']));
  const { json } = model;
  assert.deepEqual(json.scenes, [{ nodes: [0, 1, 3, 4, 5, 6, 8, 9] }]);
  assert.deepEqual([json.nodes[5].mesh, json.nodes[5].skin, json.nodes[6].children,
    json.skins[1].joints], [2, 1, [7], [6, 7]]);
  assert.deepEqual(json.nodes[8], { camera: 1, extensions: { KHR_lights_punctual: { light: 1 } } });
  assertClose(readAccessor(model,
    json.nodes[9].extensions.EXT_mesh_gpu_instancing.attributes.TRANSLATION), TRIANGLE);
  assert.equal(json.materials[1].pbrMetallicRoughness.baseColorTexture.index, 1);
  assert.deepEqual(json.textures[1], { sampler: 1, source: 1 });

  assert.deepEqual(json.extensions.KHR_materials_variants.variants.map(({ name }) => name),
    ['red', 'blue', 'green']);
  assert.deepEqual(json.meshes[2].primitives[0].extensions.KHR_materials_variants.mappings,
    [{ material: 1, variants: [2, 0] }]);

  assert.deepEqual(json.animations.slice(3).map(({ name, channels: [{ target }] }) =>
    [name, target.node ?? target.extensions.KHR_animation_pointer.pointer]),
  [['walk 2', 7], ['glow 2', '/materials/1/emissiveFactor'], ['dim 2', `${LIGHT}/1/color`]]);
});

test('the default scenes become one, and others stay apart', async () => {
  const theirs = mesh();
  theirs.json.scene = theirs.add('scenes', { nodes: [theirs.add('nodes', { mesh: 0 })] });
  assert.deepEqual((await add(mesh(), theirs)).json.scenes, [{ nodes: [0, 2] }, { nodes: [1] }]);
});

test('files with no scene show all their nodes', async () => {
  const bare = mesh();
  delete bare.json.scene;
  delete bare.json.scenes;
  assert.deepEqual((await add(bare, bare)).json.scenes, [{ nodes: [0, 1] }]);
});

test('copyrights, extras and unknown extensions come along', async () => {
  const [ours, theirs] = [mesh(), mesh()];
  ours.json.asset.copyright = 'Ann';
  theirs.json.asset.copyright = 'Bo';
  ours.json.extras = { a: 1, same: [1], clash: 1 };
  theirs.json.extras = { b: 2, same: [1], clash: 2 };
  theirs.use('ACME_tag');
  theirs.json.nodes[0].extensions = { ACME_tag: { tag: 'x' } };
  const { json, stderr } = await add(ours, theirs);
  assert.equal(json.asset.copyright, 'Ann; Bo');
  assert.deepEqual(json.extras, { a: 1, b: 2, same: [1], clash: 1 });
  assert.deepEqual(json.nodes[1].extensions, { ACME_tag: { tag: 'x' } });
  assert.match(stderr, /"clash"/);
  assert.match(stderr, /ACME_tag/);
});
