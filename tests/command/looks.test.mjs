// The rules that the materials of every format but glTF share, and what MTL and PLY add to them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runIn, tool } from './support/faults.mjs';
import { texelsOf } from './support/looks.mjs';
import { paint, toPng, toWebp } from './support/pictures.mjs';
import { atCorners, convertFiles, readBack } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose, environment } from './support/run.mjs';

/** A unit square, whose UVs run from 0 to `u` and to 1. */
function square({ u = 1, color = '' } = {}) {
  const points = ['0 0', '1 0', '1 1', '0 1'].map((xy) => `v ${xy} 0 ${color}\n`).join('');
  return `mtllib in.mtl\n${points}vt 0 0\nvt ${u} 0\nvt ${u} 1\nvt 0 1\n` +
    'usemtl a\nf 1/1 2/2 3/3 4/4\n';
}

const filesOf = (body, files, header = '') =>
  ({ 'in.obj': square(), 'in.mtl': `${header}newmtl a\n${body}\n`, ...files });

async function convert(...words) {
  const model = await convertFiles(filesOf(...words));
  const [material] = model.json.materials;
  return { ...model, material, pbr: material.pbrMetallicRoughness };
}

const modeOf = ({ material }) => [material.alphaMode ?? 'OPAQUE', material.doubleSided ?? false];
const withAlpha = (alphaAt) => toPng(paint(64, 64, (x, y) => [40, 160, 40, alphaAt(x, y)]));
const grey = (levelAt) => toPng(paint(64, 64, (x, y) => Array(3).fill(levelAt(x, y))));
const clamp = (value) => Math.max(0, Math.min(255, value));
const HALF = withAlpha((x) => (x < 32 ? 255 : 0));
const noise = (x, y) => (x * 37 + y * 101) % 128;

const ALPHAS = {
  'holes': [HALF, 'MASK'],
  'an anti-aliased outline':
    [withAlpha((x, y) => clamp(170 * (24 - Math.hypot(x - 32, y - 32)))), 'MASK'],
  'thin, soft wires': [withAlpha((x) => [50, 255, 255, 50, 0, 60, 255, 60][x % 16] ?? 0), 'MASK'],
  'holes in a palette': [toPng({ width: 2, height: 1, data: Buffer.from([0, 1]) },
    { type: 3, chunks: { PLTE: [0, 0, 0, 9, 9, 9], tRNS: [0] } }), 'MASK'],
  'holes in a WebP': [toWebp(HALF), 'MASK'],
  'a gradient': [withAlpha((x) => 4 * x), 'BLEND'],
  'an even veil': [withAlpha(() => 204), 'BLEND'],
  'a small pane in an atlas': [withAlpha((x, y) => (x < 10 && y < 10 ? 90 : 255)), 'BLEND'],
  '255 throughout': [withAlpha(() => 255), 'OPAQUE'],
  '0 throughout': [withAlpha(() => 0), 'OPAQUE'],
  'traces of painting': [withAlpha((x) => (x < 4 ? 200 : 255)), 'OPAQUE'],
  'a gloss map':
    [toPng(paint(64, 64, (x, y) => [noise(x, y), 90, 60, 40 + noise(x, y)])), 'OPAQUE'],
};

for (const [name, [image, mode]] of Object.entries(ALPHAS)) {
  test(`a colour map whose alpha has ${name} is ${mode}, and keeps its bytes`, async () => {
    const model = await convert('map_Kd c.png', { 'c.png': image });
    assert.deepEqual(modeOf(model), [mode, mode !== 'OPAQUE']);
    assert.deepEqual(imageBytes(model, 0), image);
  });
}

test('thin wires are cut off at their mean alpha, and a broad shape at a half', async () => {
  const cutoffOf = async (name) => {
    const { json } = await convert('map_Kd c.png', { 'c.png': ALPHAS[name][0] });
    return json.materials[0].alphaCutoff ?? 0.5;
  };
  assertClose(await cutoffOf('thin, soft wires'), (2 * 50 + 3 * 255 + 2 * 60) / 16 / 255, 0.02);
  assert.equal(await cutoffOf('an anti-aliased outline'), 0.5);
});

test('alpha counts only where the faces lie', async () => {
  const model = await convert('map_Kd c.png', { 'c.png': HALF, 'in.obj': square({ u: 0.45 }) });
  assert.deepEqual(modeOf(model), ['OPAQUE', false]);
});

test('an opacity below 1 blends, without the alpha that is not opacity', async () => {
  assert.deepEqual(modeOf(await convert('d 0.5\nmap_Kd c.png', { 'c.png': HALF })),
    ['BLEND', true]);
  const model = await convert('d 0.5\nmap_Kd c.png', { 'c.png': withAlpha(() => 0) });
  assert.deepEqual(texelsOf(model, model.pbr.baseColorTexture)(0.5, 0.5), [40, 160, 40, 255]);
  assert.deepEqual([model.pbr.baseColorFactor[3], model.json.images.length], [0.5, 1]);
});

test('a colour map that is named as the mask, and has no alpha, is opaque', async () => {
  const model = await convert('map_Kd c.png\nmap_d c.png', { 'c.png': grey(() => 99) });
  assert.deepEqual(modeOf(model), ['OPAQUE', false]);
});

const STRIPES =
  { 'c.png': grey((x) => (x < 32 ? 200 : 50)), 'm.png': grey((x) => (x < 32 ? 255 : 0)) };
const inFirstHalf = (u) => u - Math.floor(u) < 0.5;
const SPOTS = [0.03, 0.11, 0.22, 0.36, 0.47, 0.59, 0.72, 0.86, 0.97];

for (const [color, mask, shift] of [[4, 1, 0], [1, 3, 0], [1, 1, 0.25], [1.5, 2.5, 0.13]]) {
  test(`a mask tiled ${mask} times from ${shift} keeps that, under ${color} of colour`,
    async () => {
    const model = await convert(
      `map_Kd -s ${color} 1 c.png\nmap_d -s ${mask} 1 -o ${shift} 0 m.png`, STRIPES);
    const texelAt = texelsOf(model, model.pbr.baseColorTexture);
    for (const x of SPOTS) {
      const level = inFirstHalf(color * x) ? 200 : 50;
      assertClose(texelAt(x, 0.4), [level, level, level, inFirstHalf(mask * x + shift) ? 255 : 0],
        2);
    }
    assert.deepEqual([modeOf(model), model.json.images.length, model.stderr],
      [['MASK', true], 1, '']);
  });
}

test('a small cut-out mask stays one under a large colour map', async () => {
  const small = toPng(paint(2, 1, (x) => [255 * x, 255 * x, 255 * x]));
  const model = await convert('map_Kd c.png\nmap_d m.png', { ...STRIPES, 'm.png': small });
  assert.deepEqual([modeOf(model), model.json.images.length], [['MASK', true], 1]);
});

test('materials with the same two maps share their packed image', async () => {
  const maps = 'map_Kd -s 2 1 c.png\nmap_d m.png';
  const { json } = await convert(`${maps}\nnewmtl b\n${maps}`,
    { ...STRIPES, 'in.obj': `${square()}usemtl b\nf 1/1 3/3 2/2\n` });
  assert.deepEqual([json.materials.length, json.images.length], [2, 1]);
});

test('a clamped mask does not repeat with its colour map', async () => {
  const model = await convert('map_Kd c.png\nmap_d -clamp on m.png',
    { ...STRIPES, 'in.obj': square({ u: 2 }) });
  assert.deepEqual(texelsOf(model, model.pbr.baseColorTexture)(0.6, 0.4), [200, 200, 200, 0]);
});

test('a colour set beside a texture is kept, and does not tint it', async () => {
  const files = { ...STRIPES, 'in.obj': square({ color: '1 0 0' }) };
  const model = await convert('map_Kd c.png', files);
  assert.deepEqual(atCorners(model, 'COLOR_0')[0], [1, 1, 1, 1]);
  assert.deepEqual(atCorners(model, 'COLOR_1')[0].slice(0, 3), [1, 0, 0]);
  assert.deepEqual(atCorners(await convert('Kd 1 1 1', files), 'COLOR_0')[0].slice(0, 3),
    [1, 0, 0]);
});

test('what Meshwright wrote keeps its tint and its opaque mode', async () => {
  const model = await convert('map_Kd c.png',
    { 'c.png': HALF, 'in.obj': square({ color: '1 0 0' }) }, '# Meshwright\n');
  assert.deepEqual(atCorners(model, 'COLOR_0')[0].slice(0, 3), [1, 0, 0]);
  assert.deepEqual(modeOf(model), ['OPAQUE', false]);
});

test('each allocation may fail in settling the looks', () => {
  const folder = new Folder(filesOf('map_Kd -s 2 1 c.png\nmap_d m.png',
    { ...STRIPES, 'in.obj': `${square({ color: '1 0 0' })}usemtl\nf 1 2 3\n` }));
  const { status, stderr } = runIn(folder, tool('exhaust'), ['in.obj', 'load'], environment());
  assert.equal(status, 0, stderr);
});

const BARE = 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n';

test('a mesh with no material gets a matte one, which no writer misses', async () => {
  const folder = new Folder({ 'in.obj': BARE });
  const { json } = await readBack(folder, 'in.obj');
  const { material } = json.meshes[0].primitives[0];
  assert.deepEqual(json.materials[material], { pbrMetallicRoughness: { metallicFactor: 0 } });
  for (const ending of ['obj', 'stl', 'ply', 'gbo']) {
    assert.equal(folder.run(['convert', 'back.glb', `out.${ending}`]).stderr, '');
  }
  assert.doesNotMatch(folder.read('out.obj').toString(), /mtl/);
  folder.run(['model', 'in.obj', 'model.obj']);
  assert.doesNotMatch(folder.read('model.obj').toString(), /mtl/);
});

test("SketchUp's colours are sRGB, and Blender's materials double-sided", async () => {
  const header = '#\n## Alias OBJ Material File\n# Exported from SketchUp, (c) 2000-2012\n';
  assertClose((await convert('Kd 0.5 0.25 0.1', {}, header)).pbr.baseColorFactor,
    [0.214, 0.051, 0.01, 1], 1e-3);
  for (const blender of ['# Blender 4.4.1 MTL File\n', '# Blender MTL File\n']) {
    assert.deepEqual(modeOf(await convert('Kd 1 1 1', {}, blender)), ['OPAQUE', true]);
  }
});

test('a missing emissive map does not glow', async () => {
  assert.equal((await convert('Ke 1 1 1\nmap_Ke gone.png')).material.emissiveFactor, undefined);
});

// Each gives its alpha and its transmission.
for (const [who, body, expected, header] of [
  ['Maya, opaque', 'illum 4\nTf 1 1 1\nNi 1.5', [1, 0]],
  ['Maya, see-through', 'illum 4\nTf 0.3 0.3 0.3\nNi 1', [0.3, 0]],
  ['Maya, glass', 'illum 4\nTf 0.2 0.2 0.2\nNi 1.5', [1, 0.8]],
  ['3ds Max, opaque', 'd 1\nTr 0\nTf 1 1 1\nNi 1.5\nillum 2', [1, 0]],
  ['3ds Max, see-through', 'd 0.4\nTr 0.6\nTf 0.4 0.4 0.4\nNi 1.5\nillum 2', [0.4, 0]],
  ['the specification', 'illum 7\nTf 1 1 1\nNi 1.5', [1, 1]],
  ['Blender', 'd 1\nNi 1.45\nillum 2\nPr 0\nTf 0.9 0.9 0.9', [1, 0.9], '# Blender 4.4.1\n'],
  ['a d of 0 beside a Tr of 0', 'd 0\nTr 0', [1, 0]],
  ['a d of 0 for a map that is missing', 'd 0\nmap_d gone.png', [1, 0]],
  ['what is meant to be unseen', 'd 0\nTr 1', [0, 0]],
]) {
  test(`MTL's opacity: ${who}`, async () => {
    const { material, pbr } = await convert(`Kd 0.5 0.5 0.5\n${body}`, {}, header);
    const passed = material.extensions?.KHR_materials_transmission?.transmissionFactor ?? 0;
    assertClose([pbr.baseColorFactor?.[3] ?? 1, passed], expected);
  });
}

test("glass is smooth, with its filter's colour and its index", async () => {
  const { material, pbr } = await convert('Kd 0 0 0\nillum 6\nTf 0.2 1 0.4\nNi 1.33');
  assertClose([pbr.baseColorFactor, pbr.roughnessFactor], [[0.2, 1, 0.4, 1], 0]);
  assert.equal(material.extensions.KHR_materials_ior.ior, 1.33);
});

test('Gaussian splats have their colour and opacity', async () => {
  const names = ['x', 'y', 'z', 'f_dc_0', 'f_dc_1', 'f_dc_2', 'opacity'];
  const header = names.map((name) => `property float ${name}\n`).join('');
  const model =
    await convertFiles({ 'in.ply': `ply\nformat ascii 1.0\nelement vertex 1\n${header}` +
    `end_header\n0 0 0 ${Math.sqrt(Math.PI)} 0 -9 ${Math.log(3)}\n` });
  assertClose(atCorners(model, 'COLOR_0')[0], [1, 0.214, 0, 0.75], 3e-3);
});
