// --out-up and --out-unit, and which losses --strict allows. assimp reads the results.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { readWithAssimp } from './support/assimp.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { atCorners, posedScene } from './support/plain.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addTexture, cube, mesh, repeat } from './support/samples.mjs';

const CORNERS = [[1, 2, 3], [4, 2, 3], [1, 6, 0]];

function triangle() {
  const gltf = mesh(CORNERS.flat());
  gltf.attribute('NORMAL', 'VEC3', repeat([0, 0.6, 0.8], 3));
  return new Folder({ 'in.glb': gltf });
}

for (const name of ['out.stl', 'out.obj', 'out.ply']) {
  test(`${name} is written in each unit, and with Z up`, () => {
    const folder = triangle();
    for (const [unit, metres] of Object.entries({ m: 1, cm: 0.01, mm: 0.001, in: 0.0254 })) {
      folder.run(['convert', 'in.glb', name, '--out-unit', unit]);
      assertClose(worldTriangles(readWithAssimp(folder, name)),
        CORNERS.flat().map((x) => x / metres), 1e-4);
    }
    const { stdout } = folder.run(['convert', 'in.glb', name, '--out-up', 'z', '--out-unit', 'mm']);
    assert.equal(stdout, '');
    const model = readWithAssimp(folder, name);
    assertClose(worldTriangles(model), CORNERS.map(([x, y, z]) => [1000 * x, -1000 * z, 1000 * y]));
    assertClose(atCorners(model, 'NORMAL'), repeat([0, -0.8, 0.6], 3));
  });
}

test('a large model in millimetres is still a binary STL', () => {
  const folder = new Folder({ 'in.glb': mesh([0, 0, 0, 100.1, 0, 0, 0, 100.1, 0]) });
  folder.run(['convert', 'in.glb', 'out.stl', '--out-unit', 'mm']);
  assert.equal(folder.read('out.stl').length, 84 + 50);
});

test('other formats refuse the options', () => {
  const folder = triangle();
  for (const words of ['out.glb --out-up z', 'out.gltf --out-unit m', 'out.gbo --out-unit mm']) {
    const { stderr } = folder.run(['convert', 'in.glb', ...words.split(' ')], { status: 2 });
    assert.match(stderr, /is for STL, OBJ and PLY/);
  }
  assert.deepEqual(folder.list(), ['in.glb']);
});

test('an STL from a format with units says what it is in, unless that was chosen', () => {
  const folder = triangle();
  const said = (words) => folder.run(['convert', ...words.split(' '), '--strict']).stdout;
  assert.match(said('in.glb out.stl'), /metres with Y up.*--out-unit mm --out-up z/);
  for (const words of [
    'in.glb b.stl --out-unit m', 'in.glb b.stl --out-up y', 'out.stl b.stl', 'in.glb b.obj',
  ]) {
    assert.equal(said(words), '', words);
  }
});

test('--strict allows what no file of the format could hold, and still names it', () => {
  const moving = posedScene();
  moving.clip({ node: 1, values: [0, 0, 0, 1, 1, 1] });
  const folder = new Folder({ 'moving.glb': moving, 'painted.glb': addTexture(cube()) });
  const warned = (...files) => folder.run(['convert', ...files, '--strict']).stderr;
  assert.match(warned('painted.glb', 'out.stl'), /STL has no place for materials/);
  assert.match(warned('moving.glb', 'out.obj'), /OBJ has no place for clips/);
  assert.ok(folder.list().includes('out.stl') && folder.list().includes('out.obj'));
});
