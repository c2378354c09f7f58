// Reading and writing GBO, and the decoder for browsers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { URL, fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { bytesOf, dataUri } from './support/builder.mjs';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import {
  SURVEYED, atCorners, convertFiles, posedScene, readBack, refusal, surveyedMesh, writeAs,
} from './support/plain.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE, cube, mesh, repeat } from './support/samples.mjs';

const [minified] = buildSync({
  entryPoints: [fileURLToPath(new URL('../../web/gbo.ts', import.meta.url))],
  bundle: true,
  minify: true,
  format: 'esm',
  write: false,
}).outputFiles;
const { decodeGbo } = await import(dataUri(Buffer.from(minified.contents), 'text/javascript'));

const FULL = 65535;
const POINTS = [[-1, 2, 7], [4, 2, 7], [0, 3, 7]];
const UVS = [[0, 0], [1, 0.2], [0.4, 1]];

/** POINTS and UVS with normals along Z, unless something is replaced. */
function gbo({ ranges = [-1, 4, 2, 3, 7, 7], indices = [0, 1, 2], spare = 0 } = {}) {
  const positions = [0, 0, 0, FULL, 0, 0, FULL / 5, FULL, 0, ...Array(3 * spare).fill(0)];
  const uvs = [0, 0, FULL, FULL / 5, (2 * FULL) / 5, FULL, ...Array(2 * spare).fill(0)];
  const normals = repeat([32768, 32768, FULL], 3 + spare);
  return Buffer.concat([
    bytesOf(Uint16Array.of(3 + spare, indices.length)),
    bytesOf(Float32Array.from(ranges)),
    bytesOf(Uint16Array.from([...positions, ...uvs, ...normals, ...indices])),
    Buffer.alloc(2 * (indices.length % 2)),
  ]);
}

/** An attribute at each corner, as the browser's decoder reads it. */
function decoded(bytes, name) {
  const { indices, [name]: values } = decodeGbo(bytes);
  const width = name === 'uvs' ? 2 : 3;
  return [...indices].map((i) => [...values.subarray(width * i, width * (i + 1))]);
}

function withUvs(uvs) {
  const gltf = mesh(POINTS.flat());
  gltf.attribute('TEXCOORD_0', 'VEC2', uvs.flat());
  return gltf;
}

test('a file is read by the formulas, padded or not', async () => {
  for (const bytes of [gbo(), gbo().subarray(0, -2)]) {
    const model = await convertFiles({ 'in.gbo': bytes });
    assertClose(worldTriangles(model), [POINTS]);
    assertClose(atCorners(model, 'TEXCOORD_0'), UVS);
    assertClose(atCorners(model, 'NORMAL'), repeat([0, 0, 1], 3), 2e-5);
    assert.equal(model.stderr, '');
  }
});

test('a file is known by its content, even if that begins as JSON does', async () => {
  const bytes = gbo({ spare: '{'.charCodeAt(0) - 3 });
  assertClose(worldTriangles(await convertFiles({ 'in.bin': bytes })), [POINTS]);
});

test('damage is refused with its place and cause', () => {
  for (const [bytes, message] of [
    [gbo().subarray(0, 20), /byte 20: the file ends within its header/],
    [gbo().subarray(0, 60), /byte 60: 3 vertices and 3 indices need 84 bytes/],
    [gbo({ indices: [0, 1] }), /byte 2: 2 indices are not whole triangles/],
    [gbo({ indices: [0, 1, 3] }), /byte 80: index 3, and there are 3 vertices/],
    [gbo({ ranges: [0, 1, NaN, 1, 0, 1] }), /byte 12: the range of y/],
  ]) {
    assert.match(refusal('in.gbo', bytes), message);
  }
});

test('a flat mesh with no normals is written byte for byte', () => {
  const { bytes, stderr } = writeAs('out.gbo', withUvs(UVS));
  assert.deepEqual(bytes, gbo());
  assert.equal(stderr, '');
});

test('numbers are rounded to the nearest step', () => {
  const { bytes } = writeAs('out.gbo', mesh([0, 0, 0, FULL, FULL, 0, 10.4, 10.6, 0]));
  assertClose(decoded(bytes, 'positions')[2], [10, 11, 0]);
});

test('the posed scene is merged, with normals that face as the triangles do', () => {
  const gltf = posedScene();
  const { bytes } = writeAs('out.gbo', gltf);
  const triangles = worldTriangles(gltf);
  const normals = triangles.map(faceNormal)
    .map((normal) => repeat(normal.map((value) => value / Math.hypot(...normal)), 3));
  assertClose(decoded(bytes, 'positions'), triangles, 4 / FULL);
  assertClose(decoded(bytes, 'normals'), normals, 1.1 / FULL);
});

test('corners that are alike share a vertex', () => {
  const { bytes } = writeAs('out.gbo', mesh(worldTriangles(cube()).flat(2)));
  assert.equal(bytes.readUInt16LE(0), 24);
});

test('UVs outside 0 to 1 are moved if they fit, and else clamped', () => {
  const moved = writeAs('out.gbo', withUvs(UVS.map(([u, v]) => [u - 1, v + 2])));
  assertClose(decoded(moved.bytes, 'uvs'), UVS);
  assert.match(moved.stderr, /UVs from 0 to 1.*moved/);
  const clamped = writeAs('out.gbo', withUvs([[-1, 0], [2, 0.2], [0.4, 1]]));
  assertClose(decoded(clamped.bytes, 'uvs'), UVS);
  assert.match(clamped.stderr, /UVs from 0 to 1.*clamped/);
});

test('a building at survey coordinates keeps its millimetres', async () => {
  const { folder } = writeAs('out.gbo', surveyedMesh());
  assertClose(worldTriangles(await readBack(folder, 'out.gbo')), [SURVEYED], 3e-4);
});

test('a small thing far away is a warning', () => {
  const gltf = mesh();
  Object.assign(gltf.json.nodes[0], { translation: [5e6, 0, 0], scale: [0.01, 0.01, 0.01] });
  assert.match(writeAs('out.gbo', gltf).stderr, /far from the origin/);
});

test('too many triangles are refused with the number that does fit', () => {
  const many = (count) => mesh(TRIANGLE, repeat([0, 1, 2], count));
  const { folder, stderr } = writeAs('out.gbo', many(21846), { status: 1 });
  assert.match(stderr, /65538 indices.*`meshwright mesh IN OUT --simplify 21845`/);
  assert.deepEqual(folder.list(), ['in.glb']);
  assert.equal(decodeGbo(writeAs('out.gbo', many(21845)).bytes).indices.length, FULL);
});

test('the decoder is under 1 KB', () => {
  assert.ok(minified.contents.length < 1000, `it has ${minified.contents.length} bytes`);
});

test('the decoder takes a buffer, or a view at any offset', () => {
  const shifted = Uint8Array.of(0, ...gbo()).subarray(1);
  for (const file of [shifted, shifted.slice().buffer]) {
    assertClose(decoded(file, 'positions'), POINTS);
    assertClose(decoded(file, 'uvs'), UVS);
  }
});

test('the decoder throws on damage', () => {
  for (const bytes of [Buffer.alloc(0), gbo().subarray(0, 60), gbo({ indices: [0, 1, 3] })]) {
    assert.throws(() => decodeGbo(bytes), RangeError);
  }
});
