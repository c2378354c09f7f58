// Offsets past 2 and 4 GiB, in files that are mostly a hole and so take no room or time.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { archiveGroups, encodeOgawa } from './support/alembic-encode.mjs';
import * as abc from './support/alembic.mjs';
import { packGlb } from './support/builder.mjs';
import { Fbx, assertTriangle, triangleAt } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { Folder } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

const GIB = 2 ** 30;
const CORNERS = triangleAt(5, 6, 7);

function withHole(name, before, offset, after) {
  const folder = new Folder({ [name]: before });
  fs.truncateSync(folder.path(name), offset);
  fs.appendFileSync(folder.path(name), after);
  return folder;
}

async function assertHoldsTriangle(folder, input) {
  folder.run(['convert', input, 'out.glb', '--strict']);
  assertTriangle(worldTriangles(await folder.load('out.glb'))[0], CORNERS);
}

/** The triangle, at `offset` in its buffer. */
function farMesh(offset, uri) {
  const gltf = mesh(CORNERS.flat());
  gltf.json.bufferViews[0].byteOffset = offset;
  gltf.json.buffers = [{ byteLength: offset + gltf.binary.length, uri }];
  return gltf;
}

function besideBuffer(gltf) {
  const folder = withHole('in.bin', '', gltf.json.bufferViews[0].byteOffset, gltf.binary);
  folder.write('in.gltf', JSON.stringify(gltf.json));
  return folder;
}

test('a GLB is read past 2 GiB', () => {
  const { json, binary } = farMesh(3 * GIB);
  const start = packGlb(JSON.stringify(json), binary).subarray(0, -binary.length);
  start.writeUInt32LE(start.length + json.buffers[0].byteLength, 8);
  start.writeUInt32LE(json.buffers[0].byteLength, start.length - 8);
  return assertHoldsTriangle(withHole('in.glb', start, start.length + 3 * GIB, binary), 'in.glb');
});

test('the buffer of a .gltf is read past 4 GiB',
  () => assertHoldsTriangle(besideBuffer(farMesh(5 * GIB, 'in.bin')), 'in.gltf'));

for (const [version, start] of [[7400, 3 * GIB], [7500, 4 * GIB + 16]]) {
  test(`a binary FBX ${version} is read from byte ${start} on`, () => {
    const fbx = new Fbx();
    fbx.mesh('far', {}, { geometry: fbx.geometry(CORNERS.flat()) });
    const [before, after] = fbx.toBinary({ version, start });
    return assertHoldsTriangle(withHole('in.fbx', before, start, after), 'in.fbx');
  });
}

test('an Alembic cache is read past 4 GiB', () => {
  const shape = abc.mesh(abc.polygons([CORNERS.flat(), [[2, 1, 0]]]));
  const file = encodeOgawa(archiveGroups([shape]), 5 * GIB);
  const folder = withHole('in.abc', file.subarray(0, 16), 5 * GIB, file.subarray(16));
  return assertHoldsTriangle(folder, 'in.abc');
});

test('a GLB that would pass 4 GiB is refused, with advice', () => {
  // What an unknown extension points at is kept, and is not read before it is written.
  const gltf = farMesh(4 * GIB, 'in.bin');
  gltf.use('ACME_data');
  const bufferView = gltf.add('bufferViews', { buffer: 0, byteLength: 4 * GIB - 100 });
  gltf.json.extensions = { ACME_data: { bufferView } };
  const folder = besideBuffer(gltf);
  folder.write('out.glb', 'old');
  const { stderr } = folder.run(['convert', 'in.gltf', 'out.glb'], { status: 1 });
  assert.match(stderr, /out\.glb: .*limit of a GLB is 4 GiB: write a \.gltf, or .*optimize/);
  assert.deepEqual(folder.list(), ['in.bin', 'in.gltf', 'out.glb']);
  assert.equal(String(folder.read('out.glb')), 'old');
});
