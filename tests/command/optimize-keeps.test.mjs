// What optimize keeps for a page or an engine to use, and what it removes on request.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder, assertClose, transform } from './support/run.mjs';
import { addMorph, addTexture, mesh, repeat, sheet } from './support/samples.mjs';

/** A sheet whose material reads the second of two UV sets, and that has two colour sets. */
function lightmapped() {
  const { positions, indices } = sheet(40);
  const gltf = addTexture(mesh(positions, indices));
  const noise = (width) => Array.from({ length: 1600 * width }, (_, i) => Math.sin(i * i) ** 2);
  gltf.attribute('TEXCOORD_1', 'VEC2', repeat([0.25, 0.5], 1600));
  gltf.attribute('TEXCOORD_0', 'VEC2', noise(2));
  gltf.attribute('COLOR_0', 'VEC3', repeat([1, 1, 1], 1600));
  gltf.attribute('COLOR_1', 'VEC3', noise(3));
  gltf.json.materials[0].pbrMetallicRoughness.baseColorTexture.texCoord = 1;
  return gltf;
}

const UNUSED = ['--remove-attributes', 'unused'];
const attributesOf = ({ json }) => Object.keys(json.meshes[0].primitives[0].attributes).sort();

test('UV and colour sets stay, and the report says what the unused ones cost', async () => {
  const options = ['--compress', 'quantize', '--report', 'r.json'];
  const whole = await transform('optimize', lightmapped(), ...options);
  const lean = await transform('optimize', lightmapped(), ...options, ...UNUSED);
  assert.deepEqual(attributesOf(whole),
    ['COLOR_0', 'COLOR_1', 'POSITION', 'TEXCOORD_0', 'TEXCOORD_1']);
  assert.deepEqual(attributesOf(lean), ['POSITION', 'TEXCOORD_0']);
  assert.ok(!lean.json.materials[0].pbrMetallicRoughness.baseColorTexture.texCoord);
  const saved = whole.folder.read('out.glb').length - lean.folder.read('out.glb').length;
  assert.equal(whole.folder.json('r.json').unused_attribute_bytes, saved);
  assert.equal(lean.folder.json('r.json').unused_attribute_bytes, 0);
  const { stdout } = whole.folder.run(['optimize', 'in.glb', 'out.glb']);
  assert.match(stdout, /--remove-attributes unused/);
});

test('nothing is removed that an unknown extension may read', async () => {
  const gltf = lightmapped();
  gltf.use('ACME_lightmaps');
  gltf.json.extensions = { ACME_lightmaps: {} };
  const model = await transform('optimize', gltf, '--compress', 'none', ...UNUSED);
  assert.equal(attributesOf(model).length, 5);
  assert.match(model.stderr, /no attribute was removed/);
});

test('--preset web leaves out the meshes that are never shown', async () => {
  const gltf = addMorph(mesh(), 'up', [0, 1, 0]);
  const hidden = { KHR_node_visibility: { visible: false } };
  gltf.use('KHR_node_visibility', 'KHR_animation_pointer');
  gltf.json.nodes[0].name = 'shown';
  const below = gltf.add('nodes', { name: 'below', mesh: 0 });
  gltf.addRoot({ name: 'never', mesh: 0, children: [below], extensions: hidden });
  const later = gltf.addRoot({ name: 'later', mesh: 0, extensions: hidden });
  gltf.clip({ node: below, path: 'weights', values: [0, 1] });
  gltf.clip({
    pointer: `/nodes/${later}/extensions/KHR_node_visibility/visible`,
    path: 'weights',
    values: Uint8Array.of(0, 1),
    interpolation: 'STEP',
  });
  const drawn = ({ json }) => json.nodes.filter((node) => 'mesh' in node).map(({ name }) => name);
  const forWeb = await transform('optimize', gltf, '--preset', 'web', '--compress', 'none');
  assert.deepEqual(drawn(forWeb), ['shown', 'later']);
  assert.match(forWeb.stderr, /never shown/);
  assert.equal(drawn(await transform('optimize', gltf, '--compress', 'none')).length, 4);
});

test('--preset web makes a specular gold metallic', async () => {
  const gltf = mesh();
  const gold = [1, 0.77, 0.34];
  const KHR_materials_pbrSpecularGlossiness = {
    diffuseFactor: [0, 0, 0, 1], specularFactor: gold, glossinessFactor: 0.75,
  };
  gltf.require('KHR_materials_pbrSpecularGlossiness');
  const extensions = { KHR_materials_pbrSpecularGlossiness };
  gltf.primitive.material = gltf.add('materials', { extensions });
  const { json } = await transform('optimize', gltf, '--preset', 'web', '--compress', 'none');
  const finish = json.materials[0].pbrMetallicRoughness;
  assert.equal(json.extensionsUsed, undefined);
  assertClose([finish.metallicFactor ?? 1, finish.roughnessFactor, finish.baseColorFactor],
    [1, 0.25, ...gold, 1], 0.01);
});

for (const [codec, decoders, said] of [
  ['meshopt', ['meshopt'], /loader.setMeshoptDecoder\(MeshoptDecoder\);\n$/],
  ['draco', ['draco'], /loader.setDRACOLoader/],
  ['quantize', [], /needs no decoder for it.\n$/],
]) {
  test(`optimize ends by saying what a page needs for ${codec}`, () => {
    const folder = new Folder({ 'in.glb': lightmapped() });
    const words = `optimize in.glb out.glb --lods 50% --report r.json --compress ${codec}`;
    assert.match(folder.run(words.split(' ')).stdout, said);
    assert.deepEqual(folder.json('r.json').decoders, decoders);
  });
}

for (const call of ['optimize in.glb a.glb --textures webp', 'convert in.glb a.gltf']) {
  test(`with --share-images the levels of "${call}" use one image file`, async () => {
    const folder = new Folder({ 'in.glb': lightmapped() });
    const words = [...call.split(' '), '--lods', '50%,10%', '--share-images'];
    folder.run(words);
    const names = folder.list();
    const images = names.filter((name) => /webp|png/.test(name));
    assert.equal(images.length, 1);
    for (const level of ['', '_lod1', '_lod2']) {
      const { json } = await folder.load(words[2].replace('.', `${level}.`));
      assert.deepEqual(json.images.map(({ uri }) => uri), images);
    }
    folder.run(words);
    assert.deepEqual(folder.list(), names);

    // Another's file of that name is not replaced.
    folder.write(images[0], 'mine');
    folder.run(words);
    assert.equal(String(folder.read(images[0])), 'mine');
    assert.equal(folder.list().length, names.length + 1);
  });
}
