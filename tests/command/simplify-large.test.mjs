// Simplifying meshes that are large enough for their early passes to run block by block.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { LINUX_ONLY, isSanitized, runWithFault } from './support/faults.mjs';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

const SIDE = 272; // quads: two squares have 295,936 triangles

/** A unit square from `left` on. Its UVs are its x and y, but jump by 2 along a seam halfway up. */
function addSquare(gltf, left, height) {
  const [positions, uvs, indices] = [[], [], []];
  for (let row = 0; row <= SIDE + 1; row++) {
    const upper = row > SIDE / 2;
    for (let column = 0; column <= SIDE; column++) {
      const [x, y] = [left + column / SIDE, (upper ? row - 1 : row) / SIDE];
      const [a, b] = [row, row + 1].map((each) => each * (SIDE + 1) + column);
      positions.push(x, y, height(x, y));
      uvs.push(x, upper ? y + 2 : y);
      if (column < SIDE && row <= SIDE && row !== SIDE / 2) {
        indices.push(a, a + 1, b + 1, a, b + 1, b);
      }
    }
  }
  const primitive = {
    attributes: {
      POSITION: gltf.accessor('VEC3', positions),
      TEXCOORD_0: gltf.accessor('VEC2', uvs),
    },
    indices: gltf.accessor('SCALAR', Uint32Array.from(indices)),
  };
  gltf.addRoot({ mesh: gltf.add('meshes', { primitives: [primitive] }) });
}

const wave = (x, y) => 0.05 * Math.sin(9 * x) * Math.cos(7 * y);

function squares() {
  const gltf = mesh();
  Object.assign(gltf.json, { meshes: [], nodes: [], scenes: [{ nodes: [] }] });
  addSquare(gltf, 0, wave);
  addSquare(gltf, 2, () => 0);
  return gltf;
}

const folder = new Folder({ 'in.glb': squares() });
const simplify = (name, ...options) =>
  folder.run(['mesh', 'in.glb', name, '--simplify', '9000', ...options]);
simplify('out.glb', '--threads', '3');

test('the count goes where the surface curves, with no crack or fold', async () => {
  const triangles = worldTriangles(await folder.load('out.glb'));
  const wavy = triangles.filter(([[x]]) => x < 1.5);
  const areas = triangles.map((corners) => faceNormal(corners)[2] / 2);
  assert.ok([8999, 9000].includes(triangles.length), `${triangles.length} triangles`);
  assert.ok(wavy.length > 8500, `${wavy.length} are on the wavy square`);
  assert.ok(areas.every((area) => area > 0));
  assertClose(areas.reduce((sum, area) => sum + area), 2, 1e-3);

  // A chord of length h on a curvature of k misses it by k h² / 8, which is about 2e-4 here.
  wavy.flat().forEach(([x, y, z]) => assertClose(z, wave(x, y), 5e-4));
});

test('the bytes do not depend on the number of threads', () => {
  simplify('alone.glb', '--threads', '1');
  assert.ok(folder.read('alone.glb').equals(folder.read('out.glb')));
});

const skip = isSanitized || LINUX_ONLY.skip;
test('running out of memory on the way is an error', { skip }, () => {
  const words = ['mesh', 'in.glb', 'short.glb', '--simplify', '9000', '--threads', '1'];
  let refusals = 0;
  for (let at = 100; at < 900; at += 47) {
    const { status, stderr, struck } = runWithFault(folder, words, { CALL: 'realloc', AT: at });
    assert.equal(status, struck ? 1 : 0, `at ${at}: ${stderr}`);
    refusals += /memory/.test(stderr);
  }
  assert.ok(refusals > 8, `${refusals} refusals`);
});
