import assert from 'node:assert/strict';
import { test } from 'node:test';
import { texelsOf } from './support/looks.mjs';
import { paint, toPng } from './support/pictures.mjs';
import { imageBytes } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import {
  bind, convertWith, material, preview, shader, square, texture, uvSet,
} from './support/usd-looks.mjs';

const solid = (...color) => toPng(paint(2, 2, () => color));
const toLinear = (level) => ((level / 255 + 0.055) / 1.055) ** 2.4;
const toLevel = (linear) => 255 * (1.055 * linear ** (1 / 2.4) - 0.055);

/** Red is 16 times the column, and green 16 times the row from the bottom. */
const CHART = toPng(paint(16, 16, (x, y) => [16 * x, 16 * (15 - y), 0]));
const chartAt = (u, v) => [u, v].map((t) => 16 * Math.floor(16 * (t - Math.floor(t))));

async function shade(nodes, files, { mesh = '', uvs, context } = {}) {
  const body = material('M', nodes.join(''), context) + square('S', `${bind('M')}\n${mesh}`, uvs);
  const model = await convertWith(body, files);
  const [found] = model.json.materials;
  const pbr = found.pbrMetallicRoughness ?? {};
  const texel = (slot, x = 0.5, y = 0.5) => texelsOf(model, slot)(x, y);
  const bytes = (slot) => Buffer.from(imageBytes(model, model.json.textures[slot.index].source));
  return { ...found, ...pbr, model, texel, bytes, stderr: model.stderr };
}

function materialsByNode({ json }) {
  const shown = json.nodes.filter((node) => node.mesh !== undefined);
  return Object.fromEntries(shown.map(({ name, mesh }) =>
    [name, json.materials[json.meshes[mesh].primitives[0].material]]));
}

test('bindings follow inheritance, strength, purpose and collections', async () => {
  const strong = `${bind('B')} (bindMaterialAs = "strongerThanDescendants")`;
  const model = await convertWith(`${['A', 'B', 'C'].map((name) => material(name)).join('')}
def Xform "Weak" {\n${bind('A')}\n${square('inherits')}${square('own', bind('B'))}
  ${square('broken', bind('Nowhere'))}${square('physics', bind('C', ':physics'))} }
def Xform "Strong" {\n${strong}\n${square('overruled', bind('A'))}
  rel material:binding:collection:one = [</Strong.collection:one>, </C>]
  rel collection:one:includes = </Strong/collected>
  ${square('collected', bind('A'))} }
def Xform "Preview" {\n${bind('C', ':preview')}\n${square('previewed', bind('A'))} }
${square('full', bind('C', ':full'))}
def Xform "Set" {
  ${bind('A')}
  rel material:binding:collection:some = [</Set.collection:some>, </B>]
  rel collection:some:includes = [</Set/Group>, </Set.collection:more>]
  rel collection:some:excludes = </Set/Group/excluded>
  rel collection:more:includes = [</Set/nested>, </Set/Bare>, </Set.collection:some>]
  uniform token collection:more:expansionRule = "explicitOnly"
  def Xform "Group" {\n${square('member')}${square('excluded')} }
  def Xform "Bare" {\n${square('unexpanded')} }
  ${square('nested')}
}`);
  const names = Object.entries(materialsByNode(model)).map(([node, { name }]) => [node, name]);
  assert.deepEqual(Object.fromEntries(names), {
    inherits: 'A', own: 'B', broken: 'A', physics: 'A', overruled: 'B', previewed: 'C', full: 'C',
    member: 'B', excluded: 'A', unexpanded: 'A', nested: 'B', collected: 'C',
  });
  assert.match(model.stderr, /\/Weak\/broken is bound to \/Nowhere/);
});

test('instances share a material, and sidedness makes another', async () => {
  const copy = (name) => `def Xform "${name}" (instanceable = true\nreferences = </Part>) {}\n`;
  const { json } = await convertWith(`class Xform "Part" {\n${material('M')}
${square('S', bind('Part/M'))}${square('T', `${bind('Part/M')}\nuniform bool doubleSided = 1`)} }
${copy('One')}${copy('Two')}`);
  assert.deepEqual(json.materials.map((each) => [each.name, each.doubleSided]),
    [['M', undefined], ['M', true]]);
});

test("unstated inputs have the specification's defaults", async () => {
  const m = await shade([preview()]);
  assertClose([m.baseColorFactor, m.metallicFactor, m.roughnessFactor],
    [0.18, 0.18, 0.18, 1, 0, 0.5]);
  assert.deepEqual([m.alphaMode, m.extensions, m.stderr.includes('warning')],
    [undefined, undefined, false]);
});

test('constants pass through interfaces and node graphs', async () => {
  const m = await shade([
    'float inputs:shine = 0.25\n',
    `def NodeGraph "Graph" {
      float inputs:x = 0.9
      float inputs:x.connect = </M.inputs:shine>
      float outputs:y.connect = </M/Graph.inputs:x>
    }\n`,
    preview('float roughness < Graph.y', 'float opacity = 0.5', 'float ior = 1.25',
      'float clearcoat = 0.75', 'color3f emissiveColor = (4, 2, 0)', 'float displacement = 1'),
  ]);
  const { KHR_materials_clearcoat: coat, KHR_materials_ior: { ior } } = m.extensions;
  assertClose([m.roughnessFactor, m.baseColorFactor[3], ior], [0.25, 0.5, 1.25]);
  assertClose([coat.clearcoatFactor, coat.clearcoatRoughnessFactor], [0.75, 0.01]);
  assertClose([m.emissiveFactor, m.extensions.KHR_materials_emissive_strength.emissiveStrength],
    [1, 0.5, 0, 4]);
  assert.equal(m.alphaMode, 'BLEND');
  assert.match(m.stderr, /material \/M has displacement/);
});

test('the specular workflow keeps its reflectance', async () => {
  const m = await shade([preview('int useSpecularWorkflow = 1', 'float metallic = 1',
    'color3f specularColor = (0.5, 0.25, 0)')]);
  const { specularColorFactor } = m.extensions.KHR_materials_specular;
  assertClose([m.metallicFactor, specularColorFactor.map((c) => c * 0.04)], [0, 0.5, 0.25, 0]);
});

test("images in glTF's layout keep their bytes, and scales become factors", async () => {
  const files = {
    'color.png': solid(200, 100, 50, 128),
    'orm.png': solid(10, 20, 30),
    'n.png': solid(99, 150, 240),
  };
  const m = await shade([
    preview('color3f diffuseColor < Color.rgb', 'float opacity < Color.a',
      'float opacityThreshold = 0.25', 'float occlusion < Orm.r', 'float roughness < Orm.g',
      'float metallic < Orm.b', 'normal3f normal < Normal.rgb'),
    texture('Color', 'color.png', 'float4 scale = (0.5, 0.25, 0, 0.75)', 'token wrapS = "mirror"',
      'token wrapT = "clamp"'),
    texture('Orm', 'orm.png', 'float4 scale = (0.25, 0.5, 0.75, 1)',
      'float4 bias = (0.75, 0, 0, 0)'),
    texture('Normal', 'n.png', 'float4 scale = (1, 1, 2, 1)', 'float4 bias = (-0.5, -0.5, -1, 0)'),
  ], files);
  const slots =
    [m.baseColorTexture, m.metallicRoughnessTexture, m.occlusionTexture, m.normalTexture];
  assert.deepEqual(slots.map(m.bytes), ['color', 'orm', 'orm', 'n'].map((n) => files[`${n}.png`]));
  assertClose([m.baseColorFactor, m.roughnessFactor, m.metallicFactor],
    [0.5, 0.25, 0, 0.75, 0.5, 0.75]);
  assertClose([m.occlusionTexture.strength, m.normalTexture.scale, m.alphaCutoff],
    [0.25, 0.5, 0.25]);
  const { wrapS, wrapT } = m.model.json.samplers[0];
  assert.deepEqual([m.alphaMode, wrapS, wrapT], ['MASK', 33648, 33071]);
});

test('any channel feeds any input, by its colour space, scale and bias', async () => {
  const m = await shade([
    preview('color3f diffuseColor < Raw.rgb', 'float opacity < Raw.b', 'float roughness < Gloss.a',
      'float metallic < Srgb.r', 'normal3f normal < Flipped.rgb'),
    texture('Raw', 'a.png', 'token sourceColorSpace = "raw"'),
    texture('Gloss', 'a.png', 'float4 scale = (1, 1, 1, -1)', 'float4 bias = (0, 0, 0, 1)'),
    texture('Srgb', 'b.png', 'token sourceColorSpace = "sRGB"'),
    texture('Flipped', 'b.png', 'float4 scale = (2, -2, 2, 1)', 'float4 bias = (-1, 1, -1, 0)'),
  ], { 'a.png': solid(51, 102, 153, 55), 'b.png': toPng(paint(4, 4, () => [180, 100, 230])) });
  assertClose(m.texel(m.baseColorTexture), [[0.2, 0.4, 0.6].map(toLevel), 153], 0.5);
  assertClose(m.texel(m.metallicRoughnessTexture).slice(1, 3), [200, 255 * toLinear(180)], 0.5);
  assert.deepEqual(m.texel(m.normalTexture), [180, 155, 230, 255]);
  assert.deepEqual([m.alphaMode, m.doubleSided], ['BLEND', undefined]);
});

test('channels that feed nothing have no effect', async () => {
  const nodes = (...inputs) => [
    preview('color3f diffuseColor < Color.rgb', 'float roughness < Grey.r', ...inputs),
    texture('Color', 'color.png'), texture('Grey', 'grey.png'),
  ];
  const files = { 'color.png': solid(9, 9, 9, 40), 'grey.png': solid(70, 70, 70) };
  const plain = await shade(nodes(), files);
  assert.equal(plain.alphaMode, undefined);
  assert.deepEqual([plain.baseColorTexture, plain.metallicRoughnessTexture].map(plain.bytes),
    Object.values(files));
  const m = await shade(nodes('float opacity = 0.5', 'float metallic = 0.5'), files);
  assert.deepEqual([m.texel(m.baseColorTexture), m.texel(m.metallicRoughnessTexture).slice(1, 3)],
    [[9, 9, 9, 255], [70, 255]]);
});

const reader = (name, primvar) =>
  shader(name, 'UsdPrimvarReader_float2', `string varname = "${primvar}"`);

test('transforms chain, on the UV set that is named', async () => {
  const m = await shade([
    preview('color3f diffuseColor < Chart.rgb'), reader('Uv', 'second'),
    texture('Chart', 'chart.png', 'float2 st < Turn.result'),
    shader('Turn', 'UsdTransform2d', 'float2 in < Mirror.result', 'float rotation = 120',
      'float2 translation = (0.25, 0.5)'),
    shader('Mirror', 'UsdTransform2d', 'float2 in < Uv.result', 'float2 scale = (-2, 3)'),
  ], { 'chart.png': CHART }, { uvs: `${uvSet('st')}\n${uvSet('second', 0.5)}` });
  const [cos, sin] = [-0.5, Math.sqrt(0.75)];
  for (const [x, y] of [[0.1, 0.2], [0.8, 0.3], [0.45, 0.9]]) {
    const [u, v] = [-x, 1.5 * y];
    assert.deepEqual(m.texel(m.baseColorTexture, x, y).slice(0, 2),
      chartAt(cos * u - sin * v + 0.25, sin * u + cos * v + 0.5));
  }
});

test('two maps in one texture keep their own tiling', async () => {
  const m = await shade([
    preview('float roughness < Once.r', 'float metallic < Twice.r'),
    texture('Once', 'halves.png'), texture('Twice', 'halves.png', 'float2 st < Tile.result'),
    shader('Tile', 'UsdTransform2d', 'float2 scale = (2, 2)'),
  ], { 'halves.png': toPng(paint(16, 16, (x) => [x < 8 ? 0 : 255, 0, 0])) });
  const seen = [1, 3, 5, 7].map((x) => m.texel(m.metallicRoughnessTexture, x / 8).slice(1, 3));
  assert.deepEqual(seen, [[0, 0], [0, 255], [255, 0], [255, 255]]);
});

test('a black wrap is transparent black past the image, and costs nothing within it', async () => {
  const nodes = [
    preview('color3f diffuseColor < Decal.rgb', 'float opacity < Decal.a'),
    texture('Decal', 'decal.png', 'token wrapS = "black"', 'token wrapT = "black"'),
  ];
  const files = { 'decal.png': solid(1, 2, 3, 200) };
  const m = await shade(nodes, files, { uvs: uvSet('st', 2) });
  const seen =
    [[0.49, 0.49], [0.51, 0.2], [0.2, 0.9]].map((at) => m.texel(m.baseColorTexture, ...at));
  assert.deepEqual(seen, [[1, 2, 3, 200], [0, 0, 0, 0], [0, 0, 0, 0]]);
  const within = await shade(nodes, files);
  assert.deepEqual(within.bytes(within.baseColorTexture), files['decal.png']);
});

test('UDIM tiles become an atlas', async () => {
  const tiles = [1001, 1002, 1011].map((n) => [`t.${n}.png`, solid(n - 1000, 0, 0)]);
  const m = await shade([preview('color3f diffuseColor < T.rgb'), texture('T', 't.<UDIM>.png')],
    Object.fromEntries(tiles), { uvs: uvSet('st', 2) });
  const seen = [[0.2, 0.2], [0.7, 0.2], [0.2, 0.7]].map((at) => m.texel(m.baseColorTexture, ...at));
  assert.deepEqual(seen.map(([red]) => red), [1, 2, 11]);
});

test("a missing image gives its fallback, or else the input's value", async () => {
  const m = await shade([
    preview('color3f diffuseColor < A.rgb', 'color3f emissiveColor < B.rgb', 'float opacity < B.r'),
    texture('A', 'a.png', 'float4 fallback = (1, 0.5, 0, 1)'), texture('B', 'b.<UDIM>.png'),
  ]);
  assert.deepEqual([m.baseColorFactor, m.emissiveFactor], [[1, 0.5, 0, 1], undefined]);
  assert.match(m.stderr, /"a\.png" is missing[^]*"b\.<UDIM>\.png" is missing/);
});

test('display colours show where there is no material, or where it reads them', async () => {
  const varying = `color3f[] primvars:displayColor = [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)] (
    interpolation = "vertex")`;
  const opacities = (last) =>
    `float[] primvars:displayOpacity = [1, 1, 1, ${last}] (interpolation = "vertex")`;
  const reads = preview('color3f diffuseColor < Color.result') +
    shader('Color', 'UsdPrimvarReader_float3', 'string varname = "displayColor"',
      'float3 fallback = (0, 0.5, 0)');
  const model = await convertWith(`${material('Plain')}${material('Reads', reads)}
def Xform "Group" {
  color3f[] primvars:displayColor = [(0.25, 0.5, 1)]
  ${square('constant', 'float[] primvars:displayOpacity = [0.5]')}${square('read', bind('Reads'))}
}
${square('solid', `${varying}\n${opacities(1)}`)}${square('faded', opacities(0))}
${square('ignored', `${varying}\n${bind('Plain')}`)}${square('absent', bind('Reads'))}`);
  const found = materialsByNode(model);
  const color = (name) => found[name].pbrMetallicRoughness.baseColorFactor;
  assert.deepEqual(['constant', 'read', 'absent', 'solid'].map(color),
    [[0.25, 0.5, 1, 0.5], [0.25, 0.5, 1, 1], [0, 0.5, 0, 1], undefined]);
  assert.deepEqual(['constant', 'solid', 'faded'].map((name) => found[name].alphaMode),
    ['BLEND', undefined, 'BLEND']);
  const colored = model.json.meshes.filter((mesh) => 'COLOR_0' in mesh.primitives[0].attributes);
  assert.deepEqual(colored.map((mesh) => mesh.name), ['solid', 'faded']);
});

test("MaterialX's surfaces and simple nodes are read", async () => {
  const m = await shade([
    shader('Surface', 'ND_standard_surface_surfaceshader', 'float base = 0.5',
      'color3f base_color < Tint.out', 'float specular_roughness < Invert.out',
      'float sheen = 0.25'),
    shader('Tint', 'ND_multiply_color3', 'color3f in1 < Image.out', 'color3f in2 = (1, 0.5, 1)'),
    shader('Invert', 'ND_invert_float', 'float in < Split.outg'),
    shader('Split', 'ND_separate3_color3', 'color3f in < Image.out'),
    shader('Image', 'ND_image_color3', 'asset file = @chart.png@', 'float2 texcoord < Place.out'),
    shader('Place', 'ND_place2d_vector2', 'float2 scale = (2, 2)', 'float2 offset = (0.25, 0)'),
  ], { 'chart.png': CHART }, { context: 'mtlx:' });
  const [red, green] = chartAt(0.3 / 2 - 0.25, 0.7 / 2);
  assert.deepEqual(m.texel(m.baseColorTexture, 0.3, 0.7).slice(0, 2), [red, green]);
  assert.equal(m.texel(m.metallicRoughnessTexture, 0.3, 0.7)[1], 255 - green);
  assertClose([m.baseColorFactor, m.extensions.KHR_materials_sheen.sheenColorFactor],
    [0.5, 0.25, 0.5, 1, 0.25, 0.25, 0.25]);
});

test("OmniPBR's main inputs are read", async () => {
  const surface = shader('Surface', 'OmniPBR', 'asset diffuse_texture = @a.png@',
    'color3f diffuse_tint = (1, 0.5, 1)', 'asset reflectionroughness_texture = @a.png@',
    'float reflection_roughness_texture_influence = 0.5',
    'float reflection_roughness_constant = 1');
  const m = await shade([surface.replace('info:id', 'info:mdl:sourceAsset:subIdentifier')],
    { 'a.png': solid(51, 0, 0) }, { context: 'mdl:' });
  assert.deepEqual([m.baseColorFactor, m.texel(m.metallicRoughnessTexture)[1]],
    [[1, 0.5, 1, 1], 0.6 * 255]);
});

test('unknown shaders and networks that loop are warned of', async () => {
  const unknown = await shade([shader('Surface', 'PxrSurface')], {},
    { context: 'ri:', mesh: 'color3f[] primvars:displayColor = [(1, 0, 0)]' });
  assert.deepEqual([unknown.name, unknown.baseColorFactor], ['M', [1, 0, 0, 1]]);
  assert.match(unknown.stderr, /"PxrSurface", so it shows displayColor/);
  const looped = await shade([
    'float inputs:a.connect = </M.inputs:a>\n',
    preview('color3f diffuseColor < Sum.out', 'float metallic.connect = </M.inputs:a>'),
    shader('Sum', 'ND_add_color3', 'color3f in1 < Sum.out', 'color3f in2 < Sum.out'),
  ]);
  assert.match(looped.stderr, /material \/M has a network that loops/);
});
