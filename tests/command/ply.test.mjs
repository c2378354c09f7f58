import assert from 'node:assert/strict';
import { test } from 'node:test';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { SPELLINGS, SURVEYED, atCorners, convertFiles, refusal } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { assertClose, assertSameColors } from './support/run.mjs';
import { png } from './support/samples.mjs';

const ENCODINGS = ['ascii', 'binary_little_endian', 'binary_big_endian'];
const TYPES = {
  char: ['Int8', 1], uchar: ['Uint8', 1], short: ['Int16', 2], ushort: ['Uint16', 2],
  int: ['Int32', 4], uint: ['Uint32', 4], float: ['Float32', 4], double: ['Float64', 8],
};
const POINTS = [[0, 0, 0], [1.5, 0, 0], [0, 1, 0]];
const MID_GREY = 0.21586; // sRGB 128, as a linear value

const typed = (type, names) => names.split(' ').map((name) => `${type} ${name}`);
const RGB = typed('uchar', 'red green blue');

function vertices(properties = [], values = [], points = POINTS, type = 'float') {
  const rows = points.map((point, i) => [...point, ...(values[i] ?? [])]);
  return { name: 'vertex', properties: [...typed(type, 'x y z'), ...properties], rows };
}

function faces(properties = [], rows = [[[0, 1, 2]]]) {
  return { name: 'face', properties: ['list uchar int vertex_indices', ...properties], rows };
}

/** A row as pairs of a type and a number. */
function flatten(properties, row) {
  return row.flatMap((value, i) => {
    const [type, countType, itemType] = properties[i].split(' ');
    return type === 'list'
      ? [[countType, value.length], ...value.map((item) => [itemType, item])]
      : [[type, value]];
  });
}

function pack([type, value], littleEndian) {
  const [name, size] = TYPES[type];
  const view = new DataView(new ArrayBuffer(size));
  view[`set${name}`](0, value, littleEndian);
  return Buffer.from(view.buffer);
}

function ply(elements, { encoding = 'ascii', comments = [], ending = '\n' } = {}) {
  const header = [
    'ply',
    `format ${encoding} 1.0`,
    ...comments.map((comment) => `comment ${comment}`),
    ...elements.flatMap(({ name, properties, rows, count = rows.length }) => [
      `element ${name} ${count}`, ...properties.map((property) => `property ${property}`)]),
    'end_header',
    '',
  ].join(ending);
  const body = elements.flatMap(({ properties, rows }) => rows.map((r) => flatten(properties, r)));
  if (encoding === 'ascii') {
    return header + body.map((row) => row.map(([, value]) => value).join(' ') + ending).join('');
  }
  const bytes = body.flat().map((pair) => pack(pair, encoding === 'binary_little_endian'));
  return Buffer.concat([Buffer.from(header), ...bytes]);
}

const convert = (contents, files = {}) => convertFiles({ 'in.ply': contents, ...files });
const TRIANGLE = ply([vertices(), faces()]);

async function assertTriangle(contents, warning = /^$/) {
  const model = await convert(contents);
  assertClose(worldTriangles(model), POINTS);
  assert.match(model.stderr, warning);
}

for (const encoding of ENCODINGS) {
  test(`${encoding}: every type is read`, async () => {
    for (const type of Object.keys(TYPES)) {
      const points = [[type.startsWith('u') ? 200 : -100, 0, 0], [3, 0, 0], [0, 2, 1]];
      const model = await convert(ply([vertices([], [], points, type), faces()], { encoding }));
      assertClose(worldTriangles(model), points);
    }
  });

  test(`${encoding}: unknown data is stepped over, and faces may come first`, () => {
    const other = { name: 'grid', properties: ['list ushort double cells'], rows: [[[1, 2]]] };
    const withQuality = vertices(['short quality'], [[1], [2], [3]]);
    return assertTriangle(ply([faces(), other, withQuality], { encoding }), /quality[^]*grid/);
  });

  test(`${encoding}: survey coordinates keep their millimetres`, async () => {
    const points = vertices([], [], SURVEYED, encoding === 'ascii' ? 'float' : 'double');
    const model = await convert(ply([points, faces()], { encoding }));
    assertClose(worldTriangles(model), SURVEYED, 1e-5);
  });
}

for (const [name, spell] of Object.entries(SPELLINGS)) {
  test(`${name} changes nothing`, () => assertTriangle(spell(TRIANGLE)));
}

test('a binary body may begin with the byte of a line ending', async () => {
  const points = [[10, 13, 10], [20, 13, 10], [10, 20, 10]];
  for (const ending of ['\n', '\r\n', '\r']) {
    const elements = [vertices([], [], points, 'uchar'), faces()];
    const file = ply(elements, { encoding: ENCODINGS[1], ending });
    assertClose(worldTriangles(await convert(file)), points);
  }
});

test('a decimal comma is read', () => assertTriangle(TRIANGLE.replaceAll('.', ','), /comma/));

test('normals become unit, and V is flipped', async () => {
  const values = POINTS.map((_, i) => [0, 3, 4, i / 4, 0.25]);
  const model = await convert(ply([vertices(typed('float', 'nx ny nz s t'), values), faces()]));
  assertClose(atCorners(model, 'NORMAL')[1], [0, 0.6, 0.8]);
  assertClose(atCorners(model, 'TEXCOORD_0'), [[0, 0.75], [0.25, 0.75], [0.5, 0.75]]);
});

test('colours of any range become linear', async () => {
  for (const [type, full] of [['uchar', 255], ['ushort', 65535], ['float', 1], ['float', 255]]) {
    const values = POINTS.map(() => [full, (128 * full) / 255, 0]);
    const model = await convert(ply([vertices(typed(type, 'red green blue'), values), faces()]));
    assertSameColors(atCorners(model, 'COLOR_0')[0], [1, MID_GREY, 0]);
  }
});

test('alpha blends, unless it is full or zero throughout', async () => {
  for (const [alpha, mode, ...tail] of [[51, 'BLEND', 0.2], [255], [0]]) {
    const colored = faces([...RGB, 'uchar alpha'], [[[0, 1, 2], 255, 0, 128, alpha]]);
    const model = await convert(ply([vertices(), colored]));
    assertSameColors(atCorners(model, 'COLOR_0')[2], [1, 0, MID_GREY, ...tail]);
    assert.equal(model.json.materials[0].alphaMode, mode);
  }
});

test('a file with no faces is a point cloud, less the points that are not finite', async () => {
  const points = [POINTS[0], [NaN, 0, 0], POINTS[1]];
  const cloud = vertices(RGB, [[255, 0, 0], [0, 255, 0], [0, 0, 255]], points);
  const model = await convert(ply([cloud, faces([], [])]));
  assert.equal(model.json.meshes[0].primitives[0].mode, 0);
  assertClose(atCorners(model, 'POSITION'), POINTS.slice(0, 2));
  assertClose(atCorners(model, 'COLOR_0'), [[1, 0, 0], [0, 0, 1]]);
  assert.match(model.stderr, /vertex 1 is not finite/);
});

test('faces choose among TextureFile comments, with UVs for each corner', async () => {
  const uvs = [0, 0, 1, 0, 0, 0.25];
  const textured = faces(['list uchar float texcoord', 'int texnumber'],
    [[[0, 1, 2], uvs, 1], [[0, 2, 1], uvs, 0]]);
  const comments = ['TextureFile old wall.png', 'TextureFile maps\\tür.png'];
  const images = { 'old wall.png': png(2, 2), 'maps/tür.png': png(4, 4) };
  const model = await convert(ply([vertices(), textured], { comments }), images);
  const { meshes, materials, textures } = model.json;
  const material = materials[meshes[0].primitives[1].material];
  const { index } = material.pbrMetallicRoughness.baseColorTexture;
  assert.deepEqual(Buffer.from(imageBytes(model, textures[index].source)), png(4, 4));
  assertClose(atCorners(model, 'POSITION', 1), POINTS);
  assertClose(atCorners(model, 'TEXCOORD_0', 1), [[0, 1], [1, 1], [0, 0.75]]);
});

test('a cloud may declare a list that its rows do not have', async () => {
  const model = await convertFiles({
    'in.ply': ['ply', 'format ascii 1.0', 'element vertex 2', 'property float x',
      'property float y', 'property float z', 'property list uchar uint vertex_indices',
      'end_header', '1 2 3', '4 5 6', ''].join('\n'),
  });
  assertClose(atCorners(model, 'POSITION'), [[1, 2, 3], [4, 5, 6]]);
  assert.match(model.stderr, /"vertex_indices" was left out/);
});

test('a missing texture is named', () => {
  const mapped = vertices(typed('float', 'u v'), [[0, 0], [1, 0], [0, 1]]);
  const comments = ['TextureFile lost.png'];
  return assertTriangle(ply([mapped, faces()], { comments }), /lost\.png/);
});

test('strips keep one winding, and start again at -1', async () => {
  const points = vertices([], [], [...POINTS, [1.5, 1, 0]]);
  const rows = [[[0, 1, 2, 3, -1, 0, 1, 2, 2]]];
  const strips = { name: 'tristrips', properties: ['list int int vertex_indices'], rows };
  const triangles = worldTriangles(await convert(ply([points, strips])));
  assertClose(triangles.map(faceNormal), [[0, 0, 1.5], [0, 0, 1.5], [0, 0, 1.5]]);
});

test('edges become lines', async () => {
  const edges = { name: 'edge', properties: typed('int', 'vertex1 vertex2'), rows: [[2, 1]] };
  const model = await convert(ply([vertices(), faces(), edges]));
  assert.equal(model.json.meshes[0].primitives[1].mode, 1);
  assertClose(atCorners(model, 'POSITION', 1), [POINTS[2], POINTS[1]]);
});

test('an empty face is left out, and the next keeps its colour', async () => {
  const rows = [[[], 255, 0, 0], [[0, 1, 2], 0, 0, 255]];
  const model = await convert(ply([vertices(), faces(RGB, rows)]));
  assertClose(atCorners(model, 'COLOR_0')[0], [0, 0, 1]);
});

test('damage is refused with its place and cause', () => {
  const encoding = ENCODINGS[1];
  for (const [contents, message] of [
    [TRIANGLE.replace('3 0 1 2', '3 0 1 3'), /line 13: face 0: it names vertex 3, but there are 3/],
    [TRIANGLE.replace('3 0 1 2', '-3 0 1 2'), /line 13: face 0: .*list of -3/],
    [TRIANGLE.replace('1.5 0 0', '1.5 0'), /line 12: vertex 1: .*fewer values/],
    [TRIANGLE.replace('1.5 0 0', '1.5,0,0'), /line 11: .*comma/],
    [TRIANGLE.replace('float y', 'real y'), /line 5: expected a type/],
    [TRIANGLE.replace('vertex_indices', 'corners'), /no list named vertex_indices/],
    [TRIANGLE.slice(0, TRIANGLE.indexOf('end_header')), /line 9: .*the file ends/],
    [ply([{ ...vertices(), count: 1e9 }], { encoding }), /byte \d+: .*counts 1000000000/],
    [ply([vertices(), faces()], { encoding }).subarray(0, -1), /byte \d+: face 0: the file ends/],
  ]) {
    assert.match(refusal('in.ply', contents), message);
  }
});
