import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHOW, convertCollada, geometry, input, madeBy, node, source } from './support/collada.mjs';
import { readPngPixels, tga } from './support/images.mjs';
import { paint, pixelsOf, readPicture, toPng } from './support/pictures.mjs';
import { imageBytes, readAttribute } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';

const PIXELS = [[[255, 0, 0], [0, 128, 255]]];
const TEXTURED =
  '<lambert><diffuse><texture texture="picture" texcoord="MAP"/></diffuse></lambert>';

const bound = (
  target,
  inputs = '',
) => `<instance_geometry url="#mesh"><bind_material><technique_common>
<instance_material symbol="paint" target="#${target}">${inputs}</instance_material>
</technique_common></bind_material></instance_geometry>`;
const material = (id, settings = '') =>
  `<material id="${id}"><instance_effect url="#fx">${settings}</instance_effect></material>`;

function shaded(shader, { parameters = '', extra = '', ...others } = {}) {
  return {
    effects: `<effect id="fx"><profile_COMMON>${parameters}
<technique>${shader}</technique>${extra}</profile_COMMON></effect>`,
    materials: material('clay'),
    scene: node('top', bound('clay')),
    ...others,
  };
}

const firstMaterial = async (...options) =>
  (await convertCollada(shaded(...options))).json.materials[0];

test("Phong's inputs become metallic-roughness", async () => {
  const found = await firstMaterial(
    `<phong><emission><color>0 0.5 0 1</color></emission>
<diffuse><color>0.1 0.2 0.3 1</color></diffuse><specular><color>1 1 1 1</color></specular>
<shininess><float>30</float></shininess></phong>`,
    {
      extra: '<extra><technique><double_sided>1</double_sided></technique></extra>',
    },
  );
  const { baseColorFactor, metallicFactor, roughnessFactor } = found.pbrMetallicRoughness;
  assertClose(
    [baseColorFactor, metallicFactor, roughnessFactor, found.emissiveFactor],
    [0.1, 0.2, 0.3, 1, 0, 0.5, 0, 0.5, 0],
  );
  assert.deepEqual([found.name, found.doubleSided], ['clay', true]);
});

test('a constant shader is unlit', async () => {
  const found = await firstMaterial(
    '<constant><emission><color>1 0 0 1</color></emission></constant>',
  );
  assert.ok(found.extensions.KHR_materials_unlit);
  assertClose(found.pbrMetallicRoughness.baseColorFactor, [1, 0, 0, 1]);
});

const OPACITIES = [
  ['opaque="A_ONE"', 0.5, '', 0.4],
  ['opaque="A_ZERO"', 0.5, '', 0.6],
  ['opaque="RGB_ONE"', 0.5, '', 0.1],
  ['opaque="RGB_ZERO"', 0.5, '', 0.9],
  ['', 0.5, '', 0.4],
  ['', 0, 'VCGLib | MeshLab', 1],
  ['opaque="A_ONE"', 0, '', 0],
  ['', 0.5, 'Google SketchUp 6.4.112', 0.9],
  ['', 0.5, 'FBX COLLADA exporter', 0.9],
];

for (const [mode, amount, tool, opacity] of OPACITIES) {
  test(`<transparent ${mode}> of ${amount} from "${tool}" leaves ${opacity}`, async () => {
    const found = await firstMaterial(
      `<lambert><transparent ${mode}><color>0.2 0.2 0.2 0.8</color></transparent>
<transparency><float>${amount}</float></transparency></lambert>`,
      { asset: madeBy(tool) },
    );
    assertClose(found.pbrMetallicRoughness.baseColorFactor[3], opacity);
    assert.equal(found.alphaMode, opacity < 1 ? 'BLEND' : undefined);
  });
}

test('each instance binds its own material, which may set parameters of its effect', async () => {
  const { json } = await convertCollada(
    shaded('<lambert><diffuse><param ref="tint"/></diffuse></lambert>', {
      parameters: '<newparam sid="tint"><float4>1 0 0 1</float4></newparam>',
      materials: [
        material('red'),
        material('blue', '<setparam ref="tint"><float4>0 0 1 1</float4></setparam>'),
      ],
      scene: node('a', bound('red')) + node('b', bound('blue')),
    }),
  );
  const parts = json.nodes.map(({ mesh }) => json.meshes[mesh].primitives[0]);
  assertClose(
    parts.map((part) => json.materials[part.material].pbrMetallicRoughness.baseColorFactor),
    [1, 0, 0, 1, 0, 0, 1, 1],
  );
  assert.deepEqual(parts[0].attributes, parts[1].attributes);
});

const HEX = tga(PIXELS).toString('hex');
const IMAGES = {
  'an encoded path': '<init_from>maps/a%20b.tga</init_from>',
  "another machine's path": '<init_from>file:///C:/art/C.TGA</init_from>',
  "version 1.5's reference": '<init_from><ref>c.tga</ref></init_from>',
  "version 1.4's bytes": `<data>${HEX}</data>`,
  "version 1.5's bytes": `<init_from><hex>${HEX.replace(/.{8}/g, '$& ')}</hex></init_from>`,
  'a data URI': `<init_from>data:image/x-tga;base64,${tga(PIXELS).toString('base64')}</init_from>`,
};

for (const [way, contents] of Object.entries(IMAGES)) {
  test(`an image is found by ${way}`, async () => {
    const file = shaded(TEXTURED, { images: `<image id="picture">${contents}</image>` });
    const model = await convertCollada(file, { 'maps/a b.tga': tga(PIXELS), 'c.tga': tga(PIXELS) });
    assert.deepEqual(readPngPixels(imageBytes(model, 0)), PIXELS);
  });
}

test('a missing image is a warning that names it', async () => {
  const { warnings } = await convertCollada(
    shaded(TEXTURED, { images: '<image id="picture"><init_from>gone.png</init_from></image>' }),
  );
  assert.match(warnings.find(({ code }) => code === 'image-missing').message, /gone\.png/);
});

const SAMPLERS = {
  1.4: `<newparam sid="surface"><surface type="2D"><init_from>file</init_from></surface></newparam>
<newparam sid="picture"><sampler2D><source>surface</source>
<wrap_s>CLAMP</wrap_s></sampler2D></newparam>`,
  1.5: `<newparam sid="picture"><sampler2D><instance_image url="#file"/>
<wrap_s>CLAMP</wrap_s></sampler2D></newparam>`,
};

for (const [version, parameters] of Object.entries(SAMPLERS)) {
  test(`a texture has the sampler of ${version}, its UV set and its placement`, async () => {
    const placement = `<extra><technique profile="MAYA">
<repeatV>2</repeatV><offsetV>0.25</offsetV></technique></extra>`;
    const { json } = await convertCollada(
      shaded(TEXTURED.replace('/>', `>${placement}</texture>`), {
        parameters,
        images: '<image id="file"><init_from>c.tga</init_from></image>',
        geometries: geometry('mesh', {
          sources: source('uv', [0, 0, 1, 0, 0, 1], 2),
          body: `${input('TEXCOORD', 'uv', 0, 1)}${input('TEXCOORD', 'uv', 0, 4)}<p>0 1 2</p>`,
        }),
        scene: node(
          'top',
          bound(
            'clay',
            '<bind_vertex_input semantic="MAP" input_semantic="TEXCOORD" input_set="4"/>',
          ),
        ),
      }),
      { 'c.tga': tga(PIXELS) },
    );
    const { texCoord, extensions } = json.materials[0].pbrMetallicRoughness.baseColorTexture;
    assert.deepEqual([texCoord, json.samplers[0].wrapS], [1, 33071]);
    assert.deepEqual(extensions.KHR_texture_transform, { offset: [0, -1.25], scale: [1, 2] });
  });
}

test('a map of transparency blends, and a bump map gives normals', async () => {
  const map = '<texture texture="picture"/>';
  const { json } = await convertCollada(
    shaded(
      `<lambert><transparent opaque="RGB_ZERO">${map}</transparent></lambert>
<extra><technique profile="FCOLLADA"><bump>${map}</bump></technique></extra>`,
      { images: '<image id="picture"><init_from>c.tga</init_from></image>' },
    ),
    { 'c.tga': tga(PIXELS) },
  );
  const [{ alphaMode, normalTexture, pbrMetallicRoughness }] = json.materials;
  assert.equal(alphaMode, 'BLEND');
  assert.notEqual(normalTexture.index, pbrMetallicRoughness.baseColorTexture.index);
});

const mapOf = (name, set = '', extra = '') =>
  `<texture texture="${name}" texcoord="${set}">${extra}</texture>`;
const IMAGE_PAIR = ['picture', 'mask'].map((id) =>
  `<image id="${id}"><init_from>${id}.png</init_from></image>`);
const MASK = [[[255, 0, 0, 51], [51, 51, 51, 204]]];
const png = ([row]) => toPng(paint(row.length, 1, (x) => row[x]));
const LUMINANCES = [0.212671, 0.2];
const ALPHAS = [0.2, 0.8];
const ACROSS = geometry('mesh', {
  sources: source('uv', [0, 0, 1, 0, 0, 1], 2),
  body: `${input('TEXCOORD', 'uv', 0, 0)}${input('TEXCOORD', 'uv', 0, 1)}<p>0 1 2</p>`,
});

/** The opacity of each texel, with the material's factor. */
async function opacities(mode, amount, { color = 'picture', mask = MASK, tool = '' } = {}) {
  const shader = `<lambert><diffuse>${mapOf(color)}</diffuse>
<transparent opaque="${mode}">${mapOf('mask')}</transparent>
<transparency><float>${amount}</float></transparency></lambert>`;
  const model = await convertCollada(
    shaded(shader, { images: IMAGE_PAIR, geometries: ACROSS, asset: madeBy(tool) }),
    { 'picture.png': png(PIXELS), 'mask.png': png(mask) });
  const [{ alphaMode, pbrMetallicRoughness: { baseColorTexture, baseColorFactor } }] =
    model.json.materials;
  const image = imageBytes(model, model.json.textures[baseColorTexture.index].source);
  return pixelsOf(readPicture(image)).map(([, , , alpha]) => (
    alphaMode ? (baseColorFactor?.[3] ?? 1) * alpha / 255 : 1));
}

for (const mode of ['A_ONE', 'A_ZERO', 'RGB_ONE', 'RGB_ZERO']) {
  test(`a map in ${mode} follows the specification, with its amount`, async () => {
    for (const [amount, color] of [[1, 'picture'], [0.5, 'picture'], [0.5, 'mask']]) {
      const shares = (mode.startsWith('A') ? ALPHAS : LUMINANCES).map((value) => amount * value);
      assertClose(await opacities(mode, amount, { color }),
        shares.map((share) => (mode.endsWith('ZERO') ? 1 - share : share)), 0.005);
    }
  });
}

test('exporters that write RGB_ZERO for any map mean its alpha', async () => {
  const tool = 'FBX COLLADA exporter';
  assertClose(await opacities('RGB_ZERO', 0, { tool }), ALPHAS, 0.005);
  assertClose(await opacities('RGB_ZERO', 1, { tool, color: 'mask' }), ALPHAS, 0.005);
  assertClose(await opacities('RGB_ZERO', 1, { tool, color: 'mask', mask: PIXELS }), [1, 1]);
});

test('a mask keeps its own UV set', async () => {
  const { json } = await convertCollada(
    shaded(`<lambert><transparent opaque="RGB_ONE">${mapOf('mask', 'B')}</transparent></lambert>`, {
      images: IMAGE_PAIR,
      geometries: ACROSS,
      scene: node('top', bound('clay', '<bind_vertex_input semantic="B" input_set="1"/>')),
    }),
    { 'mask.png': png(MASK) });
  assert.equal(json.materials[0].pbrMetallicRoughness.baseColorTexture.texCoord, 1);
});

const tags = (values) => Object.entries(values).map(([key, text]) => `<${key}>${text}</${key}>`);
const [REPEAT, CLAMP, MIRROR] = [10497, 33071, 33648];

for (const [sampler, maya, expected] of [
  [{ wrap_s: 'NONE', wrap_t: 'MIRROR' }, {}, { wrapS: CLAMP, wrapT: MIRROR }],
  [{ wrap_s: 'WRAP', wrap_t: 'BORDER', minfilter: 'NONE' }, {}, { wrapT: CLAMP }],
  [{}, { wrapU: 'FALSE', wrapV: 'TRUE', mirrorV: 1 }, { wrapS: CLAMP, wrapT: MIRROR }],
  [{ minfilter: 'NEAREST', magfilter: 'NEAREST' }, {}, { minFilter: 9728, magFilter: 9728 }],
  [{ minfilter: 'LINEAR_MIPMAP_NEAREST' }, {}, { minFilter: 9985 }],
  [{ minfilter: 'NEAREST', mipfilter: 'LINEAR' }, {}, { minFilter: 9986 }],
]) {
  test(`a sampler of ${JSON.stringify({ ...sampler, ...maya })}`, async () => {
    const extra = `<extra><technique profile="MAYA">${tags(maya).join('')}</technique></extra>`;
    const { json } = await convertCollada(
      shaded(`<lambert><diffuse>${mapOf('sampler', '', extra)}</diffuse></lambert>`, {
        images: IMAGE_PAIR,
        geometries: ACROSS,
        parameters: `<newparam sid="sampler"><sampler2D><source>picture</source>
${tags(sampler).join('')}</sampler2D></newparam>`,
      }),
      { 'picture.png': png(PIXELS) });
    const usual = { wrapS: REPEAT, wrapT: REPEAT };
    assert.deepEqual({ ...usual, ...json.samplers[0] }, { ...usual, ...expected });
  });
}

const LINEAR_HALF = ((0.5 + 0.055) / 1.055) ** 2.4;

test("SketchUp's colours are sRGB, but not its transparency", async () => {
  const half = '<color>0.5 0.5 0.5 1</color>';
  const found = await firstMaterial(`<lambert><emission>${half}</emission><diffuse>${half}</diffuse>
<transparent opaque="RGB_ZERO">${half}</transparent></lambert>`, { asset: madeBy('SketchUp 17') });
  assertClose([found.emissiveFactor, found.pbrMetallicRoughness.baseColorFactor],
    [...Array(6).fill(LINEAR_HALF), 0.5]);
});

test("Blender's vertex colours are sRGB, and other exporters' are linear", async () => {
  const geometries = geometry('mesh', {
    sources: source('tint', Array(12).fill(0.5), 4),
    byPoint: input('COLOR', 'tint'),
  });
  for (const [tool, value] of [['Blender 3.4.1', LINEAR_HALF], ['', 0.5]]) {
    const model = await convertCollada({ geometries, asset: madeBy(tool) });
    assertClose(readAttribute(model, 'COLOR_0')[0], [value, value, value, 0.5], 1 / 510);
  }
});

const sides = (...flags) => flags.map((flag) =>
  `<extra><technique><double_sided>${flag}</double_sided></technique></extra>`).join('');

test('any flag gives two sides, and so does Blender without one', async () => {
  for (const [tool, flags, expected] of [
    ['', [], undefined], ['', [0, 1], true], ['Blender 3.4.1', [], true],
    ['Collada Exporter for Blender 2.6+', [0], undefined],
  ]) {
    const found = await firstMaterial('<lambert/>',
      { asset: madeBy(tool), extra: sides(...flags) });
    assert.equal(found.doubleSided, expected, `${tool} ${flags}`);
  }
});

test('a geometry with no material keeps its two sides, and is matte', async () => {
  const { json } = await convertCollada({
    geometries: geometry('mesh').replace('</mesh>', `$&${sides(1)}`),
    scene: node('top', SHOW),
  });
  const [{ doubleSided, pbrMetallicRoughness }] = json.materials;
  assert.deepEqual([doubleSided, pbrMetallicRoughness.metallicFactor], [true, 0]);
});

test('a missing emission map does not glow', async () => {
  const found = await firstMaterial(
    `<lambert><emission><color>1 1 1 1</color>${mapOf('picture')}</emission></lambert>`,
    { images: IMAGE_PAIR });
  assert.equal(found.emissiveFactor, undefined);
});
