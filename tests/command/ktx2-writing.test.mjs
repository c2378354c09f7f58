// `--textures ktx2|etc1s|uastc`, judged by three.js's transcoder.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FORMATS, psnr, transcode } from './support/basis.mjs';
import { dataUri } from './support/builder.mjs';
import { card, photo, waves } from './support/ktx2-models.mjs';
import { paint, pixelsOf, readPicture, toPng } from './support/pictures.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { Server } from './support/server.mjs';

const BASISU = 'KHR_texture_basisu';
const CODECS = ['etc1s', 'uastc'];
const [NEAREST, LINEAR, TRILINEAR] = [9728, 9729, 9987];

const slot = { index: 0 };
const COLOR = { pbrMetallicRoughness: { baseColorTexture: slot } };
const BLENDED = { ...COLOR, alphaMode: 'BLEND' };
const PACKED = { pbrMetallicRoughness: { metallicRoughnessTexture: slot }, occlusionTexture: slot };

const veiled = photo(32, 32, (x) => 8 * x);
const palette = paint(6, 3, (x, y) => [50 * x, (97 * x + 60 * y) % 256, 120 * y]);

/** The output is out.glb, and may be the `source` of another call. */
async function write(source, options, command = 'convert') {
  const folder = new Folder({ 'in.glb': source.folder?.read('out.glb') ?? source });
  const { stdout, stderr } = folder.run([command, 'in.glb', 'out.glb', ...options.split(' ')]);
  const model = await folder.load('out.glb');
  const files = model.json.images.map((_, i) => imageBytes(model, i));
  return { json: model.json, stdout, stderr, folder, files, file: files[0] };
}

const sidesOf = ({ width, height }) => [width, height];
const firstLevel = (file) => transcode(file).levels[0];
const ktx2Of = (json, { index }) => json.textures[index].extensions[BASISU].source;

for (const [codec, decibels] of [['etc1s', 33], ['uastc', 40]]) {
  test(`${codec} is required, has mipmaps and alpha, and transcodes to every format`, async () => {
    const { json, file } = await write(card(veiled, BLENDED), `--textures ${codec}`);
    assert.deepEqual(json.extensionsRequired, [BASISU]);
    assert.deepEqual(json.textures, [{ extensions: { [BASISU]: { source: 0 } } }]);
    assert.equal(json.images[0].mimeType, 'image/ktx2');
    const { levels, ...facts } = transcode(file);
    assert.deepEqual(facts, { codec, alpha: true, srgb: true });
    assert.ok(psnr(veiled, levels[0], [0, 1, 2, 3]) > decibels);
    for (const format of Object.keys(FORMATS)) {
      const widths = transcode(file, format).levels.map(({ width }) => width);
      assert.deepEqual(widths, [32, 16, 8, 4, 2, 1]);
    }
  });

  test(`${codec} becomes the PNG that the transcoder gives, in glTF and in OBJ`, async () => {
    const made = await write(card(veiled, BLENDED), `--textures ${codec}`);
    const { json, file } = await write(made, '--textures png');
    assert.deepEqual(readPicture(file), firstLevel(made.file));
    assert.deepEqual([json.textures, json.extensionsUsed], [[{ source: 0 }], undefined]);

    const { stderr } = made.folder.run(['convert', 'out.glb', 'card.obj']);
    assert.doesNotMatch(stderr, /neither PNG/);
    assert.match(made.folder.read('card.mtl').toString(), /map_Kd card_0.png/);
    assert.deepEqual(readPicture(made.folder.read('card_0.png')), firstLevel(made.file));
  });

  test(`${codec} is smaller and worse at a lower quality`, async () => {
    const [low, high] = await Promise.all([10, 100].map(
      (quality) => write(card(photo(48, 48)), `--textures ${codec} --texture-quality ${quality}`),
    ));
    assert.ok(low.file.length < high.file.length);
    const score = ({ file }) => psnr(photo(48, 48), firstLevel(file));
    assert.ok(score(low) < score(high));
  });

  test(`${codec} has the same bytes at any number of threads`, async () => {
    const [one, many] = await Promise.all([1, 4].map(
      (threads) => write(card(photo(132, 132)), `--textures ${codec} --threads ${threads}`),
    ));
    assert.deepEqual(one.file, many.file);
  });
}

test('ktx2 chooses by use and by content', async () => {
  const swatches = paint(96, 96, (x) => (x < 48 ? [201, 7, 93] : [13, 150, 66]));
  const bordered = paint(96, 96, (x, y) => (x < 5 ? [40 * x, y, 255 - y] : [13, 150, 66]));
  for (const [picture, material, codec, srgb] of [
    [photo(32, 32), COLOR, 'etc1s', true],
    [photo(32, 32), { normalTexture: slot }, 'uastc', false],
    [photo(32, 32), PACKED, 'etc1s', false],
    [waves(32), PACKED, 'uastc', false],
    [waves(136), PACKED, 'uastc', false],
    [swatches, COLOR, 'uastc', true],
    [bordered, COLOR, 'uastc', true],
  ]) {
    const made = transcode((await write(card(picture, material), '--textures ktx2')).file);
    assert.deepEqual([made.codec, made.srgb], [codec, srgb]);
  }
});

test('channels that nothing reads cost nothing', async () => {
  assert.equal(transcode((await write(card(veiled), '--textures ktx2')).file).alpha, false);
  const noisy = paint(32, 32, (x, y) => [3 * x + 2 * y, 37 * x * y % 256, 91 * (x + y) % 256]);
  const { file } = await write(card(noisy, { occlusionTexture: slot }), '--textures ktx2');
  const made = transcode(file);
  assert.equal(made.codec, 'etc1s');
  assert.ok(psnr(noisy, made.levels[0], [0]) > 34);
});

test('an image that is both colour and data becomes one of each', async () => {
  for (const index of [0, 1]) {
    const gltf = card(photo(32, 32), { ...COLOR, normalTexture: { index } });
    gltf.json.textures.length = index + 1;
    gltf.json.textures.fill({ source: 0 });
    const { json, files } = await write(gltf, '--textures ktx2');
    const [{ pbrMetallicRoughness: { baseColorTexture }, normalTexture }] = json.materials;
    const srgb = [baseColorTexture, normalTexture]
      .map((each) => transcode(files[ktx2Of(json, each)]).srgb);
    assert.deepEqual([srgb, files.length, json.textures.length], [[true, false], 2, 2]);
  }
  const kept = await write(card(palette, { ...COLOR, normalTexture: slot }), '--textures ktx2');
  assert.deepEqual(kept.files, [toPng(palette)]);
});

test('an image of unknown use stays as it is', async () => {
  const material = { extensions: { KHR_materials_future: { glitterTexture: slot } } };
  const { file, stderr } = await write(card(veiled, material), '--textures ktx2');
  assert.deepEqual(file, toPng(veiled));
  assert.match(stderr, /image 0 "wall" is not made KTX2, since it is not known/);
});

test('palettes and pixel art keep their colours', async () => {
  const art = card(paint(32, 32, (x, y) => [37 * x % 256, 91 * y % 256, 53 * x * y % 256]));
  art.json.textures[0].sampler = art.add('samplers', { magFilter: NEAREST });
  for (const gltf of [card(palette), art]) {
    const { json, stderr } = await write(gltf, '--textures ktx2');
    assert.deepEqual([json.images[0].mimeType, json.extensionsUsed], ['image/png', undefined]);
    assert.match(stderr, /pixel art or a palette/);
  }
  const enlarged = paint(24, 12, (x, y) => pixelsOf(palette)[6 * (y >> 2) + (x >> 2)]);
  for (const [codec, shift] of [['uastc', 0], ['etc1s', 8]]) {
    const { file, stderr } = await write(card(palette), `--textures ${codec}`);
    assertClose([...firstLevel(file).data], [...enlarged.data], shift);
    assert.match(stderr, /four times its sides/);
  }
  assert.match((await write(art, '--textures etc1s --max-texture 32')).stderr, /colours changed/);
});

test('sides become multiples of four, within --max-texture', async () => {
  for (const [limit, sides] of [[99, [44, 32]], [43, [40, 32]], [22, [20, 16]]]) {
    const { file } = await write(card(photo(43, 31)), `--textures etc1s --max-texture ${limit}`);
    assert.deepEqual(sidesOf(firstLevel(file)), sides);
  }
});

test('KTX2 is encoded again only if it must change', async () => {
  for (const codec of CODECS) {
    const made = await write(card(photo(32, 32)), `--textures ${codec}`);
    for (const options of ['--textures ktx2', '--textures uastc', '--preset web']) {
      assert.deepEqual((await write(made, options)).file, made.file, options);
    }
    assert.equal(transcode((await write(made, '--textures etc1s')).file).codec, 'etc1s');
    const halved = transcode((await write(made, '--max-texture 16')).file);
    assert.deepEqual([halved.codec, halved.srgb, halved.levels[0].width], [codec, true, 16]);
    for (const format of ['webp', 'jpeg']) {
      const { json } = await write(made, `--preset web --textures ${format}`);
      assert.equal(json.images[0].mimeType, `image/${format}`);
      assert.ok(!json.extensionsUsed?.includes(BASISU));
    }
  }
});

test('a texture with a fallback ends with one image', async () => {
  const { file } = await write(card(veiled), '--textures etc1s');
  const gltf = card(veiled);
  const source = gltf.add('images', { uri: dataUri(file, 'image/ktx2') });
  gltf.json.textures[0].extensions = { [BASISU]: { source } };
  gltf.use(BASISU);
  const kept = await write(gltf, '--textures ktx2');
  assert.deepEqual([kept.files, kept.json.extensionsRequired], [[file], [BASISU]]);
  const [plain, ...others] = (await write(gltf, '--textures png')).files;
  assert.deepEqual([readPicture(plain), others], [veiled, []]);
  const finer = await write(gltf, '--textures uastc');
  assert.deepEqual(finer.files.map((each) => transcode(each).codec), ['uastc']);
});

test("a sampler gains mipmaps for a photograph, and not for a palette's sake", async () => {
  const gltf = card([photo(32, 32), palette], { ...COLOR, emissiveTexture: { index: 1 } });
  const sampler = gltf.add('samplers', { minFilter: LINEAR });
  gltf.json.textures.forEach((texture) => Object.assign(texture, { sampler }));
  const { json } = await write(gltf, '--textures ktx2');
  const filters = json.textures.map((each) => json.samplers[each.sampler].minFilter);
  assert.deepEqual(filters, [TRILINEAR, LINEAR]);
});

test('a .gltf is valid, with its KTX2 beside it or embedded', async () => {
  const folder = new Folder({ 'in.glb': card(veiled) });
  for (const options of [[], ['--embed']]) {
    folder.run(['convert', 'in.glb', 'out.gltf', '--textures', 'ktx2', ...options]);
    assert.equal(transcode(imageBytes(await folder.load('out.gltf'), 0)).codec, 'etc1s');
  }
});

test('the report and the summary give GPU memory', async () => {
  const texels = 1024 + 256 + 64 + 16 + 4 + 1;
  const blocks = 64 + 16 + 4 + 1 + 1 + 1;
  for (const [codec, bytes] of [['etc1s', 8], ['uastc', 16]]) {
    const options = `--textures ${codec} --center --report report.json`;
    const { folder, stdout } = await write(card(photo(32, 32)), options, 'optimize');
    const { before, after, decoders } = folder.json('report.json');
    assert.deepEqual([before.texture_memory, after.texture_memory], [4 * texels, bytes * blocks]);
    assert.ok(decoders.includes('ktx2'));
    assert.match(stdout, /GPU memory\n +textures +5\.\d+ kB/);
    const converted = await write(card(photo(32, 32)), options);
    const report = converted.folder.json('report.json');
    assert.deepEqual([report.texture_memory_before, report.texture_memory_after],
      [4 * texels, bytes * blocks]);
    assert.match(converted.stdout, /of GPU memory, and took 5\.\d+ kB/);
  }
});

test('render, diff, the viewer and packed maps read KTX2', async (context) => {
  const { folder, file } = await write(card(photo(32, 32)), '--textures uastc');
  const [source, encoded] = ['in', 'out'].map((name) => {
    folder.run(['render', `${name}.glb`, `${name}.png`, '--size', '32', '--strict']);
    return readPicture(folder.read(`${name}.png`));
  });
  assert.ok(psnr(source, encoded) > 38);

  folder.write('other.glb', card(waves(32)));
  folder.run(['diff', 'in.glb', 'out.glb']);
  folder.run(['diff', 'other.glb', 'out.glb'], { status: 1 });

  folder.write('map.ktx2', file);
  folder.run(['convert', 'in.glb', 'rough.glb', '--material', '*:roughness-map=map.ktx2']);
  assert.equal(readPicture(imageBytes(await folder.load('rough.glb'), 1)).width, 32);

  const server = await Server.start(context, folder, ['out.glb', '--no-open']);
  assert.equal((await server.get('scene')).materials[0].slots[0].image, 0);
  const { bytes } = await server.call('GET', 'image?index=0');
  assert.deepEqual(readPicture(bytes), firstLevel(file));
});
