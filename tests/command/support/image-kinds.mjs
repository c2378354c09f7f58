// Image files of the kinds that glTF lacks, written from their specifications.
import { bmp, tga } from './images.mjs';
import { bigEndian, png, pngChunk } from './samples.mjs';

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part, 'latin1')));
const big16 = (...values) => values.flatMap((value) => [value >> 8 & 255, value & 255]);
const little16 = (...values) => values.flatMap((value) => [value & 255, value >> 8 & 255]);
export const little32 = (...values) => values.flatMap((value) => little16(value, value >>> 16));

/** Packs [value, width] pairs from the lowest bit of the first byte up. */
export function packBits(fields) {
  const bits =
    fields.flatMap(([value, width]) => Array.from({ length: width }, (_, i) => value >> i & 1));
  const out = Buffer.alloc(Math.ceil(bits.length / 8));
  bits.forEach((bit, i) => { out[i >> 3] |= bit << (i & 7); });
  return out;
}

/** A TIFF directory of tags that hold one 16-bit number each, with `data` after it. */
function directory(tags, data = [], bigEnd = false) {
  const short = bigEnd ? big16 : little16;
  const long = (value) => (bigEnd ? [...bigEndian(value)] : little32(value));
  const entries = Object.entries(tags).flatMap(
    ([tag, value]) => [...short(+tag, 3), ...long(1), ...short(value, 0)]);
  return bytes(bigEnd ? 'MM' : 'II', short(42), long(8), short(entries.length / 12), entries,
    long(0), data);
}

/** One row of pixels, each a list of samples. `extra` is 1 for premultiplied alpha,
 * 2 for straight. */
export function tiff(row, { photometric = 2, bits = 8, extra, bigEnd = false, more = {} } = {}) {
  const data = bits === 8 ? row.flat() : (bigEnd ? big16 : little16)(...row.flat());
  const tags = { 256: row.length, 257: 1, 258: bits, 259: 1, 262: photometric, 273: 0,
    277: row[0].length, 279: data.length, ...(extra && { 338: extra }), ...more };
  tags[273] = 14 + 12 * Object.keys(tags).length;
  return directory(tags, data, bigEnd);
}

/** `format` is a FourCC, a number of DXGI_FORMAT, or [flags, bits, and four masks]. */
export function dds(format, width, height, data) {
  const dx10 = typeof format === 'number';
  const pixelFormat = Array.isArray(format) ? little32(format[0], 0, ...format.slice(1))
    : bytes(little32(4), dx10 ? 'DX10' : format, Buffer.alloc(20));
  return bytes('DDS ', little32(124, 0x1007, height, width), Buffer.alloc(56), little32(32),
    pixelFormat, little32(0x1000, 0, 0, 0, 0), dx10 ? little32(format, 3, 0, 1, 0) : [], data);
}

/** PackBits, with a run for each pair of equal bytes. */
function inRuns(row) {
  const out = [];
  for (let i = 0; i < row.length; i++) {
    out.push(row[i] === row[i + 1] ? 255 : 0, row[i]);
    i += row[i] === row[i + 1];
  }
  return out;
}

/** One row of pixels. A negative count of `layers` makes the extra channel transparency. */
export function psd(row,
  { mode = 3, bits = 8, runs = false, layers = 0, palette = [], merged = 1 } = {}) {
  const planes =
    row[0].map((_, k) => row.flatMap((pixel) => (bits === 8 ? pixel[k] : big16(pixel[k]))))
    .map((plane) => (runs ? inRuns(plane) : plane));
  const section = (...parts) => bytes(bigEndian(bytes(...parts).length), ...parts);
  return bytes('8BPS', big16(1, 0, 0, 0, planes.length, 0, 1, 0, row.length, bits, mode),
    section(palette), section('8BIM', big16(1057, 0), section([0, 0, 0, 1, merged, 0])),
    section(section(big16(layers))), big16(+runs),
    runs ? big16(...planes.map(({ length }) => length)) : [], planes.flat());
}

export const jpegSegment = (marker, data) => bytes([255, marker], big16(data.length + 2), data);

/** A flat JPEG of 16 by 8 pixels, whose one or four components have these levels, unconverted. */
export function flatJpeg(levels) {
  const difference = (value) => {
    const size = 32 - Math.clz32(Math.abs(value));
    const digits = (value < 0 ? value + (1 << size) - 1 : value).toString(2).padStart(size, '0');
    return `${size.toString(2).padStart(4, '0')}${size ? digits : ''}0`;
  };
  const scan =
    [...levels.map((level) => level - 128), ...levels.map(() => 0)].map(difference).join('');
  const data = `${scan}1111111`.match(/.{8}/g).map((byte) => parseInt(byte, 2));
  const lengths =
    (length, count) => Array.from({ length: 16 }, (_, i) => (i + 1 === length ? count : 0));
  return bytes([255, 0xd8],
    levels.length === 4 ? jpegSegment(0xee, bytes('Adobe', big16(100, 0, 0), [0])) : [],
    jpegSegment(0xdb, [0, ...Array(64).fill(8)]),
    jpegSegment(0xc0,
      [8, ...big16(8, 16), levels.length, ...levels.flatMap((_, i) => [i + 1, 0x11, 0])]),
    jpegSegment(0xc4, [0, ...lengths(4, 12), ...Array(12).keys()]),
    jpegSegment(0xc4, [0x10, ...lengths(1, 1), 0]),
    jpegSegment(0xda, [levels.length, ...levels.flatMap((_, i) => [i + 1, 0]), 0, 63, 0]),
    data.flatMap((byte) => (byte === 255 ? [255, 0] : byte)), [255, 0xd9]);
}

/** `compression` is 0, or 1 and 2 for runs of 8 and 4 bits. */
export function indexedBmp(width, height, bits, palette, data, compression = 0) {
  const start = 54 + 4 * palette.length;
  return bytes('BM', little32(start + data.length, 0, start, 40, width, height), little16(1, bits),
    little32(compression, data.length, 0, 0, palette.length, 0),
    palette.flatMap(([red, green, blue]) => [blue, green, red, 0]), data);
}

export const exif = (orientation, bigEnd) => directory({ 274: orientation }, [], bigEnd);

/** Each puts EXIF data into a file of its kind. The WebP has one pixel. */
export const WITH_EXIF = {
  jpg: (file, data) => bytes(file.subarray(0, 2), jpegSegment(0xe1, bytes('Exif\0\0', data)),
    file.subarray(2)),
  png: (file, data) => bytes(file.subarray(0, 33), pngChunk('eXIf', data), file.subarray(33)),
  webp(file, data) {
    const body = bytes('WEBPVP8X', little32(10, data ? 8 : 0, 0), [0, 0], file.subarray(12),
      data ? bytes('EXIF', little32(data.length), data) : []);
    return bytes('RIFF', little32(body.length), body);
  },
};

/** A small file for each decoder and each of its forms. All of their bytes are needed, but those
 * of the end markers of PNG, JPEG and GIF. */
export function sampleImages() {
  const row = [[255, 0, 0], [0, 128, 255], [9, 9, 9], [9, 9, 9]];
  const block = Array.from({ length: 16 }, (_, i) => 37 * i + 2 & 255);
  const tgaHeader = (type, paletteSize, bits) => [0, +(paletteSize > 0), type,
    ...little16(0, paletteSize), paletteSize && 24, ...little16(0, 0, 4, 2), bits, 0];
  return {
    'raw.tga': tga([row, row]),
    'runs.tga': bytes(tgaHeader(10, 0, 24), [0x83, 1, 2, 3, 3], row.flat()),
    'palette.tga': bytes(tgaHeader(1, 4, 8), row.flat(), [0, 1, 2, 3, 3, 2, 1, 1]),
    'raw.bmp': bmp([row, row]),
    'palette.bmp': indexedBmp(4, 2, 8, row, [0, 1, 2, 3, 3, 2, 1, 1]),
    'runs.bmp': indexedBmp(4, 2, 8, row, [4, 1, 0, 0, 0, 4, 3, 2, 1, 1, 0, 1], 1),
    'a.gif':
      bytes('GIF89a', little16(2, 1), [0x80, 0, 0], row[0], row[1], ',', little16(0, 0, 2, 1),
      [0, 2, 2], packBits([[4, 3], [0, 3], [1, 3], [5, 3]]), [0], ';'),
    'a.png': WITH_EXIF.png(png(), exif(6)),
    'grey.jpg': WITH_EXIF.jpg(flatJpeg([200]), exif(6)),
    'cmyk.jpg': flatJpeg([255, 10, 255, 200]),
    'rgb.tif': tiff(row),
    'grey.tif': tiff([[0x8080, 0x4040]], { photometric: 1, bits: 16, extra: 2, bigEnd: true }),
    'raw.psd': psd(row),
    'runs.psd': psd(row.map((pixel) => [...pixel, 255]), { runs: true, layers: -1 }),
    'raw.dds': dds([0x40, 24, 0xff, 0xff00, 0xff0000, 0], 4, 1, row.flat()),
    'bc3.dds': dds('DXT5', 4, 4, block),
    'bc5.dds': dds('BC5S', 3, 3, block),
    'bc7.dds': dds(98, 4, 4, block),
  };
}
