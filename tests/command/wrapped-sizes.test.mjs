// Sizes that look small once they are cut to 32 bits. Run it on the WebAssembly build too, with
// MESHWRIGHT_32_BIT=1.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { bytesOf, dataUri } from './support/builder.mjs';
import * as dae from './support/collada.mjs';
import { Fbx } from './support/fbx.mjs';
import { Folder } from './support/run.mjs';
import { WEBP, addTexture, mesh } from './support/samples.mjs';
import { plyHeader } from './support/specimens.mjs';

const WRAP = 2 ** 32;
const IS_32_BIT = Boolean(process.env.MESHWRIGHT_32_BIT);

const refusal = (folder, name) => folder.run(['convert', name, 'out.glb'], { status: 1 }).stderr;

function refuses(what, cause, name, makeFile) {
  test(`refuses ${what}`, () => {
    assert.match(refusal(new Folder({ [name]: makeFile() }), name), cause);
  });
}

function edited(edit) {
  const gltf = mesh();
  edit(gltf.json, gltf);
  return gltf;
}

refuses('an accessor at 4 GiB', /needs 4294967332 bytes/, 'in.glb',
  () => edited((json) => { json.accessors[0].byteOffset = WRAP; }));
refuses('an accessor whose strides add up to 4 GiB', /needs 4294967308 bytes/, 'in.glb',
  () => edited((json) => {
    json.bufferViews[0].byteStride = 128;
    json.accessors[0].count = WRAP / 128 + 1;
  }));
refuses('an accessor of 2^32 + 3 elements', /has 4294967299 elements/, 'in.glb',
  () => edited((json) => { json.accessors[0].count += WRAP; }));
refuses('a buffer view at 4 GiB', /ends at byte 4294967332/, 'in.glb',
  () => edited((json) => { json.bufferViews[0].byteOffset = WRAP; }));
refuses('a meshopt stream of 2^32 + 3 elements', /has 4294967299 elements/, 'in.glb',
  () => edited((json, gltf) => {
    const stream = { mode: 'ATTRIBUTES', count: WRAP + 3, byteStride: 12 };
    const place = gltf.store(Buffer.alloc(64));
    gltf.require('EXT_meshopt_compression');
    json.bufferViews[0].extensions = { EXT_meshopt_compression: { ...place, ...stream } };
  }));

refuses('2^32 + 1 vertices in PLY', /the header counts 4294967297/, 'in.ply',
  () => `${plyHeader('ascii', WRAP + 1, 0)}0 0 0\n`);

refuses('a string of nearly 4 GiB in FBX', /runs past its record's end/, 'in.fbx', () => {
  const fbx = new Fbx();
  fbx.mesh('abcdefg');
  const bytes = Buffer.from(fbx.toBinary());
  bytes.writeUInt32LE(WRAP - 4, bytes.indexOf('abcdefg') - 4);
  return bytes;
});

refuses('the last of all offsets in Collada', /has 3 indices, and each corner takes/, 'in.dae',
  () => {
    const body = `${dae.input('NORMAL', 'mesh-points', WRAP - 1)}<p>0 1 2</p>`;
    return dae.collada({ geometries: dae.geometry('mesh', { body }) });
  });

test('a WebP chunk whose size leads back to itself ends the walk', () => {
  const chunk = Buffer.concat([Buffer.from('VP8X'), bytesOf(Uint32Array.of(WRAP - 8))]);
  const image = Buffer.concat([WEBP.subarray(0, 12), chunk, Buffer.alloc(12)]);
  const gltf = addTexture(mesh(), { uri: dataUri(image, 'image/webp') });
  const folder = new Folder({ 'in.glb': gltf });
  folder.run(['optimize', 'in.glb', 'out.glb']);
  assert.ok(folder.read('out.glb').includes(image));
});

test('a 32-bit build says so when a model is too large for it', { skip: !IS_32_BIT }, () => {
  const zeros = (count) => edited((_, gltf) => {
    gltf.add('accessors', { componentType: 5126, type: 'MAT4', count });
  });
  const folder = new Folder({ 'long.glb': zeros(2 ** 27 + 1), 'wide.glb': zeros(2 ** 25) });
  assert.match(refusal(folder, 'long.glb'), /limit is 134217728 .*32-bit/);
  assert.match(refusal(folder, 'wide.glb'), /limit of 2147483647 .*32-bit/);
  for (const name of ['in.glb', 'in.abc']) {
    folder.write(name, mesh().toGlb());
    fs.truncateSync(folder.path(name), WRAP + folder.read(name).length);
    assert.match(refusal(folder, name), /limit for a file is 2147483647 .*32-bit/);
  }
});
