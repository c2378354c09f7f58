// Writes USD's binary form, in any version. A value is a function from the writer to its rep.
import { bytesOf } from './builder.mjs';

export const TYPES = {
  bool: 1, int: 3, int64: 5, half: 7, float: 8, double: 9, string: 10, token: 11, asset: 12,
  matrix4d: 15, quatf: 17, float2: 20, double3: 23, float3: 24, half3: 25, dictionary: 31,
  tokenOp: 32, stringOp: 33, pathOp: 34, referenceOp: 35, int64Op: 37, tokens: 41, specifier: 42,
  selection: 45, samples: 46, payload: 47, doubles: 48, offsets: 49, strings: 50, block: 51,
  payloadOp: 55,
};
export const FLAGS = { array: 8, inlined: 4, compressed: 2, edit: 1 };
const SPEC_TYPES = { attribute: 1, prim: 6, root: 7, relationship: 8, variant: 10, set: 11 };
const LISTS = { explicit: 3, added: 4, prepended: 32, appended: 64, deleted: 8, ordered: 16 };
const HEADER_SIZE = 88;

export const u32 = (...numbers) => bytesOf(Uint32Array.from(numbers));
export const u64 = (...numbers) => bytesOf(BigUint64Array.from(numbers, BigInt));
const f64 = (...numbers) => bytesOf(Float64Array.from(numbers));
const join = (...parts) => Buffer.concat(parts.flat());
const counted = (items) => join(u64(items.length), items);
const sized = (bytes) => join(u64(bytes.length), bytes);

/** For normal numbers that a half holds exactly, and for zero. */
function halfBits(number) {
  const bits = bytesOf(Float32Array.of(number)).readUInt32LE();
  return number && (bits >>> 16 & 0x8000 | (bits >>> 13 & 0x3ffff) - (112 << 10));
}

function scalars(type, elements) {
  const numbers = elements.flat();
  if (type.startsWith('half')) {
    return bytesOf(Uint16Array.from(numbers, halfBits));
  }
  const kind = /^float|f$/.test(type) ? Float32Array : Float64Array;
  return ({ int: u32, int64: u64 }[type] ?? ((...all) => bytesOf(kind.from(all))))(...numbers);
}

/** An LZ4 block that is all literals. */
function literals(bytes) {
  const more = bytes.length - 15;
  const length = more < 0 ? [bytes.length << 4]
    : [0xf0, ...Array(Math.floor(more / 255)).fill(255), more % 255];
  return join(Buffer.from(length), bytes);
}

export const lz4 = (bytes) => sized(join(Buffer.of(0), literals(bytes)));

/** Differences, of which 1 is taken to be the commonest. */
export function codedIntegers(numbers, size = 4) {
  const codes = Buffer.alloc(Math.ceil(numbers.length / 4));
  const differences = numbers.map((number, i) => {
    const step = BigInt.asIntN(8 * size, BigInt(number) - BigInt(numbers[i - 1] ?? 0));
    const sizes = [0, size / 4, size / 2, size];
    const code = step === 1n ? 0 : sizes.findIndex((n) => n && BigInt.asIntN(8 * n, step) === step);
    codes[i >> 2] |= code << 2 * (i & 3);
    return u64(step).subarray(0, sizes[code]);
  });
  return join(u64(1).subarray(0, size), codes, differences);
}

const integers = (numbers, size) => lz4(codedIntegers(numbers, size));

// Values.

export const rep = (type, flags, payload) => (
  BigInt(flags) << 60n | BigInt(TYPES[type] ?? type) << 48n | BigInt(payload));
const inlined = (type, bits) => rep(type, FLAGS.inlined, bits);

/** `encode` gives the bytes from the writer. A value that is used again is stored once. */
export function stored(type, encode, flags = 0) {
  const value = (crate) => {
    if (!crate.reps.has(value)) {
      crate.reps.set(value, rep(type, flags, crate.add(encode(crate))));
    }
    return crate.reps.get(value);
  };
  return value;
}

export const NONE = () => inlined('block', 0);
export const token = (text) => (crate) => inlined('token', crate.token(text));
export const string = (text) => (crate) => inlined('string', crate.string(text));
export const whole = (type, number) => () => inlined(type, number >>> 0);
export const narrowed = (type, number) => whole(type, scalars('float', [number]).readUInt32LE());
export const numbers = (type, ...all) => stored(type, () => scalars(type, all));

/** A vector, or the diagonal of a matrix. */
export const signedBytes = (type, ...all) => (
  whole(type, Buffer.from([...all, 0, 0]).readUInt32LE()));

export const tokens = (texts) => (
  stored('tokens', (crate) => counted(texts.map((text) => u32(crate.token(text))))));
export const strings = (texts) => (
  stored('strings', (crate) => counted(texts.map((text) => u32(crate.string(text))))));
export const layerOffsets = (pairs) => (
  stored('offsets', () => counted(pairs.map((pair) => f64(...pair)))));
export const times = (all) => stored('doubles', () => counted(all.map((time) => f64(time))));

export const array = (type, elements) => stored(type, (crate) => join(
  crate.count(elements.length),
  type === 'token' ? u32(...elements.map((text) => crate.token(text))) : scalars(type, elements),
), FLAGS.array);

/** `data` is what follows the count. */
export const compressedData = (type, count, data) => (
  stored(type, (crate) => join(crate.count(count), data), FLAGS.array | FLAGS.compressed));

function compress(type, elements) {
  if (type.startsWith('int')) {
    return integers(elements, type === 'int' ? 4 : 8);
  }
  if (elements.every(Number.isInteger)) {
    return join(Buffer.from('i'), integers(elements));
  }
  const table = [...new Set(elements)];
  const indices = integers(elements.map((element) => table.indexOf(element)));
  return join(Buffer.from('t'), u32(table.length), scalars(type, table), indices);
}

/** It is plain in a version that cannot compress it. */
export const compressed = (type, elements) => (crate) => (
  crate.version < (type.startsWith('int') ? 5 : 6)
    ? array(type, elements)
    : compressedData(type, elements.length, compress(type, elements)))(crate);

/** The distance to the rep is 8, since the inner value is stored before the outer one. */
const nested = (crate, value) => u64(8, value(crate));

const entries = (object, encode) => counted(Object.entries(object).map(encode));

export const dictionary = (object) => stored('dictionary', (crate) => (
  entries(object, ([name, value]) => join(u32(crate.string(name)), nested(crate, value)))));
export const selection = (object) => stored('selection', (crate) => (
  entries(object, (pair) => u32(...pair.map((text) => crate.string(text))))));
export const samples = (when, values) => stored('samples', (crate) => join(
  nested(crate, when), u64(8), counted(values.map((value) => u64(value(crate))))));

function arc(crate, type, { asset = '', path = '', offset = 0, scale = 1, data = {} }) {
  const start = u32(crate.string(asset), crate.path(path));
  if (type !== 'referenceOp') {
    return crate.version < 8 ? start : join(start, f64(offset, scale));
  }
  return join(start, f64(offset, scale),
    entries(data, ([name, value]) => join(u32(crate.string(name)), nested(crate, value))));
}

export const listOp = (type, lists) => stored(type, (crate) => {
  const encode = {
    tokenOp: (text) => u32(crate.token(text)),
    stringOp: (text) => u32(crate.string(text)),
    pathOp: (path) => u32(crate.path(path)),
    int64Op: (number) => u64(number),
  }[type] ?? ((item) => arc(crate, type, item));
  const present = Object.keys(LISTS).filter((name) => lists[name]);
  return join(Buffer.of(present.reduce((flags, name) => flags | LISTS[name], 0)),
    present.map((name) => counted(lists[name].map(encode))));
});

export const payload = (item) => (crate) => (crate.version < 8
  ? stored('payload', () => arc(crate, 'payload', item))
  : listOp('payloadOp', { explicit: [item] }))(crate);

// Specs.

const spec = (type, name, fields, members = []) => ({ type, name, fields, members });

export const attribute = (type, name, value, fields) => (
  spec('attribute', name, { typeName: token(type), ...(value && { default: value }), ...fields }));
export const relationship = (name, ...explicit) => (
  spec('relationship', name, { targetPaths: listOp('pathOp', { explicit }) }));
export const over = (name, members, fields = {}) => spec('prim', name, fields, members);
export const def = (type, name, members, fields) => (
  over(name, members, { specifier: whole('specifier', 0), typeName: token(type), ...fields }));

/** The set and its variants, which are all members of a prim. */
export const variantSet = (name, variants) => [
  { ...spec('set', `{${name}=}`, { variantChildren: tokens(Object.keys(variants)) }), set: name },
  ...Object.entries(variants).map(([key, members]) => (
    spec('variant', `{${name}=${key}}`, {}, members))),
];

const isProperty = ({ type }) => ['attribute', 'relationship'].includes(type);

function childLists({ members }) {
  const lists = {
    primChildren: members.filter(({ type }) => type === 'prim'),
    properties: members.filter(isProperty),
    variantSetChildren: members.filter(({ set }) => set),
  };
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0).map(
    ([field, list]) => [field, tokens(list.map(({ set, name }) => set ?? name))]));
}

/** In preorder, with the members reversed so that only their lists give their order. */
function flatten(node, path, hasSibling) {
  const below = [...node.members].reverse().flatMap((member, i, all) => flatten(member,
    `${path.replace(/^\/$/, '')}${isProperty(member) ? '.' : '/'}${member.name}`,
    i + 1 < all.length));
  const jumps = below.length > 0 ? [-1, below.length + 1] : [-2, 0];
  return [{ node, path, jump: jumps[Number(hasSibling)] }, ...below];
}

// The file.

function indexIn(map, key) {
  return map.get(key) ?? map.set(key, map.size).get(key);
}

class Writer {
  parts = [];
  size = HEADER_SIZE;
  reps = new Map();
  tokens = new Map([[';-)', 0]]); // a property cannot be token 0, which has no negative
  strings = new Map();

  constructor(version, rows) {
    this.version = version;
    this.paths = new Map([...rows.map(({ path }, i) => [path, i]), ['', rows.length]]);
  }

  add(bytes) {
    this.parts.push(bytes);
    this.size += bytes.length;
    return this.size - bytes.length;
  }

  token(text) {
    return indexIn(this.tokens, text);
  }

  string(text) {
    return indexIn(this.strings, this.token(text));
  }

  path(text) {
    return this.paths.get(text);
  }

  count(length) {
    return this.version < 7 ? u32(...(this.version < 5 ? [1] : []), length) : u64(length);
  }
}

function tabulate(crate, rows) {
  const tables = { fields: [], fieldSets: [], specs: [] };
  tables.paths = rows.map(({ node, jump }, index) => {
    tables.specs.push([index, tables.fieldSets.length, SPEC_TYPES[node.type]]);
    for (const [name, value] of Object.entries({ ...childLists(node), ...node.fields })) {
      tables.fieldSets.push(tables.fields.push([crate.token(name), value(crate)]) - 1);
    }
    tables.fieldSets.push(-1);
    return [index, crate.token(node.name) * (isProperty(node) ? -1 : 1), jump];
  });
  return { ...tables, tokens: [...crate.tokens.keys()], strings: [...crate.strings.keys()] };
}

const tokenText = (texts) => Buffer.from(texts.map((text) => `${text}\0`).join(''));
const column = (rows, i) => rows.map((row) => row[i]);
const columns = (rows) => join(u64(rows.length), [0, 1, 2].map((i) => integers(column(rows, i))));

const compressedSections = ({ tokens: texts, fields, fieldSets, paths, specs }) => ({
  PATHS: join(u64(paths.length + 1), columns(paths)),
  TOKENS: join(u64(texts.length, tokenText(texts).length), lz4(tokenText(texts))),
  FIELDS: join(u64(fields.length), integers(column(fields, 0)), lz4(u64(...column(fields, 1)))),
  FIELDSETS: join(u64(fieldSets.length), integers(fieldSets)),
  SPECS: columns(specs),
});

/** The paths come first, at `start`, since they hold the offsets of their siblings. */
function plainSections({ tokens: texts, fields, fieldSets, paths, specs }, padding, start) {
  const offsets = [start + 8];
  paths.forEach(([, , jump], i) => (
    offsets.push(offsets[i] + 4 * padding.length + (jump > 0 ? 20 : 12))));
  const pathRows = paths.map(([index, element, jump], i) => {
    const flags = (jump > 0 || jump === -1) | (jump >= 0) << 1 | (element < 0) << 2;
    const sibling = jump > 0 ? [u64(offsets[i + jump])] : [];
    return join(u32(...padding, index, Math.abs(element), flags), sibling);
  });
  return {
    PATHS: join(u64(paths.length + 1), pathRows),
    TOKENS: join(u64(texts.length), sized(tokenText(texts))),
    FIELDS: counted(fields.map(([name, value]) => join(u32(0, name), u64(value)))),
    FIELDSETS: counted(fieldSets.map((field) => u32(field))),
    SPECS: counted(specs.map((row) => u32(...padding, ...row))),
  };
}

/**
 * `version` is the minor one. To damage the file, `edit` may change the tables, and `sections` may
 * replace their bytes or, with null, remove them.
 */
export function encodeCrate(prims, { metadata = {}, version = 8, edit, sections } = {}) {
  const rows = flatten(spec('root', '', metadata, prims), '/', false);
  const crate = new Writer(version, rows);
  const tables = tabulate(crate, rows);
  edit?.(tables);
  const all = {
    ...(version < 4
      ? plainSections(tables, version < 1 ? [0] : [], crate.size)
      : compressedSections(tables)),
    STRINGS: counted(tables.strings.map((index) => u32(index))),
    ...sections,
  };
  const contents = Object.entries(all).filter(([, bytes]) => bytes).map(([name, bytes]) => (
    join(Buffer.from(name.padEnd(16, '\0')), u64(crate.add(bytes), bytes.length))));
  const start = crate.add(counted(contents));
  const header = join(Buffer.from('PXR-USDC'), Buffer.of(0, version, Number(version === 0)),
    Buffer.alloc(5), u64(start), Buffer.alloc(64));
  return join(header, crate.parts);
}

// Models.

export const METRES = { metersPerUnit: narrowed('double', 1), upAxis: token('Y') };

export function triangleMesh(name, members = [], fields = {}) {
  return def('Mesh', name, [
    attribute('point3f[]', 'points', array('float3', [[0, 0, 0], [1, 0, 0], [0, 1, 0]])),
    attribute('int[]', 'faceVertexCounts', array('int', [3])),
    attribute('int[]', 'faceVertexIndices', array('int', [0, 1, 2])),
    ...members,
  ], fields);
}

/** `ops` maps the names of transform ops to their types and values, and perhaps more fields. */
export const xformOps = (ops) => [
  attribute('token[]', 'xformOpOrder',
    array('token', Object.keys(ops).map((op) => `xformOp:${op}`))),
  ...Object.entries(ops).map(([op, [type, ...rest]]) => attribute(type, `xformOp:${op}`, ...rest)),
];

/** A strip of 16 triangles in the plane z = 0, with a point at each x from 0 to 17. */
export function strip(name, members = []) {
  const points = Array.from({ length: 18 }, (_, i) => [i, i % 2, 0]);
  const corners = points.slice(2).flatMap((_, i) => [i + 1 - i % 2, i + i % 2, i + 2]);
  return def('Mesh', name, [
    attribute('point3f[]', 'points', array('float3', points)),
    attribute('int[]', 'faceVertexCounts', compressed('int', Array(16).fill(3))),
    attribute('int[]', 'faceVertexIndices', compressed('int', corners)),
    ...members,
  ]);
}

export const opacities = (type, values) => (
  attribute(`${type}[]`, 'primvars:displayOpacity', values, { interpolation: token('vertex') }));

/** With these, a triangle's vertices are its UVs, one of which is not used. */
const INDEXED = [
  attribute('token', 'subdivisionScheme', token('none')),
  attribute('normal3f[]', 'normals', array('float3', Array(3).fill([0, 0, 2]))),
  attribute('texCoord2f[]', 'primvars:st', array('float2', [[0, 0], [1, 0], [0, 1], [1, 1]]),
    { interpolation: token('faceVarying') }),
  attribute('int[]', 'primvars:st:indices', array('int', [3, 1, 0])),
];

/** A little of each kind of value. It shows a strip, and a triangle at z = 1, 2 and 3. */
export function crateSpecimen(version) {
  const at = (z) => xformOps({ translate: ['double3', signedBytes('double3', 0, 0, z)] });
  const places = [signedBytes('float3', 0, 0, 0), numbers('float3', 0, 0, 0.5)];
  const added = [{ path: '/Part', offset: 1, data: { note: string('copy') } }];
  const sizes = variantSet('size', { none: [], one: [triangleMesh('face', INDEXED)] });
  const customLayerData = dictionary({ by: dictionary({ year: whole('int', -1) }) });
  return encodeCrate([
    over('Part', [triangleMesh('face')]),
    strip('Strip', [
      opacities('float', compressed('float', Array(9).fill([1, 0.25]).flat())),
      ...xformOps({ translate: ['float3', null, { timeSamples: samples(times([0, 2]), places) }] }),
      relationship('proxyPrim', '/Part'),
    ]),
    def('Xform', 'Referred', at(1), { references: listOp('referenceOp', { added }) }),
    def('Xform', 'Loaded', at(2), version < 8
      ? { inheritPaths: listOp('pathOp', { explicit: ['/Part'] }) }
      : { payload: payload({ path: '/Part' }) }),
    def('Xform', 'Varied', [...at(3), ...sizes], {
      variantSelection: selection({ size: 'one' }),
      variantSetNames: listOp('stringOp', { explicit: ['size'] }),
    }),
  ], { version, metadata: { ...METRES, customLayerData } });
}
