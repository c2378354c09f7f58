// Our picture must agree with the one that three.js draws by WebGL, for one camera and lights.
import assert from 'node:assert/strict';
import { before, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { PlaneGeometry, SphereGeometry } from 'three';
import { launch } from './support/browser.mjs';
import { Gltf, dataUri } from './support/builder.mjs';
import { paint, readPicture, toPng } from './support/pictures.mjs';
import { Folder } from './support/run.mjs';

const [WIDTH, HEIGHT] = [480, 320];
const VIEWS = { 'own camera': ['--camera', '0'], framed: [], iso: ['--view', 'iso'] };

const wave = (x, period) => Math.sin((2 * Math.PI * x) / period);

function addImage(gltf, colorAt) {
  const uri = dataUri(toPng(paint(64, 64, colorAt)), 'image/png');
  return { index: gltf.add('textures', { source: gltf.add('images', { uri }) }) };
}

/** three.js's own shapes have V running up, and glTF's runs down. */
function addMesh(gltf, geometry, material, { tangents = false, colors = false }) {
  geometry.computeTangents();
  const { position, normal, uv, tangent } = geometry.attributes;
  const attributes = {
    POSITION: gltf.accessor('VEC3', position.array),
    NORMAL: gltf.accessor('VEC3', normal.array),
    TEXCOORD_0: gltf.accessor('VEC2', uv.array.map((value, i) => (i % 2 ? 1 - value : value))),
    TANGENT: tangents ? gltf.accessor('VEC4', tangent.array) : undefined,
    COLOR_0: colors ? gltf.accessor('VEC3', normal.array.map((n) => (n + 1) / 2)) : undefined,
  };
  const indices = gltf.accessor('SCALAR', geometry.index.array);
  const primitive = { attributes, indices, material: gltf.add('materials', material) };
  return gltf.add('meshes', { primitives: [primitive] });
}

function finish(color, metallicFactor, roughnessFactor, maps = {}) {
  const baseColorFactor = [...color, 1];
  return { pbrMetallicRoughness: { baseColorFactor, metallicFactor, roughnessFactor, ...maps } };
}

/** Each is a material, what its mesh needs, and what its node has. */
function exhibits(gltf) {
  const stripes = addImage(gltf, (x, y) => [140 + 100 * wave(x, 32), 170 + 80 * wave(y, 32), 90]);
  const normalTexture = addImage(gltf, (x, y) => [
    128 + 60 * wave(x, 16), 128 + 60 * wave(y, 16), 225,
  ]);
  const holes = addImage(gltf, (x) => [60, 200, 220, 128 + 127 * wave(x, 32)]);
  // three.js reads an image as colours or as numbers, but never as both.
  const numbers = addImage(gltf, (x, y) => [170 + 80 * wave(y, 64), 170 + 80 * wave(x, 32), 90]);
  const transform = { KHR_texture_transform: { offset: [0.2, 0.1], rotation: 0.5, scale: [2, 2] } };
  const turned = { baseColorTexture: { ...stripes, extensions: transform } };
  const bumpy = { ...finish([0.7, 0.7, 0.7], 0, 0.6), normalTexture };
  const white = [1, 1, 1];
  return [
    [finish([0.8, 0.1, 0.1], 0, 0.4)],
    [finish([1, 0.75, 0.3], 1, 0.45)],
    [finish([0.9, 0.9, 0.9], 1, 0.9)],
    [finish(white, 0, 0.8, turned)],
    // Without tangents three.js weakens a map that is stretched, so this one lies flat.
    [bumpy, { shape: new PlaneGeometry(1.6, 1.6).rotateZ(0.3) }],
    [bumpy, { tangents: true }],
    [{ ...finish(white, 0, 1), extensions: { KHR_materials_unlit: {} } }, { colors: true }],
    [finish([0.2, 0.3, 0.8], 0, 1), {}, { scale: [-1, 0.6, 1] }],
    [{ ...finish(white, 0, 1, { baseColorTexture: holes }), alphaMode: 'MASK', doubleSided: true }],
    [{
      ...finish([0.4, 0.4, 0.4], 1, 1, { metallicRoughnessTexture: numbers }),
      occlusionTexture: numbers,
      emissiveTexture: stripes,
      emissiveFactor: [0, 0.2, 0.5],
    }],
  ];
}

/** Balls over a floor, which reaches behind the file's camera. */
function gallery() {
  const gltf = new Gltf();
  gltf.json.scenes = [{ nodes: [] }];
  gltf.use('KHR_materials_unlit', 'KHR_texture_transform');
  exhibits(gltf).forEach(([material, needs = {}, node], i) => {
    const mesh = addMesh(gltf, needs.shape ?? new SphereGeometry(0.9, 48, 24), material, needs);
    gltf.addRoot({ mesh, translation: [2 * (i % 5) - 4, 1 + 2 * Math.floor(i / 5), 0], ...node });
  });
  const floor = new PlaneGeometry(4, 11).rotateX(-Math.PI / 2).translate(0, 0, 4);
  gltf.addRoot({ mesh: addMesh(gltf, floor, finish([0.3, 0.5, 0.3], 0, 1), {}) });
  const perspective = { yfov: 0.85, aspectRatio: WIDTH / HEIGHT, znear: 0.1, zfar: 50 };
  const camera = gltf.add('cameras', { type: 'perspective', perspective });
  gltf.addRoot({ camera, translation: [1, 1.2, 8], rotation: [0.04, 0.06, 0.02, 0.9972] });
  return gltf;
}

async function drawInThree(glb, views) {
  const entry = fileURLToPath(new URL('support/three-page.mjs', import.meta.url));
  const [script] = buildSync({ entryPoints: [entry], bundle: true, write: false }).outputFiles;
  const browser = await launch();
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: script.text });
    const job = { glb: glb.toString('base64'), width: WIDTH, height: HEIGHT, views };
    const uris = await page.evaluate((given) => globalThis.drawInThree(given), job);
    return uris.map((uri) => readPicture(Buffer.from(uri.split(',')[1], 'base64')));
  } finally {
    await browser.close();
  }
}

/** The shared part of the two silhouettes over the whole of them. */
function overlap(ours, theirs) {
  let [both, either] = [0, 0];
  for (let i = 3; i < ours.data.length; i += 4) {
    both += Math.min(ours.data[i], theirs.data[i]);
    either += Math.max(ours.data[i], theirs.data[i]);
  }
  return both / either;
}

/** For each pixel that is opaque in both, its channels' largest difference. */
function differences(ours, theirs, { left = 0, top = 0, width = WIDTH, height = HEIGHT } = {}) {
  const found = [];
  for (let y = top; y < top + height; y++) {
    for (let x = left; x < left + width; x++) {
      const at = 4 * (y * WIDTH + x);
      const apart = (k) => Math.abs(ours.data[at + k] - theirs.data[at + k]);
      if (ours.data[at + 3] === 255 && theirs.data[at + 3] === 255) {
        found.push(Math.max(apart(0), apart(1), apart(2)));
      }
    }
  }
  return found;
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Squares are smaller than a ball, so that one wrong material cannot hide in the mean. */
function worstSquare(ours, theirs) {
  const side = 20;
  let worst = 0;
  for (let top = 0; top < HEIGHT; top += side) {
    for (let left = 0; left < WIDTH; left += side) {
      const found = differences(ours, theirs, { left, top, width: side, height: side });
      worst = Math.max(worst, found.length > (side * side) / 2 ? mean(found) : 0);
    }
  }
  return worst;
}

describe('beside three.js', () => {
  const pairs = {};

  before(async () => {
    const folder = new Folder({ 'in.glb': gallery() });
    const drawn = Object.values(VIEWS).map((words) => {
      const size = ['--size', `${WIDTH}x${HEIGHT}`];
      folder.run(['render', 'in.glb', 'out.png', ...size, '--report', 'r.json', ...words]);
      const view = words.includes('--camera') ? null : folder.json('r.json').camera;
      return { picture: readPicture(folder.read('out.png')), view };
    });
    const theirs = await drawInThree(folder.read('in.glb'), drawn.map(({ view }) => view));
    Object.keys(VIEWS).forEach((name, i) => {
      pairs[name] = [drawn[i].picture, theirs[i]];
    });
  });

  for (const name of Object.keys(VIEWS)) {
    test(`the silhouette and the colours agree: ${name}`, (t) => {
      const figures = {
        overlap: overlap(...pairs[name]),
        mean: mean(differences(...pairs[name])),
        worst: worstSquare(...pairs[name]),
      };
      t.diagnostic(JSON.stringify(figures));
      assert.ok(figures.overlap > 0.99, 'the silhouettes overlap');
      assert.ok(figures.mean < 2.5, 'the mean difference, in levels of 255');
      assert.ok(figures.worst < 12, 'the same in the worst square');
    });
  }
});
