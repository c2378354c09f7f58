// KTX2 files of one level, written from the specifications.
import { little32, packBits } from './image-kinds.mjs';

export const UASTC = 166;
export const R8G8B8A8_SRGB = 43;
export const UASTC_CHANNELS = { RGB: 0, RGBA: 3, RRR: 4, RRRG: 5, RG: 6 };

const little64 = (...values) => values.flatMap((value) => little32(value, 0));

/** A Zstandard frame of one raw block. */
function zstandardFrame(data) {
  return Buffer.concat([Buffer.from([...little32(0xfd2fb528), 0xa0, ...little32(data.length)]),
    packBits([[1, 1], [0, 2], [data.length, 21]]), data]);
}

function keyValueData(keys) {
  return Buffer.concat(Object.entries(keys).map(([key, value]) => {
    const pair = `${key}\0${value}\0`;
    const padded = pair.padEnd(4 * Math.ceil(pair.length / 4), '\0');
    return Buffer.concat([Buffer.from(little32(pair.length)), Buffer.from(padded)]);
  }));
}

/** A UASTC block in mode 8, which is one colour. */
export function solidBlock(color) {
  return Buffer.concat([packBits([[0x17, 5], ...color.map((value) => [value, 8])])], 16);
}

/** By default `level` is UASTC, with alpha, in sRGB. Scheme 2 is Zstandard. */
export function ktx2File(width, height, level, options = {}) {
  const { format = 0, model = format === 0 ? UASTC : 1, channel = UASTC_CHANNELS.RGBA, scheme = 0,
    primaries = 1, transfer = 2, flags = 0, depth = 0, layers = 0, faces = 1, keys = {} } = options;
  const descriptor = Buffer.from([...little32(44, 0, 2 | 40 << 16), model, primaries, transfer,
    flags, ...little32(0x303, 16, 0, 127 << 16 | channel << 24, 0, 0, -1)]);
  const pairs = keyValueData(keys);
  const data = scheme === 2 ? zstandardFrame(level) : level;
  const start = 16 * Math.ceil((148 + pairs.length) / 16);
  const header = Buffer.from([...Buffer.from('\xabKTX 20\xbb\r\n\x1a\n', 'latin1'),
    ...little32(format, 1, width, height, depth, layers, faces, 1, scheme),
    ...little32(104, 44, pairs.length > 0 ? 148 : 0, pairs.length),
    ...little64(0, 0, start, data.length, level.length)]);
  return Buffer.concat([Buffer.concat([header, descriptor, pairs], start), data]);
}

/** R8G8B8A8, from rows of pixels. */
export function plainKtx2(rows, options = {}) {
  return ktx2File(rows[0].length, rows.length, Buffer.from(rows.flat(2)),
    { format: R8G8B8A8_SRGB, ...options });
}
