// Simplifying meshes whose UV islands are smaller than the faces that are left.
import { test } from 'node:test';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { assertClose, transform } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

/** A grid of `size` by `size` islands for each function from the unit square to a place. */
function islands(size, ...surfaces) {
  const [positions, uvs, indices] = [[], [], []];
  for (let cell = 0; cell < surfaces.length * size * size; cell++) {
    const [x, y] = [cell % size, Math.floor(cell / size) % size];
    for (const [u, v] of [[0, 0], [1, 0], [1, 1], [0, 1]]) {
      positions.push(...surfaces[Math.floor(cell / size / size)]((x + u) / size, (y + v) / size));
      uvs.push((x + u / 2) / size, (y + v / 2) / size);
    }
    indices.push(...[0, 1, 2, 0, 2, 3].map((corner) => 4 * cell + corner));
  }
  const gltf = mesh(positions, indices);
  gltf.attribute('TEXCOORD_0', 'VEC2', uvs);
  return gltf;
}

/** The sum over the faces of their area as seen from +Z, times a function of their corners. */
async function integrate(gltf, goal, weigh) {
  return worldTriangles(await transform('mesh', gltf, '--simplify', goal))
    .reduce((sum, corners) => sum + (weigh(corners) * faceNormal(corners)[2]) / 2, 0);
}

test('a wavy square keeps its outline', async () => {
  const gltf = islands(30, (u, v) => [u, v, 0.1 * Math.sin(6 * u) * Math.cos(5 * v)]);
  for (const goal of ['10%', '4%']) {
    assertClose(await integrate(gltf, goal, () => 1), 1, 0.003);
  }
});

test('a cube keeps its edges, and so its volume', async () => {
  const sides = [0, 1, 2, 3, 4, 5].map((side) => (u, v) => {
    const point = side & 1 ? [1, u, v] : [0, v, u];
    return point.map((_, i) => point[(i + 3 - (side >> 1)) % 3]);
  });
  const height = ([a, b, c]) => (a[2] + b[2] + c[2]) / 3;
  assertClose(await integrate(islands(12, ...sides), '5%', height), 1, 0.003);
});
