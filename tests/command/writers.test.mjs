// Writing OBJ, STL and PLY.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readWithAssimp } from './support/assimp.mjs';
import { worldTriangles } from './support/geometry.mjs';
import {
  SURVEYED, atCorners, posedScene, readBack, surveyedMesh, writeAs,
} from './support/plain.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE, addTexture, mesh, png, repeat, sheet } from './support/samples.mjs';

const UVS = [[0, 0.25], [1, 0.5], [0.5, 1]];

function textured() {
  const gltf = addTexture(mesh());
  gltf.attribute('TEXCOORD_0', 'VEC2', UVS.flat());
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 0.6, 0.8], 3));
  gltf.json.materials[0].pbrMetallicRoughness.metallicFactor = 0;
  return gltf;
}

/** A linear 0.2158605 is 128 of 255 in sRGB. */
function colored(alpha) {
  const gltf = mesh();
  gltf.attribute('COLOR_0', 'VEC4', repeat([1, 0.2158605, 0, alpha], 3));
  return gltf;
}

function withMode(mode) {
  const gltf = mesh();
  gltf.primitive.mode = mode;
  return gltf;
}

function linesOf(bytes, keyword) {
  return bytes.toString().split('\n').filter((line) => line.startsWith(`${keyword} `))
    .map((line) => line.slice(keyword.length + 1));
}

const numbersOf = (bytes, keyword) => linesOf(bytes, keyword)
  .map((line) => line.split(' ').map(Number));

for (const name of ['out.obj', 'out.stl', 'out.ply']) {
  test(`${name}: assimp reads the posed triangles`, () => {
    const gltf = posedScene();
    const { folder } = writeAs(name, gltf);
    assertClose(worldTriangles(readWithAssimp(folder, name)), worldTriangles(gltf), 2e-6);
  });

  test(`${name}: assimp reads survey coordinates as well as its floats can`, () => {
    const { folder } = writeAs(name, surveyedMesh());
    assertClose(worldTriangles(readWithAssimp(folder, name)), [SURVEYED], 0.5);
  });

  test(`${name}: many rows stay in order, whatever the threads`, () => {
    const { positions, indices } = sheet(100);
    const gltf = mesh(positions, indices);
    const { folder, bytes, stderr } = writeAs(name, gltf);
    assert.equal(stderr, '');
    assertClose(worldTriangles(readWithAssimp(folder, name)), worldTriangles(gltf));
    for (const threads of ['1', '5']) {
      folder.run(['convert', 'in.glb', name, '--threads', threads]);
      assert.ok(folder.read(name).equals(bytes));
    }
  });

  test(`${name}: each loss is named, and --strict writes nothing`, () => {
    const gltf = posedScene();
    gltf.clip({ node: 1, values: [0, 0, 0, 1, 1, 1] });
    gltf.attribute('TANGENT', 'VEC4', repeat([1, 0, 0, 1], 24));
    gltf.addRoot({ name: 'off', mesh: 1, scale: [0, 0, 0], extras: { id: 1 } });
    const { folder, stderr } = writeAs(name, gltf);
    for (const loss of ['clips', 'skins', 'morph targets', 'tangents', 'extras', 'is hidden']) {
      assert.ok(stderr.includes(loss), loss);
    }
    assert.equal(stderr.includes('separate objects (3 here)'), name !== 'out.obj');
    folder.run(['convert', 'in.glb', `strict-${name}`, '--strict'], { status: 1 });
    assert.deepEqual(folder.list(), ['in.glb', name]);
  });
}

for (const name of ['my café.obj', 'my café.ply']) {
  test(`${name}: assimp reads the normals and UVs, and the image is beside it`, () => {
    const { folder, stderr } = writeAs(name, textured());
    assert.equal(stderr, '');
    const model = readWithAssimp(folder, name);
    assertClose(atCorners(model, 'TEXCOORD_0'), UVS);
    assertClose(atCorners(model, 'NORMAL'), repeat([0, 0.6, 0.8], 3));
    assert.equal(model.json.images[0].uri, 'my café_0.png');
    assert.deepEqual(folder.read('my café_0.png'), png());
  });
}

for (const name of ['out.stl', 'out.ply']) {
  test(`${name}: survey coordinates keep their millimetres`, async () => {
    const { folder, stderr } = writeAs(name, surveyedMesh());
    assert.equal(stderr, '');
    assertClose(worldTriangles(await readBack(folder, name)), [SURVEYED], 1e-5);
  });
}

test('STL is binary, with a normal for each facet, where floats are enough', () => {
  const { bytes } = writeAs('out.stl', mesh());
  assert.equal(bytes.length, 84 + 50);
  assert.doesNotMatch(bytes.toString(), /^solid/);
  assertClose(Array.from({ length: 12 }, (_, i) => bytes.readFloatLE(84 + 4 * i)),
    [0, 0, 1, ...TRIANGLE], 0);
});

test('STL names what it lacks, and refuses a scene with no triangles', () => {
  assert.match(writeAs('out.stl', textured()).stderr, /(?=.*normals)(?=.*UVs)(?=.*materials)/s);
  assert.match(writeAs('out.stl', colored(1)).stderr, /vertex colours/);
  assert.match(writeAs('out.stl', withMode(0), { status: 1 }).stderr, /no triangles/);
});

test('PLY has sRGB colours and alpha, and loses nothing of its own', () => {
  const { folder, bytes } = writeAs('out.ply', colored(0.2));
  const body = bytes.subarray(bytes.indexOf('end_header\n') + 'end_header\n'.length);
  assert.deepEqual([...body.subarray(12, 16)], [255, 128, 0, 51]);
  folder.run(['convert', 'out.ply', 'again.ply', '--strict']);
  assert.deepEqual(folder.read('again.ply'), bytes);
});

test('assimp reads a PLY whose first number begins with the byte of an LF', async () => {
  const gltf = mesh([0.01, ...TRIANGLE.slice(1)]);
  assert.equal(gltf.binary[0], '\n'.charCodeAt(0));
  const { folder } = writeAs('out.ply', gltf);
  assertClose(worldTriangles(readWithAssimp(folder, 'out.ply')), worldTriangles(gltf), 0);
  assertClose(worldTriangles(await readBack(folder, 'out.ply')), worldTriangles(gltf), 0);
});

test('PLY has no texture unless all meshes show it', () => {
  const gltf = textured();
  gltf.json.meshes[0].primitives.push({ attributes: gltf.primitive.attributes });
  const { folder, stderr } = writeAs('out.ply', gltf);
  assert.match(stderr, /no place for materials/);
  assert.deepEqual(folder.list(), ['in.glb', 'out.ply']);
});

test('PLY holds points and lines', async () => {
  const cloud = await readBack(writeAs('out.ply', withMode(0)).folder, 'out.ply');
  assert.equal(cloud.json.meshes[0].primitives[0].mode, 0);
  assertClose(atCorners(cloud, 'POSITION'), TRIANGLE);
  const strip = await readBack(writeAs('out.ply', withMode(3)).folder, 'out.ply');
  assertClose(atCorners(strip, 'POSITION'), [[0, 0, 0], [1, 0, 0], [1, 0, 0], [0, 1, 0]]);
});

test('OBJ keeps the millimetres of survey coordinates', () => {
  assertClose(numbersOf(writeAs('out.obj', surveyedMesh()).bytes, 'v'), SURVEYED, 1e-5);
});

test('OBJ has an object for each placement, whose faces share their points', () => {
  const gltf = posedScene();
  gltf.json.nodes[0].name = 'a #1\\';
  const { folder, bytes } = writeAs('out.obj', gltf);
  assert.deepEqual(linesOf(bytes, 'o'), ['a__1_', 'object_1', 'object_2']);
  assert.equal(linesOf(bytes, 'v').length, 3 * 8);
  assert.deepEqual(folder.list(), ['in.glb', 'out.obj']);
});

test('OBJ holds points, lines and sRGB colours', () => {
  assert.deepEqual(linesOf(writeAs('out.obj', withMode(0)).bytes, 'p'), ['1', '2', '3']);
  assert.deepEqual(linesOf(writeAs('out.obj', withMode(2)).bytes, 'l'), ['1 2', '2 3', '3 1']);
  const { bytes, stderr } = writeAs('out.obj', colored(0.5));
  assertClose(numbersOf(bytes, 'v')[0], [0, 0, 0, 1, 128 / 255, 0]);
  assert.match(stderr, /alpha of vertex colours/);
});

test('OBJ has the UV set of the base colour, after its transform', () => {
  const gltf = textured();
  gltf.use('KHR_texture_transform');
  gltf.attribute('TEXCOORD_1', 'VEC2', repeat([1, 0], 3));
  const transform = { offset: [0.5, 3], rotation: Math.PI / 2, scale: [2, 1] };
  Object.assign(gltf.json.materials[0].pbrMetallicRoughness.baseColorTexture,
    { texCoord: 1, extensions: { KHR_texture_transform: transform } });
  const { bytes, stderr } = writeAs('out.obj', gltf);
  assertClose(numbersOf(bytes, 'vt'), repeat([0.5, 0], 3));
  assert.match(stderr, /further UV sets/);
});

test('the .mtl has factors and maps, under names that differ', () => {
  const gltf = textured();
  gltf.json.textures[0].sampler = gltf.add('samplers', { wrapS: 33071, wrapT: 33071 });
  gltf.json.materials[0].name = 'paint';
  const material = gltf.add('materials', {
    name: 'paint',
    alphaMode: 'BLEND',
    doubleSided: true,
    emissiveFactor: [0, 0.5, 0],
    pbrMetallicRoughness: { baseColorFactor: [0.1, 0.2, 0.3, 0.4], roughnessFactor: 0.5 },
    normalTexture: { index: 0, scale: 2 },
    occlusionTexture: { index: 0 },
  });
  const { attributes } = gltf.primitive;
  gltf.json.meshes[0].primitives.push({ attributes, material }, { attributes });
  const { folder, bytes, stderr } = writeAs('out.obj', gltf);
  const library = folder.read('out.mtl');
  assert.deepEqual(linesOf(bytes, 'usemtl'), ['paint', 'paint_1', 'default']);
  assert.deepEqual(linesOf(library, 'newmtl'), linesOf(bytes, 'usemtl'));
  assert.deepEqual(['Kd', 'd', 'Ke', 'Pr', 'Pm'].map((key) => linesOf(library, key)[1]),
    ['0.1 0.2 0.3', '0.4', '0 0.5 0', '0.5', '1']);
  assert.deepEqual(linesOf(library, 'map_Kd'), ['-clamp on out_0.png']);
  assert.deepEqual(linesOf(library, 'norm'), ['-clamp on -bm 2 out_0.png']);
  assert.match(stderr, /(?=.*occlusionTexture)(?=.*back faces)/s);
});
