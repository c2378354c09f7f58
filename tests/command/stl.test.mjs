import assert from 'node:assert/strict';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { SPELLINGS, SURVEYED, atCorners, convertFiles, refusal } from './support/plain.mjs';
import { readAttribute } from './support/reader.mjs';
import { assertClose, assertSameColors } from './support/run.mjs';

const LOWER = [[0, 0, 0], [1.5, 0, 0], [0, 1, 0]];
const UPPER = [[1.5, 0, 0], [1.5, 1, 0], [0, 1, 0]];
const SQUARE = [LOWER, UPPER];

function ascii(triangles, { name = 'part', normal = '0 0 1' } = {}) {
  const facets = triangles.flatMap((corners) => [
    `facet normal ${normal}`,
    'outer loop',
    ...corners.map((corner) => `vertex ${corner.join(' ')}`),
    'endloop',
    'endfacet',
  ]);
  return [`solid ${name}`, ...facets, `endsolid ${name}`, ''].join('\n');
}

function binary(triangles, { header = '', bits = [], count = triangles.length } = {}) {
  const bytes = Buffer.alloc(84 + 50 * triangles.length);
  bytes.write(header, 'latin1');
  bytes.writeUInt32LE(count, 80);
  triangles.forEach((corners, i) => {
    corners.flat().forEach((value, k) => bytes.writeFloatLE(value, 96 + 50 * i + 4 * k));
    bytes.writeUInt16LE(bits[i] ?? 0, 132 + 50 * i);
  });
  return bytes;
}

const convert = (contents) => convertFiles({ 'in.stl': contents });

async function assertSquare(contents, warning = /^$/) {
  const model = await convert(contents);
  assertClose(worldTriangles(model), SQUARE);
  assert.match(model.stderr, warning);
  return model;
}

test('both forms give the same triangles, which share their vertices', async () => {
  for (const contents of [ascii(SQUARE), binary(SQUARE)]) {
    assert.equal(readAttribute(await assertSquare(contents), 'POSITION').length, 4);
  }
});

test('a binary file may begin with "solid"', () => assertSquare(
  binary(SQUARE, { header: 'solid part\nfacet normal'.padEnd(80) })));

test('either form is known by its content', async () => {
  for (const contents of [ascii(SQUARE), binary(SQUARE)]) {
    assertClose(worldTriangles(await convertFiles({ 'scan é.dat': contents })), SQUARE);
  }
});

for (const [name, spell] of Object.entries(SPELLINGS)) {
  test(`${name} changes nothing`, () => assertSquare(spell(ascii(SQUARE))));
}

test('a file may be one line', () => assertSquare(ascii(SQUARE).replaceAll('\n', ' ')));

test('a decimal comma is read', () => assertSquare(ascii(SQUARE).replaceAll('.', ','), /comma/));

test('a normal need not be finite', () => assertSquare(
  ascii(SQUARE, { normal: '-nan(ind) 1.#QNAN inf' })));

test('the winding wins over the normals', () => assertSquare(
  ascii(SQUARE, { normal: '0 0 -1' }), /against the winding/));

test('a missing end is a warning', () => assertSquare(
  ascii(SQUARE).replace('endsolid part', ''), /cut short/));

test('a facet that is not finite is left out', () => assertSquare(
  binary([LOWER, [[NaN, 0, 0], [1, 0, 0], [0, 1, 0]], UPPER]), /not finite/));

test('a count of 0 and trailing bytes are warnings', async () => {
  await assertSquare(binary(SQUARE, { count: 0 }), /counts no facets/);
  await assertSquare(Buffer.concat([binary(SQUARE), Buffer.from('end')]), /3 bytes after/);
});

test('each solid with facets is a node of its name', async () => {
  const model = await assertSquare(
    ascii([LOWER], { name: 'Left Tür' }) + ascii([]) + ascii([UPPER], { name: 'b' }), /no facets/);
  assert.deepEqual(model.json.nodes.map(({ name }) => name), ['Left Tür', 'b']);
});

test('a file with no facets is an empty model', async () => {
  assert.equal((await convert(binary([]))).json.meshes, undefined);
});

test('survey coordinates keep their millimetres', async () => {
  assertClose(worldTriangles(await convert(ascii([SURVEYED]))), SURVEYED, 1e-5);
});

test('VisCAM colours have blue in the low bits', async () => {
  const model = await convert(binary(SQUARE, { bits: [0x8000 | 31 | (16 << 5), 0] }));
  const colors = atCorners(model, 'COLOR_0');
  assertSameColors([colors[0], colors[3]], [[0, 0.2293, 1], [1, 1, 1]]);
  assert.equal(model.json.materials[0].pbrMetallicRoughness.metallicFactor, 0);
});

test('Materialise colours have red in the low bits, and a default in the header', async () => {
  const header = 'COLOR=\x00\x80\xff\xff';
  const model = await convert(binary(SQUARE, { header, bits: [31, 0x8000] }));
  const colors = atCorners(model, 'COLOR_0');
  assertSameColors([colors[0], colors[3]], [[1, 0, 0], [0, 0.21586, 1]]);
});

test('damage is refused with its place and cause', () => {
  const text = ascii(SQUARE);
  for (const [contents, message] of [
    [text.replace('1.5', 'x'), /line 5: expected a number, but found "x"/],
    [text.replace('1.5', '1.000,5'), /line 5: .*comma/],
    [text.replace('vertex 0 1 0\n', ''), /line 6: expected "vertex"/],
    [text.slice(0, text.indexOf('endloop')), /line 7: .*the file ends/],
    ['hello', /line 1: expected "solid"/],
    [binary(SQUARE).subarray(0, 150), /byte 80: .*counts 2 facets.*after 1/],
    [binary(SQUARE, { count: 0xffffffff }), /byte 80: .*4294967295/],
    [Buffer.alloc(40), /byte 40: .*header/],
  ]) {
    assert.match(refusal('in.stl', contents), message);
  }
});
