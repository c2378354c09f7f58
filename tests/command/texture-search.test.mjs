// Which files a model may reach, and finding an image that is not where the model says.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { runIn, tool } from './support/faults.mjs';
import { sampleImages } from './support/image-kinds.mjs';
import { tga } from './support/images.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder } from './support/run.mjs';
import { addTexture, mesh, png } from './support/samples.mjs';

const HOME = 'top/pack/chair/meshes';
const obj = (library = 'in.mtl', material = 'm') =>
  `mtllib ${library}\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl ${material}\nf 1/1 2/1 3/1\n`;

/** Each picture's width is its place in the list, from 1. Their paths start from the model. */
function arrange(written, pictures, others = {}) {
  const folder =
    new Folder({ [`${HOME}/in.obj`]: obj(), [`${HOME}/in.mtl`]: `newmtl m\nmap_Kd ${written}\n` });
  pictures.forEach((name, i) => folder.write(`${HOME}/${name}`, png(i + 1)));
  Object.entries(others).forEach(([name, file]) => folder.write(`${HOME}/${name}`, file));
  return folder;
}

/** `taken` is the width of the image in the output, or 0. */
async function convert(folder, options = [], name = 'in.obj') {
  const { stderr } = folder.run(['convert', `${HOME}/${name}`, 'out.glb', ...options]);
  const model = await folder.load('out.glb');
  return { ...model, stderr, taken: model.json.images ? imageBytes(model, 0).readUInt32BE(16) : 0 };
}

for (const path of ['any/depth/a.png', '../textures/a.png', '../TEX/wood/a.png', '../Texture/a.png',
  '../../Maps/a.png', '../../materials/textures/a.png', '../../sourceimages/a.png']) {
  test(`a model reaches ${path}, unless --root leaves it out`, async () => {
    const folder = arrange(path, [path]);
    assert.equal((await convert(folder)).taken, 1);
    const { taken, stderr } = await convert(folder, ['--root', HOME]);
    assert.equal(taken, path.startsWith('..') ? 0 : 1);
    assert.equal(/a\.png.*--root/.test(stderr), taken === 0);
  });
}

for (const path of ['../a.png', '../art/a.png', '../../../textures/a.png', '../textures2/a.png',
  '../../table/textures/a.png', '../meshes2/a.png', '../textures/../a.png', '../textures']) {
  test(`${path} is refused by name, and --root allows it`, async () => {
    const folder = arrange(path, [path]);
    if (path.includes('/../a')) {
      folder.write(`${HOME}/../textures/b.png`, '');
    }
    const { taken, stderr } = await convert(folder);
    assert.equal(taken, 0);
    assert.ok(stderr.includes(`"${path}"`) && stderr.includes('outside') &&
      stderr.includes('--root'));
    assert.equal((await convert(folder, ['--root', 'top'])).taken, 1);
  });
}

test('links are resolved first, whether the path is written or searched for', async () => {
  for (const [written, link, target] of [['a.png', 'a.png', '../private/a.png'],
    ['a.jpg', 'a.png', '../private/a.png'], ['../tex/a.png', '../tex', 'private'],
    ['a.png', 'maps', '../private']]) {
    const folder = arrange(written, ['../private/a.png']);
    fs.symlinkSync(target, folder.path(`${HOME}/${link}`));
    assert.equal((await convert(folder)).taken, 0);
    assert.equal((await convert(folder, ['--root', 'top'])).taken, 1);
  }
});

test('a texture folder gives images only', async () => {
  const folder =
    arrange('', [], { 'in.obj': obj('../materials/b.mtl'), '../materials/b.mtl': 'newmtl m\n' });
  assert.match((await convert(folder)).stderr, /"\.\.\/materials\/b\.mtl" was not read: .*--root/);
  assert.equal((await convert(folder, ['--root', 'top'])).stderr.includes('warning'), false);
});

test('a folder run reaches all of IN, and no further', async () => {
  const folder = arrange('../../art/a.png', ['../../art/a.png']);
  folder.run(['convert', 'top/pack', 'wide']);
  assert.equal((await folder.load('wide/chair/meshes/in.glb')).json.images.length, 1);
  folder.run(['convert', 'top/pack/chair', 'narrow']);
  assert.equal((await folder.load('narrow/meshes/in.glb')).json.images, undefined);
});

// The first picture is the one that must be taken.
for (const [name, written, pictures, warns = false] of [
  ['the tail of the path', 'E:\\My Work\\Art\\old wood\\a.png',
    ['art/Old Wood/a.png', 'old wood/a.png', 'a.png']],
  ['the tail within a texture folder', '/gone/oak/a.png',
    ['../maps/oak/a.png', '../maps/elm/a.png']],
  ['the .fbm folder', 'a.png', ['IN.fbm/a.png', 'textures/a.png']],
  ['the nearest texture folder', 'a.png', ['../materials/textures/A.PNG', '../../tex/a.png']],
  ["a folder of the model's name", 'a.png', ['../tex/in/a.png', '../tex/another/a.png']],
  ['the very name before another ending', 'a.tga', ['../../tex/a.tga', 'a.png']],
  ['another ending', 'art\\a.psd', ['art/A.png', 'art/a.jpg', 'a.png', 'art/a.b.png'], true],
  ['the first of two that fit as well', 'a.png', ['tex/elm/a.png', 'tex/oak/a.png'], true],
]) {
  test(`the search takes ${name}`, async () => {
    const { taken, stderr } = await convert(arrange(written, pictures));
    assert.equal(taken, 1);
    assert.equal(stderr.includes(`"${pictures[0]}"`) && stderr.includes('stands in'), warns);
  });
}

test('another ending stands in for a kind that cannot be read, but not for damage', async () => {
  const exr = await convert(arrange('a.exr', ['a.png'], { 'a.exr': 'v/1\x01\x02' }));
  assert.equal(exr.taken, 1);
  assert.match(exr.stderr, /"a\.png" stands in for the image "a\.exr".*EXR/);
  const cut =
    await convert(arrange('a.tga', ['a.png'], { 'a.tga': tga([[[1, 2, 3]]]).subarray(0, -1) }));
  assert.equal(cut.taken, 0);
  assert.match(cut.stderr, /"a\.tga" was left out: .*cut short/);
});

test('a file that the search finds and cannot read is the one that is named', async () => {
  const folder =
    arrange('a.png', [], { '../tex/a.png': 'version https://git-lfs.github.com/spec/v1\n' });
  assert.match((await convert(folder)).stderr, /"\.\.\/tex\/a\.png" was left out: .*Git LFS/);
});

test('--root is searched from the model outwards, past circles of links', async () => {
  const folder = arrange('a.tga', ['../old/art/A.png', '../../../art/a.png', '../.git/a.png']);
  fs.symlinkSync('..', folder.path(`${HOME}/../old/loop`));
  const missing = await convert(folder);
  assert.equal(missing.taken, 0);
  assert.match(missing.stderr, /"a\.tga" is missing: .*--root/);
  assert.equal((await convert(folder, ['--root', '.'])).taken, 1);
  assert.equal((await convert(folder, ['--root', 'top/art'], 'in.obj')).taken, 0);
});

test("glTF's images are searched for too, but a fallback is not taken twice", async () => {
  const folder = arrange('', ['../tex/a b.png']);
  folder.write(`${HOME}/in.gltf`, addTexture(mesh(), { uri: 'gone/a%20b.jpg' }));
  assert.equal((await convert(folder, [], 'in.gltf')).taken, 1);
  folder.write(`${HOME}/in.gltf`, addTexture(mesh(), { uri: 'a%20b.ktx2' }));
  assert.equal((await convert(folder, [], 'in.gltf')).taken, 0);
});

test("a material file is found by its path's tail, and its maps start from there", async () => {
  const folder = arrange('a.png', ['lib/a.png', 'a.png'],
    { 'in.obj': obj('C:\\work\\lib\\b.mtl'), 'lib/b.mtl': 'newmtl m\nmap_Kd a.png\n' });
  assert.equal((await convert(folder)).taken, 1);
});

test('a material may be defined in another case, and its very name wins', async () => {
  const library = 'newmtl WALL\nKd 1 0 0\nnewmtl wall\nKd 0 1 0\n';
  for (const [name, color] of [['Wall', [1, 0, 0, 1]], ['wall', [0, 1, 0, 1]]]) {
    const { json } =
      await convert(arrange('', [], { 'in.obj': obj('in.mtl', name), 'in.mtl': library }));
    assert.equal(json.materials[0].name, name);
    assert.deepEqual(json.materials[0].pbrMetallicRoughness.baseColorFactor, color);
  }
});

test('a folder run notices a texture that turns up wherever the search would find it', async () => {
  for (const path of ['A.PNG', 'old/a.png', '../Materials/textures/a.png', 'tex/new/a.png']) {
    const folder = arrange('C:\\old\\a.tga', ['tex/other.png']);
    folder.run(['convert', 'top', 'web']);
    folder.write(`${HOME}/${path}`, png());
    folder.run(['convert', 'top', 'web']);
    assert.equal((await folder.load('web/pack/chair/meshes/in.glb')).json.images?.length, 1, path);
  }
});

test('each allocation may fail in searching and decoding', () => {
  const { 'a.png': turned, 'rgb.tif': tiff } = sampleImages();
  const folder = arrange('', [], { 'art/A.png': turned, '../tex/b/c.tif': tiff, 'd.exr': 'v/1\x01',
    'in.mtl': 'newmtl M\nmap_Kd C:\\art\\a.tga\nmap_Ke c.tif\nnorm d.exr\n' });
  const { status, stdout, stderr } = runIn(folder, tool('exhaust'), [`${HOME}/in.obj`, 'load']);
  assert.equal(status, 0, stderr);
  assert.ok(Number(stdout) > 50, `there were only ${stdout} allocations`);
});
