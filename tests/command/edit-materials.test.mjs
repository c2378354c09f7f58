// --material GLOBS:KEY=VALUE
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import { tga } from './support/images.mjs';
import { texelsOf } from './support/looks.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { imageBytes, readAttribute } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { WEBP, mesh, repeat } from './support/samples.mjs';

const flat = (color, size = 4) => toPng(paint(size, size, () => color));
const grey = (level, size) => flat([level, level, level], size);
const MAPS = {
  'a.png': grey(10), 'b.png': grey(20, 8), 'c.png': grey(30), 'C:=d.png': grey(40),
  'cut.png': toPng(paint(32, 32, (x) => [9, 9, 9, x < 16 ? 0 : 255])),
  'glass.png': flat([9, 9, 9, 100]), 'notes.png': 'no image', 'short.png': grey(1).subarray(0, 60),
};

/** A triangle with UVs, whose material is "paint". */
function painted(members = {}, images = []) {
  const gltf = mesh();
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 0, 1, 0, 0, 1]);
  for (const image of images) {
    gltf.add('textures', { source: gltf.add('images', { uri: dataUri(image, 'image/png') }) });
  }
  gltf.primitive.material = gltf.add('materials', { name: 'paint', ...members });
  return gltf;
}

const flags = (settings) => settings.flatMap((setting) => ['--material', setting]);

async function edit(gltf, ...settings) {
  const folder = new Folder({ 'in.glb': gltf, ...MAPS });
  const { stderr } = folder.run(['convert', 'in.glb', 'out.glb', ...flags(settings)]);
  const model = await folder.load('out.glb');
  const [material] = model.json.materials;
  return { ...model, stderr, material, pbr: material.pbrMetallicRoughness ?? {} };
}

const texel = (model, slot) => [...texelsOf(model, slot)(0.5, 0.5)].slice(0, 3);

test('colours are sRGB, and the other values are set as given', async () => {
  const { material, pbr } = await edit(painted(), 'paint:color=#ff8000', 'p*:emissive=#000080',
    '*:metallic=0.25', '*:roughness=0.75', '*:double-sided=true', '*:unlit=true', '*:alpha=0.5');
  const half = ((128 / 255 + 0.055) / 1.055) ** 2.4;
  assertClose([pbr.baseColorFactor, material.emissiveFactor, pbr.metallicFactor,
    pbr.roughnessFactor], [1, half, 0, 0.5, 0, 0, half, 0.25, 0.75]);
  assert.deepEqual([material.doubleSided, material.alphaMode, material.extensions],
    [true, 'BLEND', { KHR_materials_unlit: {} }]);
});

test('values can be turned off again', async () => {
  const gltf = painted({ doubleSided: true, alphaMode: 'BLEND',
    pbrMetallicRoughness: { baseColorFactor: [1, 1, 1, 0.5] },
    extensions: { KHR_materials_unlit: {} } });
  gltf.use('KHR_materials_unlit');
  const { material } = await edit(gltf, '*:double-sided=false', '*:unlit=false', '*:alpha=1');
  assert.deepEqual(material, { name: 'paint' });
});

test('names and paths may hold colons and equals signs', async () => {
  const model = await edit(painted({ name: 'rig:a=b' }), 'rig:a=b:normal-map=C:=d.png');
  assert.deepEqual(imageBytes(model, 0), MAPS['C:=d.png']);
});

test('only * reaches a mesh that has no material', async () => {
  const gltf = painted();
  gltf.json.meshes[0].primitives.push({ attributes: gltf.primitive.attributes });
  assert.equal((await edit(gltf, 'p*:metallic=0')).json.materials.length, 1);
  const { json } = await edit(gltf, '*:metallic=0');
  const { material } = json.meshes[0].primitives[1];
  assert.deepEqual(json.materials[material], { pbrMetallicRoughness: { metallicFactor: 0 } });
});

test('three maps are packed into one image, in any order', async () => {
  const settings = ['*:occlusion-map=a.png', '*:roughness-map=b.png', '*:metallic-map=c.png'];
  for (const order of [[0, 1, 2], [2, 1, 0], [1, 0, 2]]) {
    const model = await edit(painted({ pbrMetallicRoughness: { metallicFactor: 0,
      roughnessFactor: 0.5 } }), ...order.map((i) => settings[i]));
    assert.deepEqual(texel(model, model.pbr.metallicRoughnessTexture), [10, 20, 30]);
    assert.deepEqual(texel(model, model.material.occlusionTexture), [10, 20, 30]);
    assert.deepEqual(Object.keys(model.pbr), ['metallicRoughnessTexture']);
    assert.equal(model.json.images.length, 1);
  }
});

test('a packed image keeps its other channels, and goes with the last of them', async () => {
  const packed = () => painted({ pbrMetallicRoughness: { metallicRoughnessTexture: { index: 0 } } },
    [flat([1, 2, 3])]);
  for (const [setting, wanted] of [['*:roughness-map=a.png', [10, 3]],
    ['*:roughness-map=none', [255, 3]], ['*:metallic-map=none', [2, 255]]]) {
    const model = await edit(packed(), setting);
    assert.deepEqual(texel(model, model.pbr.metallicRoughnessTexture).slice(1), wanted);
  }
  const { json, pbr } = await edit(packed(), '*:roughness-map=none', '*:metallic-map=none');
  assert.deepEqual([json.images, pbr], [undefined, { metallicFactor: 0 }]);
});

test('a new map shows, but a stated factor holds in either order', async () => {
  const dark = () => painted({ pbrMetallicRoughness: { baseColorFactor: [0, 0, 0, 1] } });
  const shown = await edit(dark(), '*:color-map=a.png', '*:emissive-map=a.png');
  assert.deepEqual([shown.pbr.baseColorFactor, shown.material.emissiveFactor,
    shown.json.images.length], [undefined, [1, 1, 1], 1]);
  const settings = ['*:color=#f00', '*:color-map=a.png'];
  for (const order of [settings, [...settings].reverse()]) {
    assert.deepEqual((await edit(dark(), ...order)).pbr.baseColorFactor, [1, 0, 0, 1]);
  }
});

test("a colour map's alpha chooses the mode", async () => {
  for (const [file, mode] of [['a.png', undefined], ['cut.png', 'MASK'], ['glass.png', 'BLEND']]) {
    assert.equal((await edit(painted(), `*:color-map=${file}`)).material.alphaMode, mode);
  }
});

test('a replaced image goes unless it is still used, and its transform stays', async () => {
  const extensions = { KHR_texture_transform: { scale: [2, 2] } };
  const gltf = painted({ pbrMetallicRoughness: { baseColorTexture: { index: 0, extensions } } },
    [grey(99)]);
  gltf.use('KHR_texture_transform');
  const model = await edit(gltf, '*:color-map=a.png', '*:normal-map=a.png');
  assert.equal(model.json.images.length, 1);
  assert.deepEqual([model.pbr.baseColorTexture.extensions, model.material.normalTexture.extensions],
    [extensions, extensions]);
  gltf.json.materials[0].emissiveTexture = { index: 0 };
  assert.equal((await edit(gltf, '*:color-map=a.png')).json.images.length, 2);
});

test('an extension is no longer required once its last use has gone', async () => {
  const gltf = painted({ pbrMetallicRoughness: { baseColorTexture: { index: 0 } },
    extensions: { KHR_materials_unlit: {} } });
  const source = gltf.add('images', { uri: dataUri(WEBP, 'image/webp') });
  gltf.add('textures', { extensions: { EXT_texture_webp: { source } } });
  ['EXT_texture_webp', 'KHR_materials_unlit'].forEach((name) => gltf.require(name));
  const { json } = await edit(gltf, '*:color-map=a.png', '*:unlit=false');
  assert.deepEqual([json.extensionsUsed, json.extensionsRequired], [undefined, undefined]);
});

test('a channel goes with the map that it animated', async () => {
  const gltf = painted({ normalTexture: { index: 0 } }, [grey(99)]);
  gltf.use('KHR_animation_pointer');
  gltf.clip({ path: 'weights', pointer: '/materials/0/normalTexture/scale', values: [0, 1] });
  const { json, stderr } = await edit(gltf, '*:normal-map=none');
  assert.deepEqual([json.animations, json.images], [undefined, undefined]);
  assert.match(stderr, /normalTexture\/scale/);
});

test('a colour shows on a specular-glossiness material', async () => {
  const name = 'KHR_materials_pbrSpecularGlossiness';
  for (const members of [{}, { specularFactor: [0, 0, 0] }]) {
    const gltf = painted({ extensions: { [name]: members } });
    gltf.use(name);
    const { material, pbr } = await edit(gltf, '*:color=#f00');
    assert.deepEqual([material.extensions, pbr.baseColorFactor], [undefined, [1, 0, 0, 1]]);
  }
});

test('vertex colours stop tinting, and start again', async () => {
  const gltf = painted();
  const red = repeat([1, 0, 0], 3);
  gltf.attribute('COLOR_0', 'VEC3', red);
  const off = await edit(gltf, '*:vertex-colors=false', '*:vertex-colors=false');
  assertClose(readAttribute(off, 'COLOR_0'), repeat([1], 12));
  assertClose(readAttribute(off, 'COLOR_1'), red);
  const on = await edit(gltf, '*:vertex-colors=false', '*:vertex-colors=true');
  assertClose(readAttribute(on, 'COLOR_0'), red);
  assert.equal(on.json.meshes[0].primitives[0].attributes.COLOR_1, undefined);
});

test("a recipe's map is found from its folder, converted, and listed in the depfile", async () => {
  const folder = new Folder({ 'in.glb': painted(), 'r/m.tga': tga([[[7, 8, 9]]]),
    'r/r.json': JSON.stringify({ steps: [{ step: 'material', set: '*:color-map=m.tga' }] }) });
  folder.run(['convert', 'in.glb', 'out.glb', '--recipe', 'r/r.json', '--depfile', 'out.d']);
  const model = await folder.load('out.glb');
  assert.deepEqual(texel(model, model.json.materials[0].pbrMetallicRoughness.baseColorTexture),
    [7, 8, 9]);
  assert.match(String(folder.read('out.d')), /r\/m\.tga/);
});

test('a map is never overwritten', () => {
  const folder = new Folder({ 'in.glb': painted(), ...MAPS });
  for (const words of [['render', 'in.glb', 'a.png'],
    ['convert', 'in.glb', 'out.glb', '--report', 'a.png']]) {
    assert.throws(() => folder.run([...words, '--material', '*:color-map=a.png']), /a\.png/);
    assert.deepEqual(folder.read('a.png'), MAPS['a.png']);
  }
});

for (const [setting, status, message, gltf = painted()] of [
  ['pant:alpha=1', 1, /"pant".*paint/],
  ['*:colour=#fff', 2, /"colour"; did you mean color/],
  ['paint', 2, /GLOBS:KEY=VALUE/],
  ['*:roughness=2', 2, /roughness needs a number from 0 to 1, not "2"/],
  ['*:color=reddish', 2, /"reddish"/],
  ['*:color-map=', 2, /color-map needs an image file/],
  ['*:color-map=absent.png', 1, /"absent.png" cannot be read/],
  ['*:color-map=notes.png', 1, /"notes.png" cannot be used as an image/],
  ['*:color-map=short.png', 1, /"short.png" cannot be used as an image/],
  ['*:color-map=a.png', 1, /"a.png" cannot show.*no UVs/, mesh()],
]) {
  test(`${setting} is refused, and nothing is written`, () => {
    const folder = new Folder({ 'in.glb': gltf, ...MAPS });
    assert.match(folder.run(['convert', 'in.glb', 'out.glb', '--material', setting], { status })
      .stderr, message);
    assert.ok(!folder.list().includes('out.glb'));
  });
}
