// Reading KTX2 files that others wrote, and checking them against KHR_texture_basisu.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { UASTC_CHANNELS, ktx2File, plainKtx2, solidBlock } from './support/ktx2-files.mjs';
import { pixelsOf, readPicture } from './support/pictures.mjs';
import { convertFiles } from './support/plain.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder } from './support/run.mjs';
import { addTexture, cube } from './support/samples.mjs';

const COLOR = [200, 100, 50, 30];
const ROWS = [[[1, 2, 3, 4], [5, 6, 7, 8]], [[9, 10, 11, 12], [13, 14, 15, 16]]];
const [A, B, C, D] = ROWS.flat();

const solid = (options, side = 4) => ktx2File(side, side, solidBlock(COLOR), options);

function convert(file) {
  return convertFiles({
    'in.obj': 'mtllib in.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n',
    'in.mtl': 'newmtl m\nKe 1 1 1\nmap_Ke a.ktx2\n',
    'a.ktx2': file });
}

/** A file that glTF does not allow becomes a PNG. */
async function decode(file) {
  const model = await convert(file);
  assert.equal(model.json.images?.[0].mimeType, 'image/png', model.stderr);
  return pixelsOf(readPicture(imageBytes(model, 0)));
}

function findings(file, status, slot = undefined) {
  const gltf = addTexture(cube(), { uri: 'a.ktx2' });
  gltf.require('KHR_texture_basisu');
  gltf.json.textures = [{ extensions: { KHR_texture_basisu: { source: 0 } } }];
  if (slot !== undefined) {
    gltf.json.materials = [{ [slot]: { index: 0 } }];
  }
  const folder = new Folder({ 'in.glb': gltf, 'a.ktx2': file });
  const result = JSON.parse(folder.run(['check', 'in.glb', '--json'], { status }).stdout);
  return result.findings.map((it) => `${it.code} ${it.place} ${it.message}`).join('\n');
}

test('R8G8B8A8 is read with its orientation, swizzle and premultiplied alpha', async () => {
  for (const [options, expected] of [
    [{}, [A, B, C, D]],
    [{ scheme: 2, format: 37 }, [A, B, C, D]],
    [{ keys: { KTXorientation: 'ru' } }, [C, D, A, B]],
    [{ keys: { KTXorientation: 'ld', other: 'x' } }, [B, A, D, C]],
    [{ keys: { KTXorientation: 'lu', KTXswizzle: 'a0r1' } },
      [D, C, B, A].map(([r, , , a]) => [a, 0, r, 255])],
  ]) {
    assert.deepEqual(await decode(plainKtx2(ROWS, options)), expected);
  }
  assert.deepEqual(await decode(plainKtx2([[[40, 20, 10, 51]]], { flags: 1 })),
    [[200, 100, 50, 51]]);
});

test('UASTC is cut to its size, with or without Zstandard', async () => {
  const level = Buffer.concat(ROWS.flat().map(solidBlock));
  const row = (left, right) => [left, left, left, left, right];
  for (const scheme of [0, 2]) {
    assert.deepEqual(await decode(ktx2File(5, 6, level, { scheme })),
      [...Array(4).fill(row(A, B)), row(C, D), row(C, D)].flat());
  }
});

test('each form of channels is put in its place', async () => {
  const z = (...xy) => Math.floor(128 + Math.sqrt(127.5 ** 2 - Math.hypot(
    ...xy.map((value) => value - 127.5)) ** 2));
  for (const [name, expected, keys] of [
    ['RGB', [200, 100, 50, 255]],
    ['RRR', [200, 0, 0, 255], { KTXswizzle: 'r00a' }],
    ['RG', [200, 100, z(200, 100), 255]],
    ['RRRG', [200, 30, z(200, 30), 255]],
    ['RRRG', [200, 200, 200, 30], { KTXswizzle: 'rrrg' }],
    ['RRRG', [200, 30, 0, 255], { KTXswizzle: 'ra01' }],
  ]) {
    assert.deepEqual(await decode(solid({ channel: UASTC_CHANNELS[name], keys }, 1)), [expected]);
  }
});

test('a file that glTF allows is passed on as it is', async () => {
  const model = await convert(solid());
  assert.deepEqual(model.json.extensionsRequired, ['KHR_texture_basisu']);
  assert.deepEqual(Buffer.from(imageBytes(model, 0)), solid());
});

test('what cannot be read is refused by name', async () => {
  const badFrame = solid({ scheme: 2 }, 3);
  badFrame[160] ^= 1;
  for (const [file, cause] of [
    [solid({ format: 145, model: 134 }), /BC1 to BC7/],
    [solid({ format: 157, model: 162 }), /in ASTC/],
    [solid({ format: 97 }), /floating-point/],
    [solid({ model: 167 }), /UASTC HDR/],
    [solid({ faces: 6 }), /cube map/],
    [solid({ layers: 2 }), /array/],
    [solid({ depth: 4 }), /3D texture/],
    [solid({ scheme: 3 }), /zlib/],
    [solid({}, 20000), /limit of 16384 pixels/],
    [solid({}, 8), /damaged.*do not fit its width and height/],
    [solid({ keys: { KTXswizzle: 'rgbx' } }), /damaged.*key\/value data/],
    [solid().subarray(0, -1), /cut short.*mip levels/],
    [badFrame, /damaged.*Zstandard/],
    [ktx2File(3, 3, Buffer.alloc(16, 0x45)), /damaged.*UASTC blocks/],
  ]) {
    const model = await convert(file);
    assert.equal(model.json.images, undefined);
    assert.match(model.stderr, cause);
  }
});

test('check fails what KHR_texture_basisu forbids', () => {
  assert.equal(findings(solid({ scheme: 2, keys: { KTXorientation: 'rd' } }), 0), '');
  for (const [file, rule] of [
    [solid({}, 3), 'multiples of 4'],
    [solid({ keys: { KTXorientation: 'ru' } }), 'KTXorientation'],
    [solid({ keys: { KTXswizzle: 'rrr1' } }), 'KTXswizzle'],
    [solid({ flags: 1 }), 'premultiplied'],
    [solid({ channel: UASTC_CHANNELS.RRRG }), 'RRRG'],
    [solid({ faces: 6 }), 'cube map'],
    [solid().subarray(0, -1), 'cut short'],
    [plainKtx2(ROWS), 'must be ETC1S or UASTC'],
  ]) {
    assert.match(findings(file, 1), new RegExp(`^ktx2-invalid /images/0 .*${rule}`));
  }
});

test('check warns of a colour space that does not suit the use', () => {
  const linear = solid({ transfer: 1, primaries: 0 });
  assert.equal(findings(linear, 0, 'occlusionTexture'), '');
  assert.match(findings(linear, 0), /^ktx2-color-space \/images\/0 .*must be sRGB/);
  assert.match(findings(solid(), 0, 'occlusionTexture'), /must be linear/);
  assert.match(findings(solid({ transfer: 1 }), 0, 'occlusionTexture'), /must be unspecified/);
});
