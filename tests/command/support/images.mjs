// Small images. Pixels are rows from the top, each a list of [red, green, blue].
import assert from 'node:assert/strict';
import { inflateSync } from 'node:zlib';

/** TGA and BMP both store rows from the bottom, and blue first. */
function bottomUpRows(rows, alignment) {
  return Buffer.concat([...rows].reverse().flatMap((row) => {
    const bytes = Buffer.from(row.flatMap(([red, green, blue]) => [blue, green, red]));
    return [bytes, Buffer.alloc(-bytes.length & (alignment - 1))];
  }));
}

export function tga(rows) {
  const trueColor = 2;
  const header = Buffer.alloc(18);
  header.writeUInt8(trueColor, 2);
  header.writeUInt16LE(rows[0].length, 12);
  header.writeUInt16LE(rows.length, 14);
  header.writeUInt8(24, 16);
  return Buffer.concat([header, bottomUpRows(rows, 1)]);
}

export function bmp(rows) {
  const [fileHeaderSize, infoSize, planes] = [14, 40, 1];
  const pixels = bottomUpRows(rows, 4);
  const header = Buffer.alloc(fileHeaderSize + infoSize);
  header.write('BM');
  header.writeUInt32LE(header.length + pixels.length, 2);
  header.writeUInt32LE(header.length, 10);
  header.writeUInt32LE(infoSize, 14);
  header.writeInt32LE(rows[0].length, 18);
  header.writeInt32LE(rows.length, 22);
  header.writeUInt16LE(planes, 26);
  header.writeUInt16LE(24, 28);
  return Buffer.concat([header, pixels]);
}

function chunkData(png, type) {
  const parts = [];
  for (let at = 8; at < png.length; at += 12 + png.readUInt32BE(at)) {
    if (png.toString('latin1', at + 4, at + 8) === type) {
      parts.push(png.subarray(at + 8, at + 8 + png.readUInt32BE(at)));
    }
  }
  return Buffer.concat(parts);
}

function paeth(left, above, corner) {
  const distance = (value) => Math.abs(left + above - corner - value);
  return [left, above, corner].sort((a, b) => distance(a) - distance(b))[0];
}

function unfilter([filter, ...bytes], previous, pixelSize) {
  const row = [];
  bytes.forEach((byte, i) => {
    const left = row[i - pixelSize] ?? 0;
    const above = previous[i] ?? 0;
    const corner = previous[i - pixelSize] ?? 0;
    const predictions = [0, left, above, (left + above) >> 1, paeth(left, above, corner)];
    row.push((byte + predictions[filter]) & 255);
  });
  return row;
}

/** Reads a PNG of 8-bit RGB or RGBA, leaving out any alpha. */
export function readPngPixels(png) {
  const header = chunkData(png, 'IHDR');
  const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
  const pixelSize = { 2: 3, 6: 4 }[header[9]];
  assert.ok(header[8] === 8 && pixelSize, 'the PNG is 8-bit RGB or RGBA');
  const data = inflateSync(chunkData(png, 'IDAT'));
  const stride = 1 + width * pixelSize;
  const rows = [];
  for (let y = 0; y < height; y++) {
    rows.push(unfilter(data.subarray(y * stride, (y + 1) * stride), rows.at(-1) ?? [], pixelSize));
  }
  const pixelAt = (row, x) => row.slice(x * pixelSize, x * pixelSize + 3);
  return rows.map((row) => Array.from({ length: width }, (_, x) => pixelAt(row, x)));
}
