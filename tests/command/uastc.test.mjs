// UASTC's blocks and hints, judged by three.js's transcoder.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { psnr, transcode } from './support/basis.mjs';
import { ktx2File } from './support/ktx2-files.mjs';
import { card } from './support/ktx2-models.mjs';
import { paint, readPicture } from './support/pictures.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder } from './support/run.mjs';
import { seeded } from './support/samples.mjs';

const random = seeded(20);
const below = (limit) => Math.floor(random() * limit);
const byte = (value) => Math.min(255, Math.max(0, value));

// Each mode's code and its length; then where its pattern starts, its bits, and how many there are.
const MODES = [[0x01, 4], [0x35, 6], [0x1d, 5, 20, 5, 30], [0x03, 5, 20, 4, 11],
  [0x13, 5, 20, 5, 30], [0x0b, 5], [0x1b, 5], [0x07, 5, 20, 5, 19], [0x17, 5], [0x0f, 5, 28, 5, 30],
  [0x02, 3], [0x00, 2], [0x06, 3], [0x1f, 5], [0x0d, 5], [0x05, 7], [0x15, 6, 29, 5, 30], [0x25, 6],
  [0x09, 4]];

function randomBlock([code, codeBits, patternAt = 0, patternBits = 0, patterns = 1], turn) {
  const block = Buffer.from(Array.from({ length: 16 }, () => below(256)));
  const set = (at, bits, value) => block.writeBigUInt64LE(
    block.readBigUInt64LE() & ~(BigInt(2 ** bits - 1) << BigInt(at)) | BigInt(value) << BigInt(at),
  );
  set(0, codeBits, code);
  set(patternAt, patternBits, turn % patterns);
  return block;
}

test('random blocks of every mode and pattern decode as in the transcoder', async () => {
  const turns = 128;
  const blocks = MODES.flatMap(
    (mode) => Array.from({ length: turns }, (_, turn) => randomBlock(mode, turn)),
  );
  const file = ktx2File(4 * turns, 4 * MODES.length, Buffer.concat(blocks));
  const folder = new Folder({
    'in.obj': 'mtllib in.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n',
    'in.mtl': 'newmtl m\nKe 1 1 1\nmap_Ke a.ktx2\n',
    'a.ktx2': file });
  folder.run(['convert', 'in.obj', 'out.glb', '--textures', 'png']);
  const model = await folder.load('out.glb');
  assert.ok(readPicture(imageBytes(model, 0)).data.equals(transcode(file).levels[0].data));
});

const INTENSITIES = [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
const ALPHA_STEPS = [[3, 6, 9, 15], [3, 7, 10, 13], [2, 5, 8, 13], [2, 4, 6, 13], [3, 6, 8, 12],
  [3, 7, 9, 11], [4, 7, 8, 11], [3, 5, 8, 11], [2, 6, 8, 10], [2, 5, 8, 10], [2, 4, 8, 10],
  [2, 5, 7, 10], [3, 4, 7, 10], [1, 2, 3, 10], [4, 6, 8, 9], [3, 5, 7, 9]];

/** A texel of an ETC2 block: eight bytes of alpha, then eight of ETC1. */
function etcTexel(block, x, y) {
  const at = 4 * x + y;
  const flags = block[11];
  const second = (flags & 1 ? y : x) > 1;
  const step = INTENSITIES[flags >> (second ? 2 : 5) & 7][block.readUInt16BE(14) >> at & 1];
  const color = [...block.subarray(8, 11)].map((pair) => {
    const five = (pair >> 3) + (second ? (pair & 7 ^ 4) - 4 : 0);
    const base = flags & 2 ? five << 3 | five >> 2 : 17 * (second ? pair & 15 : pair >> 4);
    return byte(base + (block.readUInt16BE(12) >> at & 1 ? -step : step));
  });
  const index = Number(block.readBigUInt64BE() >> BigInt(45 - 3 * at) & 7n);
  const size = ALPHA_STEPS[block[1] & 15][index & 3];
  return [...color, byte(block[0] + (block[1] >> 4) * (index < 4 ? -size : size - 1))];
}

const etcPicture = ({ width, height, data }) => paint(width, height, (x, y) => etcTexel(
  data.subarray(16 * ((y >> 2) * width / 4 + (x >> 2))), x % 4, y % 4,
));

async function throughEtc(picture) {
  const material = { pbrMetallicRoughness: { baseColorTexture: { index: 0 } }, alphaMode: 'BLEND' };
  const folder = new Folder({ 'in.glb': card(picture, material) });
  folder.run(['convert', 'in.glb', 'out.glb', '--textures', 'uastc', '--texture-quality', '100']);
  return etcPicture(transcode(imageBytes(await folder.load('out.glb'), 0), 'etc2').levels[0]);
}

/** Each half uses each of its four colours twice, so its mean is its base colour. */
function etcBlock(hasAlpha) {
  const alpha = hasAlpha
    ? [100 + below(50), 16 * (2 + below(5)) + below(16), 0x05, 0x39, 0x77, 0x05, 0x39, 0x77]
    : [255, 0x1d, 0x92, 0x49, 0x24, 0x92, 0x49, 0x24];
  const colors = [0, 1, 2].map(() => 8 * (12 + below(8)) + below(2));
  const flags = below(4) << 5 | below(4) << 2 | 2 | below(2);
  return Buffer.from([...alpha, ...colors, flags, 0x0f, 0x0f, 0x55, 0x55]);
}

const etcSource = (hasAlpha) => etcPicture({ width: 32, height: 32,
  data: Buffer.concat(Array.from({ length: 64 }, (_, i) => etcBlock(hasAlpha(i)))) });

// 40 dB is an error of 2.5 levels. A neighbouring table is 3 to 13 levels off.
test('the hints lead back to a picture that ETC can hold', async () => {
  const opaque = etcSource((i) => i === 0);
  assert.ok(psnr(opaque, await throughEtc(opaque)) > 40);

  const steps = etcSource(() => true);
  const veil = paint(32, 32, (x, y) => [90, 90, 90, steps.data[4 * (32 * y + x) + 3]]);
  assert.ok(psnr(veil, await throughEtc(veil), [3]) > 40);
});

// Five bits leave an even error of up to 4 levels, which is 40.6 dB, before any choice of table.
test('solid blocks hold their colour for ETC', async () => {
  const colors = Array.from({ length: 256 }, (_, i) => [below(256), below(256), below(256), i]);
  const tiles = paint(64, 64, (x, y) => colors[16 * (y >> 2) + (x >> 2)]);
  assert.ok(psnr(tiles, await throughEtc(tiles)) > 41);
});
