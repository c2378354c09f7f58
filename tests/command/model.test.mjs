import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyMatrix } from './support/geometry.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { TRIANGLE, addMorph, addSkin, cube, mesh, translation } from './support/samples.mjs';

function write(gltf, name, options = []) {
  const folder = new Folder({ 'in.glb': gltf });
  folder.run(['model', 'in.glb', name, ...options]);
  return folder.read(name).toString();
}

function model(gltf, ...options) {
  return JSON.parse(write(gltf, 'out.json', options));
}

function triples(values) {
  return Array.from({ length: values.length / 3 }, (_, i) => values.slice(3 * i, 3 * i + 3));
}

function sorted(points) {
  return [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
}

function objRecords(text, kind) {
  return text.split('\n').map((line) => line.split(' '))
    .filter(([first]) => first === kind).map((words) => words.slice(1).map(parseFloat));
}

const FAR = 6378000.123456789;

function farCube() {
  const gltf = addMorph(addSkin(cube(), { translation: [FAR, 0, 0] }), 'lift', [0, 1, 0]);
  gltf.json.meshes[0].weights = [0.1];
  return gltf;
}

const FAR_CORNERS = sorted([0, 1, 2, 3, 4, 5, 6, 7]
  .map((i) => [FAR + (i & 1), -((i >> 1) & 1), 0.1 + (i >> 2)]));

test('a morphed, skinned cube 6,378 km out is right to 4e-9 m', () => {
  const { up, definitions: [definition], placements: [{ matrix }] } = model(farCube());
  const points = triples(definition.points).map((point) => applyMatrix(matrix, point));
  assert.equal(up, 'z');
  assertClose(sorted(points), FAR_CORNERS, 4e-9);
  assert.equal(definition.triangles.length, 3 * 12);
  assert.equal(definition.sharp_edges.length, 2 * 12);
});

test('so is its OBJ', () => {
  const text = write(farCube(), 'out.obj');
  assertClose(sorted(objRecords(text, 'v')), FAR_CORNERS, 4e-9);
  assert.equal(objRecords(text, 'f').length, 12);
});

test('nodes and instances share a definition, and are placed Z up', () => {
  const gltf = mesh();
  gltf.use('EXT_mesh_gpu_instancing');
  gltf.json.nodes[0].translation = [0.1, 0.2, 0.3];
  const attributes = { TRANSLATION: gltf.accessor('VEC3', [1, 2, 3, 4, 5, 6]) };
  gltf.addRoot({ mesh: 0, extensions: { EXT_mesh_gpu_instancing: { attributes } } });
  const { definitions, placements } = model(gltf);
  assertClose(definitions.map(({ points }) => points), [0, 0, 0, 1, 0, 0, 0, 0, 1], 0);
  assertClose(placements.map(({ matrix }) => matrix),
    [translation(0.1, -0.3, 0.2), translation(1, -3, 2), translation(4, -6, 5)], 0);
});

test('triangles with no area are dropped and counted', () => {
  const [definition] = model(mesh([...TRIANGLE, 2, 0, 0], [0, 1, 2, 0, 0, 1, 0, 1, 3])).definitions;
  assert.deepEqual([definition.triangles.length, definition.dropped_triangles], [3, 2]);
});

test('only equal points are joined, unless --weld gives a distance', () => {
  const gltf = mesh([...TRIANGLE, 1, -0, 0, 1, 1, 0, 0, 1.0001, 0]);
  assert.equal(model(gltf).definitions[0].points.length, 3 * 5);
  assert.equal(model(gltf, '--weld', '0.001').definitions[0].points.length, 3 * 4);
});

test('with no normals, the angle between faces decides what is sharp', () => {
  const gltf = cube();
  delete gltf.primitive.attributes.NORMAL;
  assert.equal(model(gltf).definitions[0].sharp_edges.length, 2 * 12);
  assert.equal(model(gltf, '--face-dot', '-0.5').definitions[0].sharp_edges.length, 0);
});

test('strips and fans become triangles', () => {
  for (const mode of [5, 6]) {
    const gltf = mesh([...TRIANGLE, -1, 3, 0]);
    gltf.primitive.mode = mode;
    assert.equal(model(gltf).definitions[0].triangles.length, 3 * 2);
  }
});

test('the lowest normalized integer is -1', () => {
  const gltf = mesh();
  gltf.attribute('POSITION', 'VEC3', Int8Array.of(-128, 0, 0, 127, 0, 0, 0, 1, 0),
    { normalized: true });
  assertClose(model(gltf).definitions[0].points, [-1, 0, 0, 1, 0, 0, 0, 0, 1 / 127], 0);
});

test('lamps and views are Z up', () => {
  const gltf = mesh();
  gltf.use('KHR_lights_punctual');
  gltf.json.extensions = { KHR_lights_punctual: { lights: [{ type: 'point', intensity: 2 }] } };
  const perspective = { yfov: Math.PI / 3, znear: 1 };
  const camera = gltf.add('cameras', { type: 'perspective', perspective });
  const extensions = { KHR_lights_punctual: { light: 0 } };
  gltf.addRoot({ camera, translation: [1, 2, 3], extensions });
  const { lamps: [lamp], views: [view] } = model(gltf);
  assertClose([lamp.position, lamp.lumens], [1, -3, 2, 8 * Math.PI]);
  assertClose([view.eye, view.vertical_fov_degrees], [1, -3, 2, 60]);
});

test('--scene chooses the scene', () => {
  const gltf = mesh();
  gltf.add('scenes', { name: 'other', nodes: [gltf.add('nodes', { name: 'twin', mesh: 0 })] });
  assert.deepEqual(model(gltf, '--scene', 'other').placements.map(({ name }) => name), ['twin']);
});
