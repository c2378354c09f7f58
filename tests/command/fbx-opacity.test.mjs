import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BLENDER, OLD_BLENDER, convertPaint, grey, strip, vendor } from './support/fbx-looks.mjs';
import { assertClose } from './support/run.mjs';

const [BLACK, WHITE, AMBER] = [[0, 0, 0], [1, 1, 1], [1, 0.5, 0]];
const SDK_DEFAULTS = { TransparentColor: BLACK, TransparencyFactor: 0 };
const CUT_OUT = strip(grey(200), grey(200), [200, 200, 200, 0], [200, 200, 200, 0]);

for (const [spelling, alpha, properties, maker] of [
  ["Mixamo's three values", 1, { TransparencyFactor: 1, Opacity: [1, 0, 0] }],
  ["Maya's solid", 1, { TransparencyFactor: 1, Opacity: 1 }],
  ["Maya's colour", 0.75, { TransparencyFactor: 1, TransparentColor: [0.25, 0.25, 0.25] }],
  ["3ds Max's factor", 0.3, { TransparencyFactor: 0.7, TransparentColor: WHITE }],
  ["3ds Max's solid", 1, { TransparentColor: WHITE }],
  ['a factor alone', 0.4, { TransparencyFactor: 0.6 }],
  ["a factor beside the SDK's opacity", 0.4, { TransparencyFactor: 0.6, Opacity: 1 }],
  ['a factor of 1 alone', 1, { TransparencyFactor: 1 }],
  ['a colour alone', 0.8, { TransparentColor: [0.2, 0.2, 0.2] }],
  ["Unity's opacity beside a colour", 0.5, { TransparentColor: [0.7, 0.8, 0.2], Opacity: 0.5 }],
  ["Blender's", 0.25, { TransparentColor: [1, 0, 0], TransparencyFactor: 0.75, Opacity: 0.25 },
    { creator: BLENDER }],
  ["an old Blender's solid", 1, { TransparentColor: [0.5, 0.5, 0.5] }, { creator: OLD_BLENDER }],
  ["Arnold's colour", 0.5, vendor('Maya|', { specularRoughness: 1, opacity: [0.4, 0.5, 0.6] })],
]) {
  test(`opacity is read from ${spelling}`, async () => {
    const { material, pbr } = await convertPaint(properties, { template: SDK_DEFAULTS, ...maker });
    assertClose(pbr.baseColorFactor[3], alpha);
    assert.equal(material.alphaMode ?? 'OPAQUE', alpha < 1 ? 'BLEND' : 'OPAQUE');
    assert.equal(material.extensions, undefined);
  });
}

test('a cut-out in the colour map is a mask, seen from both sides', async () => {
  const { material } = await convertPaint({}, { maps: { DiffuseColor: { content: CUT_OUT } } });
  assert.deepEqual([material.alphaMode, material.doubleSided], ['MASK', true]);
});

test('a colour map with no alpha stays solid when it is linked to transparency too', async () => {
  const map = { content: strip(grey(20), grey(120)) };
  const maps = { DiffuseColor: map, TransparentColor: map };
  const { material } = await convertPaint({}, { maps });
  assert.equal(material.alphaMode, undefined);
});

test("an old Blender's map of diffuse intensity is no mask, and does not glow", async () => {
  const map = { content: strip(grey(20), grey(120)) };
  const maps = { DiffuseFactor: map, TransparentColor: map, EmissiveColor: map };
  const { material } = await convertPaint({}, { maps, creator: OLD_BLENDER });
  assert.deepEqual([material.alphaMode, material.emissiveTexture], [undefined, undefined]);
});

test('a missing mask does not hide the mesh', async () => {
  const { material } = await convertPaint({ Opacity: 0 }, { maps: { TransparentColor: {} } });
  assert.equal(material.alphaMode, undefined);
});

test("the mode that 3ds Max's glTF Material states wins over the map's alpha", async () => {
  const maps = vendor('3dsMax|main|', { baseColorMap: { content: CUT_OUT } });
  const properties = vendor('3dsMax|main|', { alphaCutoff: 0.5, alphaMode: 1 });
  const { material } = await convertPaint(properties, { maps });
  assert.deepEqual([material.alphaMode, material.doubleSided], [undefined, undefined]);
});

test("Stingray's mask is cut at its threshold", async () => {
  const maps = vendor('Maya|', { TEX_mask_map: { content: strip(grey(20), grey(120)) } });
  const properties = vendor('Maya|', { use_color_map: 0, mask_threshold: 0.25 });
  const { material } = await convertPaint(properties, { maps });
  assert.deepEqual([material.alphaMode, material.alphaCutoff], ['MASK', 0.25]);
});

for (const [shader, properties] of [
  ['Phong', { DiffuseColor: BLACK, TransparentColor: AMBER, TransparencyFactor: 1, Opacity: 0.5 }],
  ['Standard Surface', vendor('Maya|', {
    specularRoughness: 0, base: 0, transmission: 1, transmissionColor: AMBER,
  })],
  ['Physical Material', vendor('3dsMax|Parameters|', {
    base_weight: 1, roughness: 0, transparency: 1, trans_color: AMBER,
  })],
]) {
  test(`amber glass in a ${shader} tints what lies behind it`, async () => {
    const { material, pbr } = await convertPaint(properties);
    assertClose([pbr.baseColorFactor, pbr.roughnessFactor], [[...AMBER, 1], 0]);
    assert.equal(material.extensions.KHR_materials_transmission.transmissionFactor, 1);
  });
}
