import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { SPELLINGS, SURVEYED, atCorners, convertFiles, refusal } from './support/plain.mjs';
import { readAttribute } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';

const TRIANGLE = [[0, 0, 0], [1.5, 0, 0], [0, 1, 0]];
const points = (list) => list.map((point) => `v ${point.join(' ')}\n`).join('');
const POINTS = points(TRIANGLE);
const WHOLE = `# one face\no plate\n${POINTS}vt 0 0\nvt 1 0\nvt 0 0.25\nvn 0 0 2
f 1/1/1 2/2/1 3/3/1\n`;

const convert = (text) => convertFiles({ 'in.obj': text });

async function assertWhole(text, warning = /^$/) {
  const model = await convert(text);
  assertClose(worldTriangles(model), [TRIANGLE]);
  assertClose(atCorners(model, 'TEXCOORD_0'), [[0, 1], [1, 1], [0, 0.75]]);
  assertClose(atCorners(model, 'NORMAL'), Array(3).fill([0, 0, 1]));
  assert.match(model.stderr, warning);
}

test('a point that is not finite does no harm while no face uses it', async () => {
  await assertWhole(WHOLE.replace('vt 0 0', 'v nan -1.#IND inf\nvt 0 0'));
});

test('points, normals and UVs are read, with v turned over', () => assertWhole(WHOLE));

for (const [name, respell] of Object.entries(SPELLINGS)) {
  test(`${name} changes nothing`, () => assertWhole(respell(WHOLE)));
}

test('a decimal comma is read', () => assertWhole(WHOLE.replaceAll('.', ','), /decimal comma/));

test('negative indices count back from the latest value', async () => {
  const later = 'v 9 9 9\nvt 9 9\nvn 1 0 0\n';
  await assertWhole(WHOLE.replace(/f 1.*/, 'f -3/-3/-1 -2/-2/-1 -1/-1/-1') + later);
});

test('short and long forms of numbers and corners mix within a line', async () => {
  const corners = 'f 1/1/1 000000002/+2/1\t3/-1/00000001';
  const padding = '# enough follows for the fast path to read the face\n';
  await assertWhole(WHOLE.replace(/f 1.*/, corners) + padding);
  const spellings = [
    '0.1 -0.000001 7.', '1234567.12345678 -1234567.123456789 0.3', '0.7 1.5e-3 -2.25',
    '-.5 0.12345678 +0.9', '0.99999999999999  0.999999999999999999 3', '2.5 3.5 4.5 1.0',
  ];
  const text = spellings.map((words) => `v ${words}\n`).join('');
  const folder = new Folder({ 'in.obj': `${text}f 1 2 3\nf 4 5 6\n` });
  folder.run(['convert', 'in.obj', 'out.obj']);
  const numbers = (obj) => obj.match(/^v .*/gm).map((v) => v.split(/ +/).slice(1, 4).map(Number));
  assert.deepEqual(numbers(readFileSync(folder.path('out.obj'), 'utf8')), numbers(text));
});

test('indices of any length are read, whatever ends their line', async () => {
  const padding = `# ${'far from the end '.repeat(4)}\n`;
  for (const digits of [1, 4, 7, 8, 9, 17]) {
    const face = 'f 1/1/1 2/2/1 3/3/1'.replace(/\d/g, (index) => index.padStart(digits, '0'));
    for (const ending of [' \r\n', '\t# top\n']) {
      await assertWhole(WHOLE.replace(/f 1.*\n/, face + ending) + padding);
    }
  }
  const model = await convert(`${POINTS}vn 0 0 2\nf 1//1 2//1 3//1\n${padding}`);
  assertClose(worldTriangles(model), [TRIANGLE]);
  assertClose(atCorners(model, 'NORMAL'), Array(3).fill([0, 0, 1]));
  assert.match(refusal('in.obj', `${POINTS}f 1 2 4\n${padding}`), /line 4: corner "4"/);
  assert.match(refusal('in.obj', `${POINTS}f 1 2 3x\n${padding}`), /line 4/);
});

test('lines are continued, but comments are not', async () => {
  await assertWhole(`# from C:\\models\\\n${WHOLE.replace('2/2/1 ', '\\\r\n2/2/1\\ \n')}`);
  await assertWhole(WHOLE.replace('1.5 0 0', '1.5 0 0 # far').replace('3/3/1', '3/3/1# top'));
});

test('the content tells the format, whatever the name', async () => {
  assertClose(worldTriangles(await convertFiles({ 'mödel one.txt': WHOLE })), [TRIANGLE]);
});

test('a concave face keeps its area', async () => {
  const arrow = [[0, 0, 0], [2, 1, 0], [0, 2, 0], [1, 1, 0]];
  const triangles = worldTriangles(await convert(`${points(arrow)}f 1 2 3 4`));
  assertClose(triangles.map((corners) => faceNormal(corners)[2] / 2), [0.5, 0.5]);
});

test('survey coordinates keep their millimetres', async () => {
  assertClose(worldTriangles(await convert(`${points(SURVEYED)}f 1 2 3`)), [SURVEYED], 1e-5);
});

test('groups are children of their object, and one that returns is the same node', async () => {
  const face = 'f 1 2 3\n';
  const model = await convert(
    `${POINTS}g loose\n${face}o car\n${face}g left wheel\n${face}g door\n${face}g left wheel\n` +
    `${face}o empty\no bus\ng door\n${face}`);
  const { nodes, meshes, accessors, scenes } = model.json;
  const outline = (index) => {
    const { name, mesh, children = [] } = nodes[index];
    const triangles = accessors[meshes[mesh]?.primitives[0].indices]?.count / 3 || 0;
    return [name, triangles, ...children.map(outline)];
  };
  assert.deepEqual(scenes[0].nodes.map(outline), [
    ['loose', 1], ['car', 1, ['left wheel', 2], ['door', 1]], ['bus', 0, ['door', 1]]]);
});

test('an object may use points from anywhere in the file', async () => {
  const filler = points(Array(100).fill([7, 7, 7]));
  const text = `v 0 0 0\n${filler}v 1.5 0 0\nv 0 1 0\no a\nf 1 102 103\no b\nf 102 103 101\n`;
  assertClose(worldTriangles(await convert(text)), [TRIANGLE, [...TRIANGLE.slice(1), [7, 7, 7]]]);
});

// Two faces of equal area that meet at a right angle along the Y axis.
const FOLD = points([[0, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 1]]);
const fold = (first, second) => `${FOLD}s ${first}\nf 1 3 2\ns ${second}\nf 1 2 4\n`;

test('faces with one smoothing group share normals, and others do not', async () => {
  const half = Math.SQRT1_2;
  assertClose(atCorners(await convert(fold(3, 3)), 'NORMAL')[0], [half, 0, half]);
  assertClose(atCorners(await convert(fold(3, 1)), 'NORMAL')[0], [0, 0, 1]);
  const flat = await convert(fold('off', 0));
  assert.deepEqual(Object.keys(flat.json.meshes[0].primitives[0].attributes), ['POSITION']);
});

test('a face with no normals beside one that has them gets its own', async () => {
  const model = await convert(`${FOLD}vn 0 1 0\nf 1 3 2\nf 1 2 4\nf 1//1 4//1 3//1\n`);
  const wanted = [[0, 0, 1], [1, 0, 0], [0, 1, 0]].flatMap((normal) => Array(3).fill(normal));
  assertClose(atCorners(model, 'NORMAL'), wanted);
});

test('colours are sRGB, as fractions, as bytes or as paint from ZBrush', async () => {
  const grey = ((0.2 + 0.055) / 1.055) ** 2.4;
  const colored = (colors) => points(TRIANGLE.map((point, i) => [...point, ...colors[i]]));
  const texts = [
    colored([[1, 0, 0], [0.2, 0.2, 0.2], []]),
    colored([[255, 0, 0], [51, 51, 51], [255, 255, 255]]),
    `${POINTS}#MRGB ffff0000ff333333\n#MRGB ffffffff\n`,
  ];
  for (const text of texts) {
    const model = await convert(`${text}f 1 2 3\n`);
    assertClose(atCorners(model, 'COLOR_0'), [[1, 0, 0], [grey, grey, grey], [1, 1, 1]], 1e-4);
  }
});

test('a keyword with nothing after it changes nothing', async () => {
  for (const keyword of ['#MRGB', '#', 'f', 'l', 'p', 's']) {
    const bare = ['\n', ' \n', ' \r\n', '\t\n'].map((ending) => keyword + ending).join('');
    assertClose(worldTriangles(await convert(`${bare}${WHOLE}${bare}${keyword} `)), [TRIANGLE]);
  }
});

test('polylines become lines, and points with no faces a cloud', async () => {
  const model = await convert(`${POINTS}l 1 2 3\np 3 1\n`);
  assert.deepEqual(model.json.meshes[0].primitives.map(({ mode }) => mode), [1, 0]);
  assertClose(atCorners(model, 'POSITION'), [0, 1, 1, 2].map((i) => TRIANGLE[i]));
  assertClose(atCorners(model, 'POSITION', 1), [2, 0].map((i) => TRIANGLE[i]));
  const cloud = await convert(`${POINTS}vn 1 0 0\nvn 0 1 0\nvn 0 0 1\n`);
  assertClose(readAttribute(cloud, 'POSITION'), TRIANGLE);
  assertClose(readAttribute(cloud, 'NORMAL'), [[1, 0, 0], [0, 1, 0], [0, 0, 1]]);
});

test('a file of many chunks is read alike on any number of threads', async () => {
  const count = 30000;
  const strip = Array.from({ length: count },
    (_, i) => `${points([[i, 0, 0], [i + 1, 0, 0], [i, 1, 0]])}f -3 -2 -1 # ${'.'.repeat(20)}\n`);
  const folder = new Folder({ 'in.obj': strip.join(''), 'bad.obj': `${strip.join('')}f 1 2 x\n` });
  folder.run(['convert', 'in.obj', 'one.glb', '--threads', '1']);
  folder.run(['convert', 'in.obj', 'four.glb', '--threads', '4']);
  assert.ok(folder.read('one.glb').equals(folder.read('four.glb')));
  const starts = worldTriangles(await folder.load('four.glb')).map(([first]) => first[0]);
  assert.deepEqual(starts, strip.map((_, i) => i));
  const { stderr } = folder.run(['convert', 'bad.obj', 'out.glb'], { status: 1 });
  assert.match(stderr, new RegExp(`line ${4 * count + 1}: `));
});

const DAMAGE = {
  'a point that is too short': ['v 1 2\n', /line 1: expected a number/],
  'a word for a number': ['v 1 2 3\nv 1 two 3\n', /line 2: .*"two"/],
  'a point that is not finite': ['v 1 2 1e999\n', /line 1: the point is not finite/],
  'an index past the end': [`${POINTS}f 1 2 4\n`, /line 4: corner "4" .* has 3/],
  'an index of 0': [`${POINTS}f 0 1 2\n`, /line 4: corner "0"/],
  'an index before the start': [`${POINTS}f -1 -2 -4\n`, /line 4: corner "-4"/],
  'an index that wraps round': [`${POINTS}f 1 2 18446744073709551619\n`, /line 4: corner/],
  'damage after a continued line': [`v 0 \\\n0 0\n${POINTS}f 1 2 3x\n`, /line 6: .*"3x"/],
  'a keyword joined to its number': [`${POINTS}v1 2 3\n`, /line 4: .*"v1"/],
  'text of another kind': ['Dear all,\nthe model follows.\n', /line 1: .*"Dear"/],
};

for (const [name, [text, message]] of Object.entries(DAMAGE)) {
  test(`${name} is refused with its line`, () => assert.match(refusal('in.obj', text), message));
}

test('what is left out is named', async () => {
  await assertWhole(`${WHOLE}cstype bezier\n`, /line 11: "cstype" is for curves/);
  await assertWhole(`${WHOLE}wobble on\n`, /line 11: "wobble"/);
  assert.match((await convert(`${POINTS}f 1/1 2/2 3/3\n`)).stderr, /line 4: "1\/1" names a UV/);
});

test('--up z and --scale turn and size any input', async () => {
  const folder = new Folder({ 'in.obj': `${POINTS}f 1 2 3\n` });
  folder.run(['convert', 'in.obj', 'plain.glb']);
  for (const input of ['in.obj', 'plain.glb']) {
    folder.run(['convert', input, 'out.glb', '--up', 'z', '--scale', '0.5', '--strict']);
    const turned = worldTriangles(await folder.load('out.glb'));
    assertClose(turned, [[0, 0, 0], [0.75, 0, 0], [0, 0, -0.5]]);
  }
  const { stderr } = folder.run(['convert', 'in.obj', 'out.glb', '--fps', '5']);
  assert.match(stderr, /Alembic and USD alone/);
  for (const wrong of [['--up', 'x'], ['--scale', '0'], ['--from', '2', '--to', '1']]) {
    folder.run(['convert', 'in.obj', 'out.glb', ...wrong], { status: 2 });
  }
});
