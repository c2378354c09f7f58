// An image of each kind that is probed. Those that are never decoded have only a header.
import { sampleImages } from '../../tests/command/support/image-kinds.mjs';
import { bmp, tga } from '../../tests/command/support/images.mjs';
import { UASTC_CHANNELS, ktx2File, plainKtx2 } from '../../tests/command/support/ktx2-files.mjs';
import { WEBP, png } from '../../tests/command/support/samples.mjs';

const ROWS = [[[255, 0, 0], [0, 128, 255]], [[0, 0, 0], [9, 9, 9]]];
const header = (text) => Buffer.from(text.padEnd(32, '\x01'), 'latin1');

export const IMAGES = {
  'a.png': png(),
  'a.tga': tga(ROWS),
  'a.bmp': bmp(ROWS),
  'a.webp': WEBP,
  'a.jpg': header('\xff\xd8\xff\xe0\0\x02\xff\xc0\0\x11\x08\0\x02\0\x02'),
  'a.ktx2': header('\xabKTX 20\xbb\r\n\x1a\n'),
  'a.avif': header('\0\0\0\x0cftypavifispe'),
  'a.dds': header('DDS |'),
  'a.gif': header('GIF89a\x01\0\x01\0'),
};

/** Whole images, for each decoder and each of its forms. */
export const DECODED = Object.values(sampleImages());

// A UASTC block's mode is in its first seven bits, so these reach every mode but the invalid one.
const BLOCKS = Array.from({ length: 128 }, (_, mode) => (
  Buffer.concat([Buffer.from([mode === 0x45 ? 0 : mode])], 16)));

export const KTX2_FILES = [
  ktx2File(64, 32, Buffer.concat(BLOCKS)),
  ktx2File(3, 2, BLOCKS[1], { scheme: 2, channel: UASTC_CHANNELS.RRRG }),
  plainKtx2([[[1, 2, 3, 4], [5, 6, 7, 8]]],
    { flags: 1, keys: { KTXorientation: 'lu', KTXswizzle: 'rrr1' } }),
];
