import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BLENDER, OLD_BLENDER, convertPaint, grey, strip, vendor } from './support/fbx-looks.mjs';
import { Fbx, convertFbx, doubles, layer } from './support/fbx.mjs';
import { bmp, readPngPixels, tga } from './support/images.mjs';
import { imageBytes } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE, png } from './support/samples.mjs';

async function convertMaterial(properties) {
  const fbx = new Fbx();
  fbx.material(fbx.mesh('mesh'), 'paint', properties);
  return (await convertFbx(fbx)).json.materials[0];
}

function textured(paths) {
  const fbx = new Fbx();
  const uvs = layer('UV', 'ByVertice', 'Direct', [doubles('UV', [0, 0, 1, 0, 0, 1])]);
  const model = fbx.mesh('mesh', {}, { geometry: fbx.geometry(TRIANGLE, [[0, 1, 2]], [uvs]) });
  fbx.texture(fbx.material(model, 'wood', { DiffuseColor: [0.5, 0.25, 0.125] }), paths);
  return fbx;
}

function baseColorImage(model) {
  const { index } = model.json.materials[0].pbrMetallicRoughness.baseColorTexture;
  return imageBytes(model, model.json.textures[index].source);
}

test('a Phong material is opaque and not metal, in its diffuse colour', async () => {
  const material = await convertMaterial({ DiffuseColor: [0.8, 0.4, 0.2], DiffuseFactor: 0.5 });
  assert.equal(material.name, 'paint');
  assert.equal(material.alphaMode ?? 'OPAQUE', 'OPAQUE');
  assert.equal(material.pbrMetallicRoughness.metallicFactor, 0);
  assertClose(material.pbrMetallicRoughness.baseColorFactor, [0.4, 0.2, 0.1, 1]);
});

test('opacity blends, and emission is its colour times its factor', async () => {
  const material = await convertMaterial({
    Opacity: 0.25, EmissiveColor: [1, 0.5, 0], EmissiveFactor: 0.5,
  });
  assert.equal(material.alphaMode, 'BLEND');
  assertClose(material.pbrMetallicRoughness.baseColorFactor[3], 0.25);
  assertClose(material.emissiveFactor, [0.5, 0.25, 0]);
});

test('an embedded image is kept byte for byte, from both forms of file', async () => {
  const fbx = textured({ relative: 'wood.png', content: png() });
  for (const contents of [fbx.toBinary(), fbx.toAscii()]) {
    const model = await convertFbx(contents);
    assert.deepEqual(baseColorImage(model), png());
    assert.deepEqual(model.warnings, []);
  }
});

test('a texture takes the place of the diffuse colour', async () => {
  const { json } = await convertFbx(textured({ relative: 'wood.png', content: png() }));
  const { baseColorFactor = [1, 1, 1, 1] } = json.materials[0].pbrMetallicRoughness;
  assertClose(baseColorFactor, [1, 1, 1, 1]);
});

test('a relative path with backslashes wins over a namesake beside the model', async () => {
  const files = { 'art/maps/wood.png': png(4, 2), 'wood.png': png(1, 1) };
  const model = await convertFbx(textured({ relative: 'art\\maps\\wood.png' }), { files });
  assert.deepEqual(baseColorImage(model), png(4, 2));
});

for (const place of ['wood.png', 'in.fbm/wood.png', 'textures/wood.png', 'Textures/WOOD.png']) {
  test(`an image with a dead path is found by its name, as ${place}`, async () => {
    const fbx = textured({ relative: 'old\\Wood.PNG', absolute: 'D:\\work\\old\\Wood.PNG' });
    const model = await convertFbx(fbx, { files: { [place]: png() } });
    assert.deepEqual(baseColorImage(model), png());
  });
}

const ROWS = [
  [[255, 0, 0], [0, 255, 0], [0, 0, 255]],
  [[10, 20, 30], [40, 50, 60], [70, 80, 90]],
];

for (const [name, bytes] of [['wood.tga', tga(ROWS)], ['wood.bmp', bmp(ROWS)]]) {
  test(`${name} becomes a PNG of the same pixels, embedded or not`, async () => {
    const beside = await convertFbx(textured({ relative: name }), { files: { [name]: bytes } });
    const embedded = await convertFbx(textured({ relative: name, content: bytes }));
    for (const model of [beside, embedded]) {
      assert.equal(model.json.images[0].mimeType, 'image/png');
      assert.deepEqual(readPngPixels(baseColorImage(model)), ROWS);
    }
  });
}

test('a missing image is named in a warning, and the diffuse colour stands in', async () => {
  const { json, warnings } = await convertFbx(textured({ relative: 'maps\\lost.png' }));
  assert.deepEqual(warnings.map(({ code }) => code), ['image-missing']);
  assert.match(warnings[0].message, /lost\.png/);
  assertClose(json.materials[0].pbrMetallicRoughness.baseColorFactor, [0.5, 0.25, 0.125, 1]);
});

test('metalness and roughness maps are packed into blue and green', async () => {
  const fbx = new Fbx();
  const uvs = layer('UV', 'ByVertice', 'Direct', [doubles('UV', [0, 0, 1, 0, 0, 1])]);
  const object = fbx.mesh('mesh', {}, { geometry: fbx.geometry(TRIANGLE, [[0, 1, 2]], [uvs]) });
  const material = fbx.material(object, 'steel', { 'Maya|specularRoughness': 0.3 });
  for (const [name, grey] of [['metalness', 200], ['specularRoughness', 50]]) {
    const content = tga([[[grey, grey, grey, 255]]]);
    fbx.texture(material, { relative: `${name}.tga`, content, input: `Maya|${name}` });
  }
  const model = await convertFbx(fbx);
  const { index } = model.json.materials[0].pbrMetallicRoughness.metallicRoughnessTexture;
  const [[pixel]] = readPngPixels(imageBytes(model, model.json.textures[index].source));
  assert.deepEqual(pixel.slice(1, 3), [50, 200]);
});

test("Blender's shininess gives back the roughness that it was written from", async () => {
  const fbx = new Fbx();
  fbx.creator = 'Blender (stable FBX IO)';
  fbx.material(fbx.mesh('mesh'), 'paint', { Shininess: (10 * (1 - 0.3)) ** 2 });
  const [material] = (await convertFbx(fbx)).json.materials;
  assertClose(material.pbrMetallicRoughness.roughnessFactor, 0.3);
});

for (const [creator, metallic, doubleSided] of [
  [BLENDER, 1, true],
  ['Blender (stable FBX IO) - 2.80 (sub 75) - 4.14.14', 1, true],
  [OLD_BLENDER, 0, true],
  ['FBX SDK/FBX Plugins version 2020.3', 0, undefined],
]) {
  test(`the metal and the sides of a material from ${creator}`, async () => {
    const template = { ReflectionFactor: 1 };
    const { material, pbr } = await convertPaint({}, { creator, template });
    assert.deepEqual([pbr.metallicFactor, material.doubleSided], [metallic, doubleSided]);
  });
}

test("an old Blender's shininess gives back its hardness", async () => {
  const { pbr } = await convertPaint({ Shininess: (30 - 1) / 5.1 }, { creator: OLD_BLENDER });
  assertClose(pbr.roughnessFactor, 0.5);
});

test('a Phong material with no specular colour has no highlight', async () => {
  const { pbr } = await convertPaint({ Shininess: 500, SpecularColor: [0, 0, 0] });
  assert.equal(pbr.roughnessFactor, 1);
});

test("Blender's specular level is kept where it is not the default", async () => {
  async function specular(level) {
    const { material } = await convertPaint({ SpecularFactor: level / 2 }, { creator: BLENDER });
    return material.extensions?.KHR_materials_specular;
  }
  assert.deepEqual(await specular(0.25), { specularFactor: 0.5 });
  assert.equal(await specular(0.5), undefined);
  assert.deepEqual(await specular(1), { specularColorFactor: [2, 2, 2] });
});

for (const input of ['EmissiveColor', 'EmissiveFactor']) {
  test(`a missing map on ${input} does not glow`, async () => {
    const maps = { [input]: {} };
    const { material } = await convertPaint({ EmissiveColor: [0.5, 0.5, 0.5] }, { maps });
    assert.equal(material.emissiveFactor, undefined);
  });
}

test('a map of emissive strength keeps the emissive colour', async () => {
  const maps = { EmissiveFactor: { content: strip(grey(0), grey(255)) } };
  const properties = { EmissiveColor: [1, 0.5, 0], EmissiveFactor: 0 };
  const { material } = await convertPaint(properties, { maps });
  assertClose(material.emissiveFactor, [1, 0.5, 0]);
  assert.ok(material.emissiveTexture);
});

test('an old Blender emits its diffuse map', async () => {
  const maps = { DiffuseColor: { content: strip(grey(0), grey(255)) } };
  const properties = { EmissiveColor: [0.8, 0.8, 0.8], EmissiveFactor: 0.5 };
  const { material, pbr } = await convertPaint(properties, { maps, creator: OLD_BLENDER });
  assertClose(material.emissiveFactor, [0.5, 0.5, 0.5]);
  assert.deepEqual(material.emissiveTexture, pbr.baseColorTexture);
});

test("OpenPBR's luminance counts in thousands of nits", async () => {
  const properties = { specularRoughness: 1, emissionColor: [1, 1, 0], emissionLuminance: 500 };
  const { material } = await convertPaint(vendor('Maya|', properties));
  assertClose(material.emissiveFactor, [0.5, 0.5, 0]);
});

const maxPbr = (properties) => vendor('3dsMax|main|', { useGlossiness: 1, ...properties });

test('specular gold becomes metal', async () => {
  const gold = maxPbr({ baseColor: [0, 0, 0], Specular: [1, 0.77, 0.34], glossiness: 0.9 });
  const { pbr } = await convertPaint(gold);
  assertClose([pbr.metallicFactor, pbr.roughnessFactor], [1, 0.1], 0.01);
  assertClose(pbr.baseColorFactor, [1, 0.77, 0.34, 1], 0.01);
});

test('a specular map becomes a map of metal', async () => {
  const maps = vendor('3dsMax|main|', { specular_map: { content: strip(grey(0), grey(255)) } });
  const black = maxPbr({ baseColor: [0, 0, 0], Specular: [0, 0, 0], glossiness: 1 });
  const model = await convertPaint(black, { maps });
  const { source } = model.json.textures[model.pbr.metallicRoughnessTexture.index];
  assert.deepEqual(readPngPixels(imageBytes(model, source))[0].map((pixel) => pixel[2]), [0, 255]);
});

test("3ds Max's switch flips a normal map's green", async () => {
  const maps = vendor('3dsMax|main|', { norm_map: { content: strip([100, 55, 230, 255]) } });
  const model = await convertPaint(maxPbr({ normal_flip_green: 1 }), { maps });
  const { source } = model.json.textures[model.material.normalTexture.index];
  assert.deepEqual(readPngPixels(imageBytes(model, source)), [[[100, 200, 230]]]);
});

test("a volume's lengths are in metres", async () => {
  const properties = vendor('3dsMax|extension|', {
    alphaCutoff: 0.5, enableTransmission: 1, transmission: 1,
    enableVolume: 1, volumeThickness: 50, volumeDistance: 200, volumeColor: [1, 0.5, 0],
  });
  const { material } = await convertPaint(properties, { settings: { UnitScaleFactor: 1 } });
  assert.deepEqual(material.extensions.KHR_materials_volume,
    { thicknessFactor: 0.5, attenuationDistance: 2, attenuationColor: [1, 0.5, 0] });
});

test('an input that glTF lacks is a warning where it shows', async () => {
  const properties = { specularRoughness: 1, subsurface: 0.5, coat: 0, coatColor: [1, 0, 0] };
  const { warnings } = await convertPaint(vendor('Maya|', properties));
  assert.deepEqual(warnings.map(({ code }) => code), ['material-approximated']);
  assert.match(warnings[0].message, /"paint" has subsurface scattering/);
});

test("a renderer's own material in 3ds Max keeps its diffuse map", async () => {
  const maps = { '3dsMax|maps|texmap_diffuse': { content: strip(grey(9)) } };
  const { pbr } = await convertPaint({}, { maps });
  assert.ok(pbr.baseColorTexture);
});
