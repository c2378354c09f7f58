// KTX2 files through three.js's transcoder, which shares no code with ours.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { compileFunction } from 'node:vm';

const require = createRequire(import.meta.url);
const script = require.resolve('three/examples/jsm/libs/basis/basis_transcoder.js');

/** The transcoder's two files, by name. */
export const TRANSCODER = Object.fromEntries([script, script.replace(/js$/, 'wasm')].map(
  (file) => [path.basename(file), fs.readFileSync(file)],
));

/** The transcoder's numbers for its formats. */
export const FORMATS = { etc1: 0, etc2: 1, bc1: 2, bc7: 7, astc: 10, rgba: 13 };

// It is a CommonJS script in a package of modules, so Node cannot load it by name.
const start = compileFunction(`${TRANSCODER['basis_transcoder.js']}\nreturn BASIS;`,
  ['require', '__dirname', '__filename'])(require, path.dirname(script), script);
const basis = await start({ wasmBinary: TRANSCODER['basis_transcoder.wasm'] });
basis.initializeBasis();

/** What a file is, with each of its levels as `{ width, height, data }` in one format. */
export function transcode(bytes, format = 'rgba') {
  const file = new basis.KTX2File(new Uint8Array(bytes));
  try {
    assert.ok(file.isValid() && file.startTranscoding(), 'the transcoder refuses the file');
    const levels = Array.from({ length: file.getLevels() }, (_, level) => {
      const { origWidth: width, origHeight: height } = file.getImageLevelInfo(level, 0, 0);
      const data = new Uint8Array(file.getImageTranscodedSizeInBytes(level, 0, 0, FORMATS[format]));
      assert.ok(file.transcodeImage(data, level, 0, 0, FORMATS[format], 0, -1, -1),
        `level ${level} does not transcode to ${format}`);
      return { width, height, data: Buffer.from(data) };
    });
    return {
      codec: file.isUASTC() ? 'uastc' : 'etc1s',
      alpha: Boolean(file.getHasAlpha()),
      srgb: file.getDFDTransferFunc() === 2,
      levels,
    };
  } finally {
    file.close();
    file.delete();
  }
}

/** In decibels, over some channels of two RGBA pictures of one size. */
export function psnr(a, b, channels = [0, 1, 2]) {
  assert.equal(a.data.length, b.data.length);
  let sum = 0;
  for (let at = 0; at < a.data.length; at += 4) {
    for (const k of channels) {
      sum += (a.data[at + k] - b.data[at + k]) ** 2;
    }
  }
  return 10 * Math.log10(255 ** 2 * (a.data.length / 4) * channels.length / sum);
}
