import assert from 'node:assert/strict';
import test from 'node:test';
import { paint, pixelsOf, readPicture, toJpeg, toPng, toWebp } from './support/pictures.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import { TRIANGLE, addTexture, mesh, png } from './support/samples.mjs';

const WEBP = 'EXT_texture_webp';
const TYPES = { 0x89: 'image/png', 0xff: 'image/jpeg', 0x52: 'image/webp', 0xab: 'image/ktx2' };

const slot = { index: 0 };
const COLOR = { pbrMetallicRoughness: { baseColorTexture: slot } };
const BLENDED = { ...COLOR, alphaMode: 'BLEND' };
const PACKED = { pbrMetallicRoughness: { metallicRoughnessTexture: slot }, occlusionTexture: slot };
const NORMALS = { normalTexture: slot };
const extension = (name, members) => ({ extensions: { [`KHR_materials_${name}`]: members } });

/** From 0 to 1, and the same on every run. */
function noise(x, y, channel = 0) {
  return Math.abs(Math.sin(12.9898 * x + 78.233 * y + 37.719 * channel) * 43758.5453) % 1;
}

const checker = (even, odd) => paint(16, 16, (x, y) => ((x + y) % 2 ? odd : even));
const grain = (side) => paint(side, side, (x, y) => [0, 1, 2].map((k) => 255 * noise(x, y, k)));
const photo = (width, height, alphaAt = () => 255) => paint(width, height, (x, y) => [
  200 * x / width + 9 * noise(x, y), 200 * y / height + 9 * noise(y, x), 90, alphaAt(x, y),
]);

function addImage(gltf, file) {
  const bufferView = gltf.view(file);
  return gltf.add('images', { name: 'wall', mimeType: TYPES[file[0]], bufferView });
}

function textured(file, material = COLOR) {
  const gltf = addTexture(mesh(TRIANGLE));
  Object.assign(gltf.json, { images: [], materials: [material] });
  gltf.use(...Object.keys(material.extensions ?? {}));
  addImage(gltf, file);
  if (TYPES[file[0]] === 'image/webp') {
    gltf.json.textures = [{ extensions: { [WEBP]: { source: 0 } } }];
    gltf.require(WEBP);
  }
  return gltf;
}

function withFallback(fallback, webp) {
  const gltf = textured(fallback);
  gltf.json.textures[0].extensions = { [WEBP]: { source: addImage(gltf, webp) } };
  gltf.use(WEBP);
  return gltf;
}

async function optimize(gltf, options) {
  const words = options.split(' ').filter(Boolean);
  const out = await transform('optimize', gltf, '--compress', 'none', ...words);
  const file = imageBytes(out, 0);
  assert.equal(out.json.images[0].mimeType, TYPES[file[0]]);
  assert.equal(out.json.images[0].name, 'wall');
  return { ...out, bytes: file, type: TYPES[file[0]], picture: () => readPicture(file) };
}

function rootMeanSquare(a, b, difference) {
  const others = pixelsOf(b);
  const squares = pixelsOf(a).map((pixel, i) => difference(pixel, others[i]) ** 2);
  return Math.sqrt(squares.reduce((sum, square) => sum + square) / squares.length);
}

function degreesBetween(...pixels) {
  const [u, v] = pixels.map((pixel) => pixel.slice(0, 3).map((level) => level - 127.5));
  const cosine = u.reduce((sum, x, k) => sum + x * v[k], 0) / Math.hypot(...u) / Math.hypot(...v);
  return Math.acos(Math.min(cosine, 1)) * 180 / Math.PI;
}

test('images stay byte for byte unless they must change', async () => {
  const file = toPng(photo(32, 32));
  for (const options of ['', '--max-texture 32']) {
    assert.deepEqual((await optimize(textured(file), options)).bytes, file);
  }
});

// Red and transparent black. Half the light is 188 in sRGB, and half the number is 128.
for (const [name, material, red] of [
  ['blended colour', BLENDED, 255],
  ['masked colour', { ...COLOR, alphaMode: 'MASK' }, 255],
  ['opaque colour', COLOR, 188],
  ['blended colour that also glows', { ...BLENDED, emissiveTexture: slot }, 188],
  ['sheen', extension('sheen', { sheenColorTexture: slot, sheenRoughnessTexture: slot }), 188],
  ['specular colour', extension('specular', { specularColorTexture: slot }), 188],
  ['packed data', PACKED, 128],
  ['transmission', extension('transmission', { transmissionTexture: slot }), 128],
  ['colour that is also data', { ...BLENDED, occlusionTexture: slot }, 128],
  ['an unknown slot', extension('future', { glitterTexture: slot }), 128],
]) {
  test(`a checker of ${name} halves to ${red}`, async () => {
    const file = toPng(checker([255, 0, 0, 255], [0, 0, 0, 0]));
    const out = await optimize(textured(file, material), '--max-texture 8');
    assert.deepEqual(out.picture(), paint(8, 8, () => [red, 0, 0, 128]));
  });
}

test('normals that lean apart halve to one that is upright', async () => {
  const file = toPng(checker([37, 127, 218], [218, 128, 218]));
  const out = await optimize(textured(file, NORMALS), '--max-texture 8');
  assert.deepEqual(out.picture(), paint(8, 8, () => [128, 128, 255]));
});

test('edges follow the sampler', async () => {
  const half = (at) => (at < 32 ? 0 : 200);
  const quarters = paint(64, 64, (x, y) => [half(x), half(y), 255 * noise(x, y)]);
  const gltf = textured(toPng(quarters), PACKED);
  gltf.json.textures[0].sampler = gltf.add('samplers', { wrapS: 33071 });
  const [red, green] = (await optimize(gltf, '--max-texture 32')).picture().data;
  assert.deepEqual([red, green], [0, Math.round(200 * 0.109)]);
});

test('a resized image keeps its format and its aspect', async () => {
  for (const [width, height, expected] of [[90, 60, [32, 21]], [1, 400, [1, 32]]]) {
    const source = photo(width, height);
    for (const file of [toPng(source), toJpeg(source, 95), toWebp(toPng(source), ['-q', '99'])]) {
      const out = await optimize(textured(file), '--max-texture 32');
      assert.equal(out.type, TYPES[file[0]]);
      assert.deepEqual([out.picture().width, out.picture().height], expected);
    }
  }
});

test('PNGs of every kind are read, and written without loss', async () => {
  const PLTE = [255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9];
  for (const [kind, bytes, colors] of [
    [{ bits: 16, type: 2 }, [10, 10, 20, 20, 250, 250], [[10, 20, 250]]],
    [{ bits: 1, type: 0 }, [0x55], [[0, 0, 0], [255, 255, 255]]],
    [{ bits: 8, type: 4 }, [70, 30], [[70, 70, 70, 30]]],
    [{ bits: 2, type: 3, chunks: { PLTE, tRNS: [255, 7] } }, [0x1b],
      [[255, 0, 0], [0, 255, 0, 7], [0, 0, 255], [9, 9, 9]]],
  ]) {
    const channels = { 0: 1, 2: 3, 3: 1, 4: 2 }[kind.type];
    const data = Buffer.alloc(64 * 64 * channels * kind.bits / 8, Buffer.from(bytes));
    const file = toPng({ width: 64, height: 64, data }, kind);
    for (const format of ['png', 'webp']) {
      const out = await optimize(textured(file, BLENDED), `--textures ${format}`);
      assert.ok(out.bytes.length < file.length);
      assert.deepEqual(out.picture(), paint(64, 64, (x) => colors[x % colors.length]));
    }
  }
});

test('few colours make a PNG with a palette', async () => {
  for (const count of [2, 3, 16, 200]) {
    const source = paint(67, 67, (x, y) => {
      const index = Math.floor(count * noise(x, y));
      return [index, 255 - index, 7 * index % 256, index === 1 ? 0 : 255];
    });
    const out = await optimize(textured(toPng(source)), '--textures png');
    assert.equal(out.bytes[25], 3, 'the colour type');
    assert.deepEqual(out.picture(), source);
  }
});

test('WebP is required, and keeps alpha and the colour under it', async () => {
  const source = photo(300, 300, (x) => Math.max(x - 100, 0));
  const out = await optimize(textured(toPng(source), BLENDED), '--textures webp');
  assert.deepEqual(out.json.textures, [{ extensions: { [WEBP]: { source: 0 } } }]);
  assert.deepEqual(out.json.extensionsRequired, [WEBP]);
  assert.equal(rootMeanSquare(source, out.picture(), (a, b) => a[3] - b[3]), 0);
  assert.ok(rootMeanSquare(source, out.picture(), (a, b) => a[0] - b[0]) < 5);
});

for (const format of ['webp', 'jpeg']) {
  test(`normals and packed data stay within their tolerances in ${format}`, async () => {
    const bumps = paint(96, 96, (x, y) => {
      const lean = [noise(x, y) - 0.5, noise(x, y, 1) - 0.5, 1];
      return lean.map((part) => 127.5 + 127.5 * part / Math.hypot(...lean));
    });
    const normals = await optimize(textured(toPng(bumps), NORMALS), `--textures ${format}`);
    assert.ok(rootMeanSquare(bumps, normals.picture(), degreesBetween) <= 2.5);
    const packed = await optimize(textured(toPng(grain(96)), PACKED), `--textures ${format}`);
    for (const k of [0, 1, 2]) {
      assert.ok(rootMeanSquare(grain(96), packed.picture(), (a, b) => a[k] - b[k]) <= 5);
    }
    assert.deepEqual([normals.type, packed.type], [`image/${format}`, `image/${format}`]);
  });
}

test('pixel art, and an image of unknown use, lose nothing as WebP', async () => {
  const art = textured(toPng(grain(64)));
  art.json.textures[0].sampler = art.add('samplers', { magFilter: 9728 });
  const unknown = textured(toPng(grain(64)), extension('future', { glitterTexture: slot }));
  for (const gltf of [art, unknown]) {
    const out = await optimize(gltf, '--textures webp');
    assert.deepEqual([out.type, out.picture()], ['image/webp', grain(64)]);
  }
});

test('only alpha that is read stands in the way of JPEG', async () => {
  const [opaque, veiled] = [photo(64, 64), photo(64, 64, (x) => x)];
  for (const [source, material] of [[opaque, BLENDED], [veiled, COLOR]]) {
    const out = await optimize(textured(toPng(source), material), '--textures jpeg');
    assert.equal(out.type, 'image/jpeg');
    assert.doesNotMatch(out.stderr, /alpha/);
    assertClose([...out.picture().data], [...opaque.data], 16);
  }
  for (const material of [BLENDED, extension('specular', { specularTexture: slot })]) {
    const out = await optimize(textured(toPng(veiled), material), '--textures jpeg');
    assert.deepEqual([out.type, out.picture()], ['image/png', veiled]);
    assert.match(out.stderr, /image 0 "wall" has alpha, which JPEG cannot hold/);
  }
});

test('the extension goes with the last WebP image', async () => {
  const out = await optimize(textured(toWebp(toPng(photo(128, 128)))), '--textures jpeg');
  assert.deepEqual([out.type, out.json.textures], ['image/jpeg', [{ source: 0 }]]);
  assert.doesNotMatch(out.text, /webp/);
});

test('a texture with a fallback ends with one image, unless the better is damaged', async () => {
  const file = toPng(photo(64, 64));
  for (const format of ['webp', 'png']) {
    const out = await optimize(withFallback(file, toWebp(file)), `--textures ${format}`);
    assert.deepEqual([out.type, out.json.images.length], [`image/${format}`, 1]);
    assert.deepEqual(out.json.extensionsRequired, format === 'webp' ? [WEBP] : undefined);
  }
  const out = await optimize(withFallback(file, toWebp(file).fill(255, 26)), '--textures webp');
  assert.deepEqual([out.bytes, out.json.extensionsRequired], [file, undefined]);
});

test('a result that is larger than its source is not kept', async () => {
  const jpeg = toJpeg(grain(128), 20);
  assert.deepEqual((await optimize(textured(jpeg), '--textures png')).bytes, jpeg);
  const resized = await optimize(textured(jpeg), '--textures png --max-texture 64');
  assert.deepEqual([resized.type, resized.picture().width], ['image/jpeg', 64]);

  const webp = toWebp(toPng(photo(64, 64)), ['-q', '20']);
  const out = await optimize(textured(webp), '--textures png');
  assert.deepEqual([out.bytes, out.json.extensionsRequired], [webp, [WEBP]]);
  assert.match(out.stderr, /image 0 "wall" stays WebP/);
});

test('an image that resizing would enlarge gets a palette, or else stays', async () => {
  const ramp = Array.from({ length: 256 }, (_, i) => [i, 255 - i, i >> 1]);
  const data = Buffer.from(grain(128).data.filter((_, i) => i % 4 === 0));
  const size = { width: 128, height: 128 };
  const indexed = toPng({ ...size, data }, { type: 3, chunks: { PLTE: ramp.flat() } });
  const reduced = await optimize(textured(indexed), '--max-texture 120');
  assert.ok(reduced.bytes.length < indexed.length);
  assert.equal(reduced.picture().width, 120);
  assert.match(reduced.stderr, /image 0 "wall" has fewer colours/);

  const bits = toPng({ ...size, data: data.subarray(0, 2048) }, { bits: 1, type: 0 });
  const kept = await optimize(textured(bits), '--max-texture 120');
  assert.deepEqual(kept.bytes, bits);
  assert.match(kept.stderr, /image 0 "wall" stays at 128 by 128 pixels/);
});

test('damaged KTX2 passes through', async () => {
  const ktx2 = Buffer.alloc(80);
  ktx2.write('\xabKTX 20\xbb\r\n\x1a\n', 'latin1');
  [20, 24].forEach((at) => ktx2.writeUInt32LE(4096, at));
  const gltf = textured(ktx2);
  gltf.json.textures = [{ extensions: { KHR_texture_basisu: { source: 0 } } }];
  gltf.require('KHR_texture_basisu');
  const folder = new Folder({ 'in.glb': gltf });
  const { stderr } = folder.run(['optimize', 'in.glb', 'out.glb', '--preset', 'web']);
  assert.ok(folder.read('out.glb').includes(ktx2));
  assert.match(stderr, /image 0 "wall" cannot be decoded, and stays as it is/);
});

test('an image that cannot be decoded is kept, with a warning', async () => {
  const source = photo(64, 64);
  for (const whole of [toPng(source), toJpeg(source, 95)]) {
    const file = whole.subarray(0, whole.length - 300);
    const out = await optimize(textured(file), '--textures webp');
    assert.deepEqual(out.bytes, file);
    assert.match(out.stderr, /image 0 "wall" cannot be decoded/);
  }
});

test('absurd dimensions are refused, if the image would be decoded', () => {
  for (const [width, message] of [[16385, /limit of 16384/], [16384, /WebP's limit of 16383/]]) {
    const folder = new Folder({ 'in.glb': textured(png(width, 1)) });
    const words = ['optimize', 'in.glb', 'out.glb'];
    const { stderr } = folder.run([...words, '--textures', 'webp'], { status: 1 });
    assert.match(stderr, new RegExp(`image 0 "wall" is ${width} by 1 pixels`));
    assert.match(stderr, message);
    assert.deepEqual(folder.list(), ['in.glb']);
    folder.run(words);
  }
});

test('an unknown extension does not keep the old bytes in the file', async () => {
  const file = toPng(photo(128, 128));
  const gltf = textured(file);
  gltf.use('ACME_notes');
  gltf.json.extensions = { ACME_notes: {} };
  const out = await optimize(gltf, '--textures webp');
  assert.ok(out.binary.length < file.length / 2);
});

test('the bytes do not depend on the number of threads', async () => {
  const gltf = textured(toPng(photo(300, 200)));
  const [one, many] = await Promise.all([1, 4].map(
    (threads) => optimize(gltf, `--textures webp --max-texture 170 --threads ${threads}`),
  ));
  assert.deepEqual(one.bytes, many.bytes);
});

test('a PNG of 16 bits is warned of when it becomes 8, and not when it stays', async () => {
  const data = Buffer.alloc(64 * 64 * 2, 'ab');
  const gltf = textured(toPng({ width: 64, height: 64, data }, { bits: 16, type: 0 }));
  assert.match((await optimize(gltf, '--textures webp')).stderr, /"wall" had 16 bits a channel/);
  assert.doesNotMatch((await optimize(gltf, '--max-texture 64')).stderr, /warning/);
});
