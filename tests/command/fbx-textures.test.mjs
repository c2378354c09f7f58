import assert from 'node:assert/strict';
import { test } from 'node:test';
import { record } from './support/fbx-encode.mjs';
import {
  BLENDER, OLD_BLENDER, addMap, convertPaint, grey, strip, uvSet, vendor,
} from './support/fbx-looks.mjs';
import { Fbx, convertFbx } from './support/fbx.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE } from './support/samples.mjs';

const content = strip(grey(50), grey(200));

/** Where a slot reads its image, by KHR_texture_transform's formula. Both points have v up. */
function lookUp(slot, [u, v]) {
  const transform = slot.extensions.KHR_texture_transform;
  const { offset = [0, 0], rotation = 0, scale = [1, 1] } = transform;
  const [x, y] = [scale[0] * u, scale[1] * (1 - v)];
  const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
  return [offset[0] + cos * x + sin * y, 1 - (offset[1] - sin * x + cos * y)];
}

function assertLaidAs(slot, formula) {
  const points = [[0, 0], [1, 0], [0, 1]];
  assertClose(points.map((point) => lookUp(slot, point)), points.map((point) => formula(...point)));
}

for (const [what, formula, properties, maker] of [
  ['tiling and an offset', (u, v) => [2 * u + 0.25, 3 * v],
    { Scaling: [2, 3, 1], Translation: [0.25, 0, 0] }],
  ['a scaling pivot', (u, v) => [2 * u - 0.5, 3 * v - 2],
    { Scaling: [2, 3, 1], TextureScalingPivot: [0.5, 1, 0] }],
  ['a rotation pivot', (u, v) => [1 - v, u],
    { Rotation: [0, 0, 90], TextureRotationPivot: [0.5, 0.5, 0] }],
  ['half a turn about u', (u, v) => [u, -v], { Rotation: [180, 0, 0] }],
  ['a swap of u and v', (u, v) => [2 * v, 3 * u], { UVSwap: 1, Scaling: [2, 3, 1] }],
  ["Blender's Mapping node", (u, v) => [0.5 - 2 * v, 4 * u],
    { Scaling: [0.25, 0.5, 1], Rotation: [0, 0, -Math.PI / 2], Translation: [0.5, 0, 0] },
    { creator: BLENDER }],
  ["an old Blender's size", (u, v) => [2 * u - 0.5, v],
    { Scaling: [2, 1, 1] }, { creator: OLD_BLENDER }],
]) {
  test(`a texture is laid on with ${what}`, async () => {
    const maps = { DiffuseColor: { content, properties } };
    const { pbr, warnings } = await convertPaint({}, { maps, ...maker });
    assertLaidAs(pbr.baseColorTexture, formula);
    assert.deepEqual(warnings, []);
  });
}

test('tiling may be in a record alone', async () => {
  const records = [record('ModelUVScaling', [4, 5])];
  const { pbr } = await convertPaint({}, { maps: { DiffuseColor: { content, records } } });
  assertLaidAs(pbr.baseColorTexture, (u, v) => [4 * u, 5 * v]);
});

test('Stingray tiles its maps from the material', async () => {
  const properties = vendor('Maya|', { use_color_map: 1, uv_scale: [5, 2], uv_offset: [0.5, 0] });
  const { pbr } = await convertPaint(properties, { maps: { 'Maya|TEX_color_map': { content } } });
  assertLaidAs(pbr.baseColorTexture, (u, v) => [5 * u + 0.5, 2 * v]);
});

for (const [word, map] of [
  ['projection', { properties: { CurrentMappingType: 4 } }],
  ['amount', { properties: { 'Texture alpha': 0.5 } }],
  ['shear', { properties: { Rotation: [30, 30, 0] } }],
  ['crop', { records: [record('Cropping', [0, 0, 1, 0])] }],
]) {
  test(`a texture's ${word} is a warning`, async () => {
    const { warnings } = await convertPaint({}, { maps: { DiffuseColor: { content, ...map } } });
    assert.deepEqual(warnings.map(({ code }) => code), ['material-approximated']);
    assert.match(warnings[0].message, new RegExp(word));
  });
}

test('each mesh finds a UV set by its name, and meshes that agree share the material', async () => {
  const fbx = new Fbx();
  const material = fbx.add('Material', 'paint', '');
  addMap(fbx, material, 'DiffuseColor', { content, properties: { UVSet: 'detail' } });
  for (const names of [['detail', 'light'], ['light', 'detail'], ['detail'], ['other', 'detail']]) {
    const sets = names.map((name, i) => uvSet(name, name === 'detail' ? 1 : 0.5, i));
    const geometry = fbx.geometry(TRIANGLE, [[0, 1, 2]], sets);
    fbx.connect(material, fbx.mesh('mesh', {}, { geometry }));
  }
  const model = await convertFbx(fbx);
  const primitives = model.json.meshes.flatMap((mesh) => mesh.primitives);
  assert.deepEqual(primitives.map((primitive) => primitive.material), [0, 1, 0, 1]);
  for (const primitive of primitives) {
    const { baseColorTexture } = model.json.materials[primitive.material].pbrMetallicRoughness;
    const set = primitive.attributes[`TEXCOORD_${baseColorTexture.texCoord ?? 0}`];
    assert.equal(Math.max(...readAccessor(model, set).map(([u]) => u)), 1);
  }
});

test('a layered texture keeps the layer that covers, and not its lightmap', async () => {
  const fbx = new Fbx();
  const [multiply, over] = [2, 4];
  const children = [record('BlendModes', [multiply, over])];
  const layered = fbx.add('LayeredTexture', 'layers', '', { children });
  for (const tiles of [2, 3]) {
    addMap(fbx, layered, undefined, { content, properties: { Scaling: [tiles, 1, 1] } });
  }
  const mesh = fbx.mesh('mesh', {}, { geometry: fbx.geometry(TRIANGLE, [[0, 1, 2]], [uvSet()]) });
  fbx.connect(layered, fbx.material(mesh, 'paint'), 'DiffuseColor');
  const { json, warnings } = await convertFbx(fbx);
  assertLaidAs(json.materials[0].pbrMetallicRoughness.baseColorTexture, (u, v) => [3 * u, v]);
  assert.deepEqual(warnings.map(({ code }) => code), ['material-approximated']);
});
