import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readPngPixels, tga } from './support/images.mjs';
import { SPELLINGS, convertFiles } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';

const FACE = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nvn 0 0 1\n';
const obj = (library = 'in.mtl') => `mtllib ${library}\n${FACE}usemtl PAINT\nf 1/1/1 2/2/1 3/3/1\n`;
const RED = tga([[[255, 0, 0]]]);

async function convert(body, files = {}, header = '') {
  const model = await convertFiles(
    { 'in.obj': obj(), 'in.mtl': `${header}newmtl PAINT\n${body}\n`, ...files });
  const [material] = model.json.materials;
  return { ...model, material, pbr: material.pbrMetallicRoughness };
}

function pixelOf(model, slot) {
  return readPngPixels(imageBytes(model, model.json.textures[slot.index].source))[0][0];
}

test("Phong's values become metallic-roughness", async () => {
  const { material, pbr } = await convert('Kd 0.1 0.2 0.3\nKs 1 1 1\nNs 30\nd 0.25\nKe 0 2 4');
  assertClose(pbr.baseColorFactor, [0.1, 0.2, 0.3, 0.25]);
  assertClose([pbr.metallicFactor, pbr.roughnessFactor], [0, 0.5]);
  assert.equal(material.alphaMode, 'BLEND');
  assertClose(material.emissiveFactor, [0, 0.5, 1]);
  assert.equal(material.extensions.KHR_materials_emissive_strength.emissiveStrength, 4);
});

test('Tr is the opposite of d, but never hides a material', async () => {
  assertClose((await convert('Kd 0.5\nTr 0.25')).pbr.baseColorFactor, [0.5, 0.5, 0.5, 0.75]);
  const { material, stderr } = await convert('Tr 1');
  assert.equal(material.alphaMode, undefined);
  assert.match(stderr, /read as opaque/);
});

test("Blender's shininess and metalness are its own", async () => {
  const current = await convert('Ns 250\nKa 0.75 0.75 0.75\nillum 3', {}, '# Blender 4.4.1\n');
  assertClose([current.pbr.roughnessFactor, current.pbr.metallicFactor], [0.5, 0.75]);
  assertClose((await convert('Ns 225', {}, '# Blender MTL File\n')).pbr.roughnessFactor, 0.5);
});

test('the physical inputs are taken as they are', async () => {
  const { material, pbr } = await convert('Ns 900\nPr 0.7\nPm 0.2\nNi 1.33\nPc 0.4\nPcr 0.1');
  assertClose([pbr.roughnessFactor, pbr.metallicFactor], [0.7, 0.2]);
  assert.equal(material.extensions.KHR_materials_ior.ior, 1.33);
  assert.deepEqual(material.extensions.KHR_materials_clearcoat,
    { clearcoatFactor: 0.4, clearcoatRoughnessFactor: 0.1 });
});

test('a map takes the place of its value, with its options', async () => {
  const model = await convert(
    'Kd 0 0 0\nmap_Kd -blendu on -s 2 4 -o 0.25 0.5 0 -clamp on maps\\réd one.tga',
    { 'maps/réd one.tga': RED });
  const slot = model.pbr.baseColorTexture;
  assert.deepEqual([model.stderr, model.pbr.baseColorFactor], ['', undefined]);
  assert.deepEqual(pixelOf(model, slot), [255, 0, 0]);
  assert.equal(model.json.samplers[0].wrapS, 33071);

  // OBJ's corner (0, 0) is glTF's (0, 1). It must read OBJ's (0.25, 0.5), which is glTF's too.
  const { offset, scale } = slot.extensions.KHR_texture_transform;
  assertClose([offset[0], offset[1] + scale[1], scale], [0.25, 0.5, [2, 4]]);
});

test('maps of roughness and metalness are packed from their channels', async () => {
  const model = await convert('map_Pr -imfchan r a.tga\nmap_Pm b.tga',
    { 'a.tga': tga([[[10, 20, 30]]]), 'b.tga': tga([[[70, 70, 70]]]) });
  assert.deepEqual(pixelOf(model, model.pbr.metallicRoughnessTexture).slice(1), [10, 70]);
});

test('a bump map has its strength, and an opacity map blends', async () => {
  const { material } = await convert('bump -bm 0.5 n.tga\nmap_d n.tga',
    { 'n.tga': tga([[[128, 128, 255]]]) });
  assert.deepEqual([material.normalTexture.scale, material.alphaMode], [0.5, 'BLEND']);
});

test("a library is found among others, in any case, or by the model's name", async () => {
  const library = 'newmtl PAINT\nKd 0 1 0\n';
  const cases = [
    ['my paints.mtl', { 'my paints.mtl': library }],
    ['a.mtl b.mtl', { 'a.mtl': 'newmtl other\n', 'b.mtl': library }],
    ['C:\\work\\PAINTS.MTL', { 'paints.mtl': library }],
    ['renamed.mtl', { 'in.mtl': library }],
  ];
  for (const [name, files] of cases) {
    const { json, stderr } = await convertFiles({ 'in.obj': obj(name), ...files });
    assert.deepEqual([json.materials[0].pbrMetallicRoughness.baseColorFactor, stderr],
      [[0, 1, 0, 1], '']);
  }
});

test("a map's path starts from its library's folder", async () => {
  const model = await convertFiles({
    'in.obj': obj('a/b.mtl'), 'a/b.mtl': 'newmtl PAINT\nmap_Kd c/d.tga', 'a/c/d.tga': RED });
  const slot = model.json.materials[0].pbrMetallicRoughness.baseColorTexture;
  assert.deepEqual(pixelOf(model, slot), [255, 0, 0]);
});

test('a library may be saved in any way', async () => {
  for (const respell of Object.values(SPELLINGS)) {
    const { pbr } = await convert('', { 'in.mtl': respell('newmtl PAINT\nKd 0.5 0 1\n') });
    assertClose(pbr.baseColorFactor, [0.5, 0, 1, 1]);
  }
  assertClose((await convert('Kd 0,5 0 1')).pbr.baseColorFactor, [0.5, 0, 1, 1]);
});

test('what is missing is named, and the material keeps its name', async () => {
  const { json, stderr } = await convertFiles({ 'in.obj': obj('gone.mtl') });
  assert.equal(json.materials[0].name, 'PAINT');
  assert.match(stderr, /"gone.mtl" is missing/);
  assert.match((await convert('map_Kd gone.png')).stderr, /"gone.png" is missing/);
  assert.match((await convert('disp a.tga')).stderr, /in.mtl: line 2: "disp"/);
});

test("a library outside the model's folder is not read", async () => {
  const { stderr } = await convertFiles(
    { 'model/in.obj': obj('../out.mtl'), 'out.mtl': 'newmtl PAINT\n' });
  assert.match(stderr, /outside the model's folder/);
});
