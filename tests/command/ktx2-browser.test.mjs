// What we write as KTX2, on the browser's GPU formats and in a page with three.js's KTX2Loader.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { TRANSCODER, psnr } from './support/basis.mjs';
import { launch } from './support/browser.mjs';
import { dataUri } from './support/builder.mjs';
import { GPU_FORMATS, showOnGpu } from './support/gpu-formats.mjs';
import { card, photo, waves } from './support/ktx2-models.mjs';
import { readPicture } from './support/pictures.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, transform } from './support/run.mjs';

const SIDE = 96;
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const HELMET = here('../../../shared/corpus/gltf/bevy/FlightHelmet/FlightHelmet.gltf');

let browser;
let page;

before(async () => {
  const [script] = buildSync({
    entryPoints: [here('support/ktx2-page.mjs')],
    bundle: true,
    write: false,
    define: { 'import.meta.url': '"file:///"' },
  }).outputFiles;
  browser = await launch();
  page = await browser.newPage();
  await page.addScriptTag({ content: script.text });
  const files = Object.entries(TRANSCODER).map(([name, bytes]) => [name, dataUri(bytes)]);
  await page.evaluate((given) => globalThis.setTranscoder(given), Object.fromEntries(files));
});

after(() => browser.close());

async function draw(glb) {
  const job = { glb: glb.toString('base64'), side: SIDE };
  const uri = await page.evaluate((given) => globalThis.draw(given), job);
  return readPicture(Buffer.from(uri.split(',')[1], 'base64'));
}

/** three.js must draw the model with KTX2 as it draws it with its own images, at the same size. */
async function assertSameLooks(folder, source) {
  const options = ['--compress', 'none', '--max-texture', '64'];
  folder.run(['convert', source, 'plain.glb', ...options]);
  folder.run(['optimize', source, 'ktx2.glb', ...options, '--textures', 'ktx2']);
  assert.ok((await folder.load('ktx2.glb')).json.extensionsRequired.includes('KHR_texture_basisu'));
  const plain = await draw(folder.read('plain.glb'));
  const shown = await draw(folder.read('ktx2.glb'));
  assert.ok(plain.data.filter((level, i) => i % 4 === 3 && level > 0).length > SIDE * SIDE / 10);
  assert.ok(psnr(plain, shown) > 34, `${psnr(plain, shown)} dB`);
}

test('each GPU format shows the source', async () => {
  const source = photo(64, 64);
  for (const codec of ['etc1s', 'uastc']) {
    const file = imageBytes(await transform('convert', card(source), '--textures', codec), 0);
    for (const format of Object.keys(GPU_FORMATS)) {
      const decibels = psnr(source, await showOnGpu(page, file, format));
      assert.ok(decibels > 33, `${codec} as ${format}: ${decibels} dB`);
    }
  }
});

test('KTX2Loader shows colour, normals and data', async () => {
  const gltf = card([photo(64, 64), waves(64), photo(48, 48)], {
    pbrMetallicRoughness: {
      metallicFactor: 0.2, baseColorTexture: { index: 0 }, metallicRoughnessTexture: { index: 2 },
    },
    normalTexture: { index: 1 },
  });
  await assertSameLooks(new Folder({ 'in.glb': gltf }), 'in.glb');
});

test('KTX2Loader shows FlightHelmet', { skip: !fs.existsSync(HELMET) }, async () => {
  await assertSameLooks(new Folder(), HELMET);
});
