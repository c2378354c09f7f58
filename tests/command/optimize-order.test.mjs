// The order of a large mesh's triangles: it loses none of them, and meshopt codes it tightly.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compress, elements, vertices } from './support/decode.mjs';
import { mesh, sheet } from './support/samples.mjs';

const SIZE = 72;
const COUNT = SIZE * SIZE;
const { positions, indices } = sheet(SIZE);

function triples(list) {
  return Array.from({ length: list.length / 3 }, (_, i) => list.slice(3 * i, 3 * i + 3));
}

/** The stride is a prime that does not divide the count, so each triangle comes once. */
const SCATTERED = triples(indices).map((_, i, all) => all[(i * 7919) % all.length]);

/** Each triangle from its lowest corner, which keeps its winding. */
function canonical(triangles) {
  return triangles.map((corners) => {
    const first = corners.indexOf(Math.min(...corners));
    return [0, 1, 2].map((k) => corners[(first + k) % 3]).join();
  }).sort();
}

const SHAPES = {
  holes: SCATTERED.filter((_, i) => i % 11 > 0),
  'flipped triangles': SCATTERED.map((corners, i) => (i % 7 ? corners : [...corners].reverse())),
  'edges of more than two triangles': [...SCATTERED, ...SCATTERED.slice(0, 2000)],
  'a vertex of very high valence': [...SCATTERED,
    ...SCATTERED.filter(([a, b]) => a > SIZE && b === a + 1).map(([a, b]) => [0, a, b])],
};

for (const [name, triangles] of Object.entries(SHAPES)) {
  test(`a large mesh with ${name} keeps each triangle and its winding`, async () => {
    const gltf = mesh(positions, triangles.flat());
    gltf.json.nodes[0].name = 'a';
    const { root } = await compress('optimize', gltf, 'meshopt');
    const numbers = vertices(root, 'a').map(({ world: [x, y] }) =>
      Math.round(x) + SIZE * Math.round(y));
    const corners = elements(root.listMeshes()[0].listPrimitives()[0].getIndices());
    assert.ok(numbers.every((number) => number < COUNT));
    assert.deepEqual(canonical(triples(corners.map(([i]) => numbers[i]))), canonical(triangles));
  });
}

// The codec takes one byte for a triangle that continues a strip, and two or more for any other.
test('a scattered sheet takes little more than a byte for each triangle', async () => {
  const { json } = await compress('optimize', mesh(positions, SCATTERED.flat()), 'meshopt');
  const stream = json.bufferViews.map((view) => view.extensions.EXT_meshopt_compression)
    .find(({ mode }) => mode === 'TRIANGLES');
  assert.ok(stream.byteLength < 1.15 * SCATTERED.length, `${stream.byteLength} bytes`);
});
