// Writes Alembic's Ogawa form. A group is an array, and a data block is a Buffer.

export const LISTED = Number.MAX_VALUE / 32;

const PODS = {
  bool: Uint8Array, u8: Uint8Array, i8: Int8Array, u16: Uint16Array, i16: Int16Array,
  u32: Uint32Array, i32: Int32Array, u64: BigUint64Array, i64: BigInt64Array,
  half: Uint16Array, f32: Float32Array, f64: Float64Array, string: Uint8Array, wide: Uint32Array,
};
const DATA_BIT = 1n << 63n;
const EMPTY = Buffer.alloc(0);
const METADATA_IN_PLACE = 255;

/** Halves are given as their bits, and strings as their code units. */
function pack(pod, values) {
  const convert = ['u64', 'i64'].includes(pod) ? BigInt : undefined;
  return Buffer.from(PODS[pod].from(values, convert).buffer);
}

function counted(text, pod) {
  return Buffer.concat([pack(pod, [Buffer.byteLength(text)]), Buffer.from(text)]);
}

/** Short metadata goes in the archive's table. Returns its index, and what follows in place. */
function placeMetadata(table, metadata, pod) {
  const text = Object.entries(metadata).map((pair) => pair.join('=')).join(';');
  if (text.length > 255) {
    return { index: METADATA_IN_PLACE, inPlace: counted(text, pod) };
  }
  const index = table.includes(text) ? table.indexOf(text) : table.push(text) - 1;
  return { index, inPlace: EMPTY };
}

/** Repeats at either end are not stored. */
function storeSamples({ pod, samples, isArray }) {
  const blocks = samples.map((sample) => Buffer.concat([Buffer.alloc(16), pack(pod, sample)]));
  const changes = [...blocks.keys()].filter((i) => i > 0 && !blocks[i].equals(blocks[i - 1]));
  const [first, last] = [changes[0] ?? 0, changes.at(-1) ?? 0];
  const stored = blocks.filter((_, i) => i === 0 || (i >= first && i <= last));
  return { first, last, group: stored.flatMap((block) => (isArray ? [block, EMPTY] : [block])) };
}

function describeSamples(property) {
  const { pod, samples, isArray, extent = 1, sampling = 0, claimed = samples.length } = property;
  const { first, last, group } = storeSamples(property);
  const hasRange = first > 0 && (first > 1 || last < samples.length - 1);
  const info = (isArray ? 2 : 1) | Object.keys(PODS).indexOf(pod) << 4 | (sampling > 0) << 8
    | hasRange << 9 | (first === 0) << 11 | extent << 12;
  const numbers = [claimed, ...(hasRange ? [first, last] : []), ...(sampling ? [sampling] : [])];
  return { info, numbers, group };
}

function encodeProperty(table, [name, property]) {
  const { members, metadata = {} } = property;
  const { info = 0, numbers = [], group } = members
    ? { group: encodeCompound(table, members) }
    : describeSamples(property);
  const largest = Math.max(...numbers, name.length, JSON.stringify(metadata).length);
  const width = (largest > 0xff) + (largest > 0xffff);
  const pod = ['u8', 'u16', 'u32'][width];
  const { index, inPlace } = placeMetadata(table, metadata, pod);
  const start = pack('u32', [info | width << 2 | index << 20]);
  const header = Buffer.concat([start, pack(pod, numbers), counted(name, pod), inPlace]);
  return { group, header };
}

function encodeCompound(table, members) {
  const parts = Object.entries(members).map((entry) => encodeProperty(table, entry));
  const headers = Buffer.concat(parts.map(({ header }) => header));
  return parts.length > 0 ? [...parts.map(({ group }) => group), headers] : [];
}

function encodeObject(table, { properties = {}, children = [] }) {
  const headers = children.flatMap(({ name, metadata = {} }) => {
    const { index, inPlace } = placeMetadata(table, metadata, 'u32');
    return [counted(name, 'u32'), pack('u8', [index]), inPlace];
  });
  return [
    encodeCompound(table, properties),
    ...children.map((child) => encodeObject(table, child)),
    Buffer.concat([...headers, Buffer.alloc(32)]),
  ];
}

function encodeSampling({ period, times }) {
  return [pack('u32', [0]), pack('f64', [period]), pack('u32', [times.length]), pack('f64', times)];
}

/** The root group. `samplings` are numbered from 1, after the one of a sample a second. */
export function archiveGroups(children, samplings = []) {
  const table = [''];
  const top = encodeObject(table, { children });
  return [
    pack('i32', [0]),
    pack('i32', [10812]),
    top,
    Buffer.from('_ai_Application=Tests'),
    Buffer.concat([{ period: 1, times: [0] }, ...samplings].flatMap(encodeSampling)),
    Buffer.concat(table.slice(1).map((text) => counted(text, 'u8'))),
  ];
}

/**
 * What occurs twice is stored once, so a group may even contain itself. What follows the 16 bytes
 * of the header belongs at `start`.
 */
export function encodeOgawa(root, start = 16) {
  const offsets = new Map([[root, start]]);
  const sizeOf = (item) => 8 + item.length * (Array.isArray(item) ? 8 : 1);
  let end = start + sizeOf(root);
  const refer = (item) => {
    if (item.length > 0 && !offsets.has(item)) {
      offsets.set(item, end);
      end += sizeOf(item);
    }
    return BigInt(offsets.get(item) ?? 0) | (Array.isArray(item) ? 0n : DATA_BIT);
  };
  const parts = [Buffer.from('Ogawa\xff\x00\x01', 'latin1'), pack('u64', [start])];
  for (const item of offsets.keys()) {
    const contents = Array.isArray(item) ? pack('u64', item.map(refer)) : item;
    parts.push(pack('u64', [item.length]), contents);
  }
  return Buffer.concat(parts);
}

export function encodeArchive(children, samplings = []) {
  return encodeOgawa(archiveGroups(children, samplings));
}
