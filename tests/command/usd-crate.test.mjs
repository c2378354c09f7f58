// USD's binary form: each version, each way to hold a value, and files that are damaged.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute, readModel } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import {
  FLAGS, METRES, NONE, array, attribute, codedIntegers, compressed, compressedData, crateSpecimen,
  def, dictionary, encodeCrate, layerOffsets, listOp, lz4, narrowed, numbers, opacities, over,
  payload, rep, samples, signedBytes, stored, strings, strip, times, tokens, triangleMesh, u32, u64,
  whole, xformOps,
} from './support/usd-crate.mjs';

const range = (count) => [...Array(count).keys()];
const inMetres = (prims, options) => (
  encodeCrate(prims, { ...options, metadata: { ...METRES, ...options?.metadata } }));

function convert(crate, files = {}) {
  const folder = new Folder({ 'in.usdc': crate, ...files });
  const { stderr } = folder.run(['convert', 'in.usdc', 'out.glb']);
  return { ...readModel(folder.path('out.glb')), stderr };
}

const movingMesh = (timeSamples) => (
  triangleMesh('a', xformOps({ translate: ['float3', null, { timeSamples }] })));
const namesIn = ({ json }) => json.nodes.map(({ name }) => name);

for (const version of [0, 1, 4, 5, 6, 7, 8, 14]) {
  test(`reads version 0.${version}`, () => {
    const model = convert(crateSpecimen(version));
    const triangles = worldTriangles(model);
    assert.equal(triangles.length, 19);
    range(16).forEach((i) => assert.deepEqual(triangles[i].map(([x]) => x).sort((a, b) => a - b),
      [i, i + 1, i + 2]));
    assertClose(triangles.slice(16), [1, 2, 3].map((z) => [0, 0, z, 1, 0, z, 0, 1, z]));
    const [{ input, output }] = model.json.animations[0].samplers;
    assertClose(readAccessor(model, input), [0, 2 / 24]);
    assertClose(readAccessor(model, output), [0, 0, 0, 0, 0, 0.5]);
  });
}

test('a later version is read with a warning, and its new types are passed over', () => {
  const members = [attribute('novel', 'extra', () => rep(99, 0, 88))];
  const model = convert(inMetres([triangleMesh('a', members)], { version: 99 }));
  assert.equal(worldTriangles(model).length, 1);
  assert.match(model.stderr, /version 0\.99 was read as/);
});

test('numbers may be in the rep, as signed bytes or narrowed', () => {
  const ops = [
    { translate: ['double3', signedBytes('double3', -128, 127, -1)] },
    { translate: ['float3', signedBytes('float3', -2, 3, 4)] },
    { translate: ['half3', signedBytes('half3', 5, -6, 7)] },
    { translate: ['half3', numbers('half3', 0.5, -0.25, 8)] },
    { transform: ['matrix4d', signedBytes('matrix4d', 2, 3, 4, 1)] },
    { rotateZ: ['double', narrowed('double', -90)] },
    { orient: ['quatf', numbers('quatf', 0, 0, 1, 0)] }, // w is last
  ];
  const model = convert(inMetres(ops.map((op, i) => triangleMesh(`m${i}`, xformOps(op)))));
  assertClose(worldTriangles(model).map((corners) => corners[1]), [
    [-127, 127, -1], [-1, 3, 4], [6, -6, 7], [1.5, -0.25, 8], [2, 0, 0], [0, -1, 0], [-1, 0, 0]]);
});

for (const type of ['half', 'float', 'double']) {
  for (const [form, low] of [['whole numbers', 0], ['a table', 0.25]]) {
    test(`a ${type} array may be compressed as ${form}`, () => {
      const opacityAt = (x) => (x % 3 ? 1 : low);
      const values = compressed(type, range(18).map(opacityAt));
      const model = convert(inMetres([strip('a', [opacities(type, values)])]));
      assertClose(readAttribute(model, 'COLOR_0').map((color) => color[3]),
        readAttribute(model, 'POSITION').map(([x]) => opacityAt(x)), 0.5 / 255);
    });
  }
}

test('an array may be empty, blocked, or too short for its flag of compression', () => {
  const [points, , indices] = triangleMesh('').members;
  const mesh = def('Mesh', 'a', [
    points,
    indices,
    attribute('int[]', 'faceVertexCounts', compressedData('int', 1, u32(3))),
    attribute('int[]', 'holeIndices', () => rep('int', FLAGS.array, 0)),
    attribute('token[]', 'xformOpOrder', NONE),
  ]);
  assert.equal(worldTriangles(convert(inMetres([mesh]))).length, 1);
});

test('samples may have their times in a compressed array', () => {
  const when = range(16).map((i) => i * i - 20);
  const places = range(16).map((i) => signedBytes('float3', i % 2, 0, 0));
  const lift = samples(compressed('double', when), places);
  const metadata = { startTimeCode: narrowed('double', -20), endTimeCode: narrowed('double', 205) };
  const model = convert(inMetres([movingMesh(lift)], { metadata }));
  assertClose(readAccessor(model, model.json.animations[0].samplers[0].input),
    when.map((time) => (time + 20) / 24));
});

test('prims are in the order of their list, and those that it lacks are left out', () => {
  const children = ['a', 'b', 'c'].map((name) => triangleMesh(name));
  const primChildren = tokens(['c', 'gone', 'a', 'c']);
  const model = convert(inMetres([def('Xform', 'top', children, { primChildren })]));
  assert.deepEqual(namesIn(model).filter((name) => name.length === 1), ['c', 'a']);
});

test('properties are found though their prim does not list them', () => {
  const model = convert(inMetres([triangleMesh('a', [], { properties: tokens([]) })]));
  assert.equal(worldTriangles(model).length, 1);
});

test('a prim is found though the table repeats its name', () => {
  const model = convert(inMetres([triangleMesh('twice')], {
    edit: (tables) => { tables.paths[1][1] = tables.tokens.push('twice') - 1; },
  }));
  assert.deepEqual(namesIn(model), ['twice']);
});

test('a prim with no specifier is an over', () => {
  const model = convert(inMetres([over('hidden', [triangleMesh('a')]), triangleMesh('b')]));
  assert.deepEqual(namesIn(model), ['b']);
});

test('sublayers have their offsets', () => {
  const lift = samples(times([0, 6]), [0, 1].map((z) => signedBytes('float3', 0, 0, z)));
  const metadata = {
    subLayerOffsets: layerOffsets([[0, 1], [12, 2]]),
    subLayers: strings(['empty.usd', 'moving.usd']),
    startTimeCode: narrowed('double', 0),
    endTimeCode: narrowed('double', 24),
  };
  const model = convert(inMetres([], { metadata }),
    { 'empty.usd': encodeCrate([]), 'moving.usd': encodeCrate([movingMesh(lift)]) });
  assertClose(readAccessor(model, model.json.animations[0].samplers[0].input).slice(-2), [0.5, 1]);
});

test('the lists of a list op keep their meanings', () => {
  const parts = ['a', 'b', 'c', 'd'].map((name) => over(name, [triangleMesh(name)]));
  const arcs = (...names) => names.map((name) => ({ path: `/${name}` }));
  const top = (lists) => def('Xform', 'top', [], { references: listOp('referenceOp', lists) });
  const strong = top(
    { prepended: arcs('b'), appended: arcs('c'), deleted: arcs('a'), ordered: arcs('d') });
  const metadata = { subLayers: strings(['weak.usd']) };
  const model = convert(inMetres([...parts, strong], { metadata }),
    { 'weak.usd': encodeCrate([top({ explicit: arcs('a') })]) });
  assert.deepEqual(namesIn(model).sort(), ['b', 'c', 'top']);
});

test('before 0.8 a payload is a single arc, and one with no file is None', () => {
  const loading = (name, arc) => def('Xform', name, [], { payload: payload(arc) });
  const part = over('Part', [triangleMesh('face')]);
  const prims = [
    part, loading('a', { asset: 'part.usd', path: '/Part' }), loading('b', { path: '/Part' })];
  const model = convert(inMetres(prims, { version: 7 }), { 'part.usd': encodeCrate([part]) });
  assert.equal(worldTriangles(model).length, 1);
});

test('an array edit and an AnimationBlock are ignored with a warning', () => {
  const members = [
    attribute('int[]', 'holeIndices', () => rep('int', FLAGS.edit, 0)),
    attribute('token', 'visibility', whole(60, 0)),
  ];
  const { stderr } = convert(inMetres([triangleMesh('a', members)], { version: 14 }));
  assert.match(stderr, /\/a\.holeIndices: an array edit/);
  assert.match(stderr, /AnimationBlock/);
});

// Damage. Each message names the file, a byte and the cause.

const damaged = (options) => inMetres([triangleMesh('a'), triangleMesh('b')], options);
const holding = (value) => inMetres([triangleMesh('a', [], { customData: value })]);
const withOpacities = (...parts) => inMetres(
  [strip('a', [opacities('float', compressedData('float', 18, Buffer.concat(parts)))])]);

function patched(offset, bytes) {
  const crate = damaged();
  bytes.copy(crate, offset);
  return crate;
}

/** Dictionaries, each of which holds the one before under all of `names`. */
const nested = (depth, ...names) => range(depth).reduce(
  (inner) => dictionary(Object.fromEntries(names.map((name) => [name, inner]))), whole('int', 1));

/** Each array starts within the one before, and runs on to the same end. */
function overlapping(count) {
  const counts = u64(...range(count).map((i) => 2 * (count - i - 1)));
  const first = stored('token', () => counts, FLAGS.array);
  return dictionary(Object.fromEntries(range(count).map((i) => [i, (crate) => {
    range(2 * count).forEach((k) => crate.token(`${k}`));
    return first(crate) + BigInt(8 * i);
  }])));
}

const MANY = 2 ** 40;
const one = whole('int', 1);
const REFUSALS = [
  [/version 1\.8\.0/, patched(8, Buffer.of(1))],
  [/left unfinished/, patched(16, u64(0))],
  [/table of contents at byte 4294967384 is outside the file/, patched(16, u64(2 ** 32 + 88))],
  [/the table of paths is missing/, damaged({ sections: { PATHS: null } })],
  [/9 tokens do not fit in 2 bytes/, damaged({ sections: { TOKENS: u64(9, 2, 0) } })],
  [/tokens claims more than its 0 compressed bytes/,
    damaged({ sections: { TOKENS: u64(9, MANY, 0) } })],
  [/should expand to 9 bytes, not 2/,
    damaged({ sections: { TOKENS: Buffer.concat([u64(1, 9), lz4(Buffer.from('a\0'))]) } })],
  [/holds 1 of its 2 tokens/,
    damaged({ sections: { TOKENS: Buffer.concat([u64(2, 3), lz4(Buffer.from('a\0b'))]) } })],
  [/strings runs past the end/, damaged({ sections: { STRINGS: u64(2 ** 62) } })],
  ...['FIELDS', 'FIELDSETS', 'SPECS'].flatMap((name) => [
    [/claims more than its 0 compressed bytes/, damaged({ sections: { [name]: u64(MANY, 0) } })],
    [/runs past the end/, damaged({ sections: { [name]: u64(MANY) }, version: 1 })],
  ]),
  [/claims 1099511627776 paths/, damaged({ sections: { PATHS: u64(MANY) }, version: 1 })],
  [/refers to token 999/, damaged({ edit: ({ fields }) => { fields[0][0] = 999; } })],
  [/refers to field 999/, damaged({ edit: ({ fieldSets }) => { fieldSets[0] = 999; } })],
  [/last field set has no end/, damaged({ edit: ({ fieldSets }) => fieldSets.pop() })],
  [/path 1 is defined twice/, damaged({ edit: ({ paths }) => { paths[2][0] = 1; } })],
  [/path 2 is defined twice/, damaged({ edit: ({ paths }) => { paths[1][2] = 1; } })],
  [/refers to row 1000/, damaged({ edit: ({ paths }) => { paths[1][2] = 999; } })],
  [/the root has a sibling/, damaged({ edit: ({ paths }) => { paths[0][2] = 0; } })],
  [/a variant of \/a is not \{set=name\}/, inMetres([over('a', [over('{b')])])],
  [/\/b has two specs/, damaged({ edit: ({ specs }) => specs.push(specs[1]) })],
  [/no spec for the root/, damaged({ edit: ({ specs }) => specs.shift() })],
  [/middle of a field set/, damaged({ edit: ({ specs }) => { specs[0][1] = 1; } })],
  [/children of \/ are no list/, damaged({ metadata: { primChildren: one } })],
  [/unknown type 99/, holding(() => rep(99, 0, 88))],
  [/refers to string 7/, holding(whole('string', 7))],
  [/an array runs past the end/, holding(stored('float3', () => u64(2 ** 62), FLAGS.array))],
  [/an array claims more than/, holding(compressedData('int', MANY, lz4(u32(0))))],
  [/an array overlaps others/, holding(overlapping(200))],
  [/unknown coding 120/, withOpacities(Buffer.from('x'))],
  [/holds fewer than its 18 integers/, withOpacities(Buffer.from('i'), lz4(u32(0)))],
  [/refers to table entry 1, but there are 1/,
    withOpacities(Buffer.from('t'), u32(1, 0), lz4(codedIntegers(range(18))))],
  [/2 samples have 1 times/, holding(samples(times([0]), [one, one]))],
  [/sample 1 is not after the one before/, holding(samples(times([1, 1]), [one, one]))],
  [/sample 0 is not finite/, holding(samples(times([NaN]), [one]))],
  [/times of samples are no numbers/, holding(samples(array('token', ['a']), [one]))],
  [/values nest past the limit of 64/, holding(nested(70, 'a'))],
  [/values nest past the limit of 64/, holding(stored(52, ({ size }) => u64(8, rep(52, 0, size))))],
  [/more than the limit of 16777216 others/, holding(nested(30, 'a', 'b'))],
  [/prims nest past the limit of 1000/,
    inMetres([range(1001).reduce((inner) => over('a', [inner]), over('a'))])],
  [/past the limit of 4294967296 decoded bytes/,
    holding(compressedData('int64', 2 ** 29 + 1, lz4(Buffer.alloc(2 ** 20))))],
  [/passes the limit of 1073741824/,
    holding(compressedData('int', 2 ** 30 + 1, lz4(Buffer.alloc(2 ** 21))))],
  [/passes the limit of 16777216/, damaged(
    { sections: { SPECS: Buffer.concat([u64(2 ** 24 + 1), lz4(Buffer.alloc(2 ** 15))]) } })],
];

test('a damaged crate is refused with the place and the cause', () => {
  const inputs = REFUSALS.map(([, bytes], i) => [`in/${i}.usdc`, bytes]);
  const folder = new Folder(Object.fromEntries(inputs));
  folder.run('convert in out --quiet --report r.json'.split(' '), { status: 1 });
  const { files } = folder.json('r.json');
  assert.equal(files.length, REFUSALS.length);
  for (const { input, error = `${input} was read` } of files) {
    assert.match(error, /\d\.usdc: byte \d+: /);
    assert.match(error, REFUSALS[/(\d+)\.usdc/.exec(input)[1]][0]);
  }
});
