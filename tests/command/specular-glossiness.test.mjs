// Specular-glossiness becomes metallic-roughness on its way to OBJ.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import { runIn, tool } from './support/faults.mjs';
import { texelsOf } from './support/looks.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { readBack, writeAs } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose, environment } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

const EXTENSION = 'KHR_materials_pbrSpecularGlossiness';
const DIELECTRIC = 56; // 0.04 in sRGB
const halves = (left, right) => toPng(paint(32, 32, (x) => (x < 16 ? left : right)));

/** Two triangles side by side. Both have all of UV set 0, and each has half of set 1. */
function glossy(members, images = []) {
  const gltf = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 2, 0, 0, 1, 1, 0]);
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]);
  gltf.attribute('TEXCOORD_1', 'VEC2', [0, 0, 0.5, 0, 0, 1, 0.5, 0, 1, 0, 0.5, 1]);
  for (const image of images) {
    gltf.add('textures', { source: gltf.add('images', { uri: dataUri(image, 'image/png') }) });
  }
  gltf.require(EXTENSION);
  gltf.primitive.material =
    gltf.add('materials', { name: 'a', extensions: { [EXTENSION]: members } });
  return gltf;
}

async function throughObj(gltf) {
  const { folder, stderr } = writeAs('out.obj', gltf);
  const model = await readBack(folder, 'out.obj');
  return { ...model, stderr, pbr: model.json.materials[0].pbrMetallicRoughness };
}

test('with no diffuse colour it is metal, in its specular colour', async () => {
  const { pbr } = await throughObj(
    glossy({ diffuseFactor: [0, 0, 0, 1], specularFactor: [1, 0.77, 0.34], glossinessFactor:
      0.75 }));
  assertClose([pbr.baseColorFactor, pbr.metallicFactor ?? 1, pbr.roughnessFactor],
    [[1, 0.77, 0.34, 1], 1, 0.25]);
});

test("a dielectric's diffuse map is kept byte for byte", async () => {
  const image = halves([200, 0, 0], [0, 0, 200]);
  const model = await throughObj(glossy({
    diffuseFactor: [0.5, 1, 1, 1], diffuseTexture: { index: 0 }, specularFactor: [0.04, 0.04, 0.04],
  }, [image]));
  assertClose([model.pbr.baseColorFactor, model.pbr.metallicFactor], [[0.5, 1, 1, 1], 0]);
  assert.deepEqual(imageBytes(model, 0), image);
});

const MAPS = [
  halves([200, 0, 0], [0, 0, 0]),
  halves([DIELECTRIC, DIELECTRIC, DIELECTRIC, 55], [255, 200, 100, 205]),
];

test('maps are converted texel by texel', async () => {
  const model = await throughObj(
    glossy({ diffuseTexture: { index: 0 }, specularGlossinessTexture: { index: 1 } }, MAPS));
  const color = texelsOf(model, model.pbr.baseColorTexture);
  const finish = texelsOf(model, model.pbr.metallicRoughnessTexture);
  assertClose([color(0.2, 0.1), finish(0.2, 0.1).slice(1, 3)], [[200, 0, 0, 255], [200, 0]], 1);
  assertClose([color(0.7, 0.1), finish(0.7, 0.1).slice(1, 3)], [[255, 200, 100, 255], [50, 255]],
    1);
});

const TWO_SETS = glossy(
  { diffuseTexture: { index: 0 }, specularGlossinessTexture: { index: 1, texCoord: 1 } }, MAPS);

test('maps on different UV sets keep their places', async () => {
  const model = await throughObj(TWO_SETS);
  const color = texelsOf(model, model.pbr.baseColorTexture);
  assertClose([color(0.2, 0.1), color(0.7, 0.1), color(1.7, 0.1)],
    [[200, 0, 0, 255], [0, 0, 0, 255], [255, 200, 100, 255]], 1);
  assert.doesNotMatch(model.stderr, /overlap/);
});

test('each allocation may fail in converting maps', () => {
  const { status, stderr } = runIn(new Folder({ 'in.glb': TWO_SETS }), tool('exhaust'),
    ['in.glb', 'save', 'out.obj'], environment());
  assert.equal(status, 0, stderr);
});
