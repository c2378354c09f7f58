// Steps on thousands of clips or pieces, whose time must grow in proportion to their number.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';
import { cube, mesh, seeded } from './support/samples.mjs';

const range = (count) => Array.from({ length: count }, (_, i) => i);

/** A node for each name, and a clip of that name which moves it. */
function clipForEachNode(names) {
  const gltf = cube();
  const { samplers } = gltf.clip({ values: [0, 0, 0, 1, 0, 0] });
  gltf.json.animations = names.map((name, i) => {
    const target = { node: gltf.addRoot({ name: `node ${i}` }), path: 'translation' };
    return { name, samplers, channels: [{ sampler: 0, target }] };
  });
  return gltf;
}

function addToItself(names) {
  const folder = new Folder({ 'in.glb': clipForEachNode(names) });
  folder.run(['convert', 'in.glb', 'out.gltf', '--add-clips', 'in.glb']);
  return folder.json('out.gltf').animations.slice(names.length);
}

test('thousands of added clips of one name are numbered in turn, and keep their nodes', () => {
  const added = addToItself(Array(5000).fill('Walk'));
  assert.deepEqual(added.map(({ name, channels }) => [name, channels.map((c) => c.target.node)]),
    range(5000).map((i) => [`Walk ${i + 2}`, [i + 1]]));
});

test('an added clip takes the lowest number that is free', () => {
  assert.deepEqual(addToItself(['A', 'A 3', 'A', 'A 2', 'A']).map(({ name }) => name),
    ['A 4', 'A 3 2', 'A 5', 'A 2 2', 'A 6']);
});

/** Copies of a piece, each of which `place` gives its own vertices. */
function pieces(count, indices, place) {
  const all = range(count).map(place);
  const size = all[0].length / 3;
  return mesh(all.flat(), range(count).flatMap((i) => indices.map((index) => size * i + index)));
}

function trianglesLeft(gltf, goal) {
  const folder = new Folder({ 'in.glb': gltf });
  folder.run(['mesh', 'in.glb', 'out.gltf', '--simplify', goal]);
  const { meshes, accessors } = folder.json('out.gltf');
  return accessors[meshes[0].primitives[0].indices].count / 3;
}

test('thousands of boxes that share a corner reach the count', () => {
  const random = seeded(1);
  const faces = [
    0, 2, 1, 1, 2, 3, 4, 5, 6, 5, 7, 6, 0, 1, 4, 1, 5, 4,
    2, 6, 3, 3, 6, 7, 0, 4, 2, 2, 4, 6, 1, 3, 5, 3, 7, 5,
  ];
  const boxes = pieces(5000, faces, () => {
    const [u, v, w] = range(3).map(() => range(3).map(() => random() - 0.5));
    return range(8).flatMap((c) => range(3).map((k) =>
      (c & 1) * u[k] + ((c >> 1) & 1) * v[k] + (c >> 2) * w[k]));
  });
  const left = trianglesLeft(boxes, '6000');
  assert.ok(left <= 6000 && left > 5996, `${left} triangles`);
});

test('thousands of pages that share an edge still simplify', () => {
  const book = pieces(5000, [0, 1, 2, 2, 1, 3], (i) => {
    const [x, y] = [Math.cos(i), Math.sin(i)];
    return [0, 0, 0, 0, 0, 1, x, y, 0, x, y, 1];
  });
  const left = trianglesLeft(book, '6000');
  assert.ok(left <= 6000 && left > 5996, `${left} triangles`);
});

for (const [kind, indices] of Object.entries({
  pages: [0, 1, 2, 2, 1, 3],
  'two-sided fins': [0, 1, 2, 2, 1, 0],
})) {
  test(`${kind} on one edge go down to a tenth`, () => {
    const book = pieces(5000, indices, (i) => {
      const [x, y] = [Math.cos(i), Math.sin(i)];
      return [0, 0, 0, 0, 0, 1, x, y, 0, x, y, 1];
    });
    const left = trianglesLeft(book, '1000');
    assert.ok(left === 1000 || left === 999, `${left} triangles`);
  });
}
