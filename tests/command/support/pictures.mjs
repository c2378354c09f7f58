// Image files of any kind, made and read by other programs. A picture is { width, height, data },
// with RGBA bytes in rows from the top.
import { execFileSync } from 'node:child_process';
import { deflateSync } from 'node:zlib';
import { bigEndian, pngChunk } from './samples.mjs';

function filter(program, words, input) {
  return execFileSync(program, words, { input, maxBuffer: 1 << 28 });
}

/** `colorAt` takes x and y, and may leave out an alpha of 255. */
export function paint(width, height, colorAt) {
  const data = Buffer.alloc(4 * width * height, 255);
  for (let i = 0; i < width * height; i++) {
    data.set(colorAt(i % width, Math.floor(i / width)).map(Math.round), 4 * i);
  }
  return { width, height, data };
}

export function pixelsOf({ data }) {
  return Array.from({ length: data.length / 4 }, (_, i) => [...data.subarray(4 * i, 4 * i + 4)]);
}

/** `data` has the rows as PNG packs them. They are not compressed, so any coding is smaller. */
export function toPng({ width, height, data }, { bits = 8, type = 6, chunks = {} } = {}) {
  const stride = data.length / height;
  const rows = Buffer.alloc(data.length + height);
  for (let y = 0; y < height; y++) {
    data.copy(rows, y * (stride + 1) + 1, y * stride, (y + 1) * stride);
  }
  const header = [bigEndian(width), bigEndian(height), Buffer.from([bits, type, 0, 0, 0])];
  const IDAT = deflateSync(rows, { level: 0 });
  const all = { IHDR: Buffer.concat(header), ...chunks, IDAT, IEND: [] };
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    ...Object.entries(all).map(([name, bytes]) => pngChunk(name, Buffer.from(bytes))),
  ]);
}

export function toJpeg({ width, height, data }, quality) {
  const ppm = [Buffer.from(`P6 ${width} ${height} 255\n`), data.filter((_, i) => i % 4 < 3)];
  return filter('cjpeg', ['-optimize', '-quality', `${quality}`], Buffer.concat(ppm));
}

/** From any file that cwebp reads. */
export function toWebp(file, words = ['-lossless', '-exact', '-z', '0']) {
  return filter('cwebp', ['-quiet', ...words, '-o', '-', '--', '-'], file);
}

/** PNG goes through libpng, and JPEG through libjpeg, inside cwebp. */
export function readPicture(file) {
  const webp = file.toString('latin1', 0, 4) === 'RIFF' ? file : toWebp(file);
  const pam = filter('dwebp', ['-quiet', '-pam', '-o', '-', '--', '-'], webp);
  const [width, height] = /WIDTH (\d+)\nHEIGHT (\d+)/.exec(pam.toString('latin1', 0, 40)).slice(1);
  return { width: +width, height: +height, data: pam.subarray(-4 * width * height) };
}
