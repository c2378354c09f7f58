// Writes a tree of FBX records, valid or not, as text or as binary.
//
// A value is a string, a Buffer, a BigInt (64 bits), a number (a double), a typed array, or what
// `int32`, `objectName` or `claiming` returns.
import { deflateSync } from 'node:zlib';
import { bytesOf } from './builder.mjs';

export function record(name, values = [], children = []) {
  return { name, values, children };
}

export function int32(number) {
  return { int32: number };
}

/** The two forms join an object's class and its name in different ways. */
export function objectName(kind, name) {
  return { kind, name };
}

/** An array that is written with a count other than its own. */
export function claiming(count, array) {
  return { count, array };
}

function asArray(value) {
  const isTyped = ArrayBuffer.isView(value) && !Buffer.isBuffer(value);
  if (isTyped) {
    return claiming(value.length, value);
  }
  return value?.array ? value : undefined;
}

function valueText(value) {
  if (Buffer.isBuffer(value)) {
    return `, "${value.toString('base64')}"`;
  }
  if (value.kind) {
    return valueText(`${value.kind}::${value.name}`);
  }
  if (typeof value === 'string') {
    return `"${value.replaceAll('"', '&quot;')}"`;
  }
  return String(value.int32 ?? value);
}

function arrayLines(name, { count, array }) {
  // Key attributes mix floats and packed integers, so text holds their bits.
  const numbers = name === 'KeyAttrDataFloat' ? new Int32Array(array.buffer) : array;
  return [`${name}: *${count} {`, `\ta: ${numbers.join(',')}`, '}'];
}

function recordLines({ name, values, children }) {
  const array = asArray(values[0]);
  if (array) {
    return arrayLines(name, array);
  }
  const head = `${name}: ${values.map(valueText).join(', ')}`;
  if (children.length === 0 && values.length > 0) {
    return [head];
  }
  return [`${head} {`, ...children.flatMap(recordLines).map((line) => `\t${line}`), '}'];
}

export function encodeAscii(records, version) {
  const dotted = [...String(version).slice(0, 3)].join('.');
  return [`; FBX ${dotted} project file`, ...records.flatMap(recordLines), ''].join('\n');
}

const ARRAY_LETTERS = new Map([
  [Int32Array, 'i'], [BigInt64Array, 'l'], [Float32Array, 'f'], [Float64Array, 'd'],
]);

const FIRST_WIDE_VERSION = 7500;

class BinaryEncoder {
  constructor({ version, bigEndian = false, deflate = false }) {
    Object.assign(this, { version, bigEndian, deflate });
    this.endMark = Buffer.alloc(this.header(0, 0, 0).length + 1);
  }

  ordered(array) {
    const bytes = Buffer.from(bytesOf(array));
    if (!this.bigEndian) {
      return bytes;
    }
    return array.BYTES_PER_ELEMENT === 8 ? bytes.swap64() : bytes.swap32();
  }

  header(...numbers) {
    const wide = this.version >= FIRST_WIDE_VERSION;
    return this.ordered(wide ? BigUint64Array.from(numbers, BigInt) : Uint32Array.from(numbers));
  }

  tagged(letter, numbers, bytes = Buffer.alloc(0)) {
    return Buffer.concat([Buffer.from(letter), this.ordered(numbers), bytes]);
  }

  array({ count, array }) {
    const bytes = this.deflate ? deflateSync(this.ordered(array)) : this.ordered(array);
    const sizes = Uint32Array.of(count, Number(this.deflate), bytes.length);
    return this.tagged(ARRAY_LETTERS.get(array.constructor), sizes, bytes);
  }

  value(value) {
    if (typeof value === 'number') {
      return this.tagged('D', Float64Array.of(value));
    }
    if (typeof value === 'bigint') {
      return this.tagged('L', BigInt64Array.of(value));
    }
    if (typeof value === 'string' || Buffer.isBuffer(value)) {
      const bytes = Buffer.from(value);
      return this.tagged(Buffer.isBuffer(value) ? 'R' : 'S', Uint32Array.of(bytes.length), bytes);
    }
    if (value.kind) {
      return this.value(`${value.name}\0\x01${value.kind}`);
    }
    return asArray(value)
      ? this.array(asArray(value))
      : this.tagged('I', Int32Array.of(value.int32));
  }

  record({ name, values, children }, offset) {
    const label = Buffer.concat([Buffer.of(name.length), Buffer.from(name)]);
    const data = Buffer.concat(values.map((value) => this.value(value)));
    const dataEnd = offset + this.header(0, 0, 0).length + label.length + data.length;
    const inner = children.length > 0 ? this.list(children, dataEnd) : Buffer.alloc(0);
    const header = this.header(dataEnd + inner.length, values.length, data.length);
    return Buffer.concat([header, label, data, inner]);
  }

  list(records, start) {
    const parts = [];
    let offset = start;
    for (const item of records) {
      parts.push(this.record(item, offset));
      offset += parts.at(-1).length;
    }
    return Buffer.concat([...parts, this.endMark]);
  }

  head() {
    return Buffer.concat([
      Buffer.from('Kaydara FBX Binary  \0\x1a'),
      Buffer.of(Number(this.bigEndian)),
      this.ordered(Uint32Array.of(this.version)),
    ]);
  }

  file(records) {
    return Buffer.concat([this.head(), this.list(records, this.head().length)]);
  }

  /** A first record of raw bytes fills the file up to `start`. Those are left out. */
  partsAround(start, records) {
    const name = Buffer.from('\x03Pad');
    const size = start - this.head().length - this.header(0, 0, 0).length - name.length;
    const value = this.tagged('R', Uint32Array.of(size - 5));
    const before = Buffer.concat([this.head(), this.header(start, 1, size), name, value]);
    return [before, this.list(records, start)];
  }
}

/**
 * `options` has `version`, and may have `bigEndian` and `deflate`. No footer is written.
 * With `start`, it returns the file's first bytes, and those from that offset on.
 */
export function encodeBinary(records, options) {
  const encoder = new BinaryEncoder(options);
  return options.start ? encoder.partsAround(options.start, records) : encoder.file(records);
}
