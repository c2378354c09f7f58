// Bad input gets exit 1, a message with the place and the cause, and no file touched.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { IDENTITY, TRIANGLE, addSkin, addTexture, mesh, png, repeat } from './support/samples.mjs';

function assertRefused(contents, message) {
  const folder = new Folder({ 'in.glb': contents, 'out.gltf': 'before' });
  const { stdout, stderr } = folder.run(['convert', 'in.glb', 'out.gltf'], { status: 1 });
  assert.match(stderr, /^meshwright: error: in\.glb: /m);
  assert.match(stderr, message);
  assert.equal(stdout, '');
  assert.deepEqual(folder.list(), ['in.glb', 'out.gltf']);
  assert.equal(folder.read('out.gltf').toString(), 'before');
}

function refuses(what, message, damage) {
  test(`refuses ${what}`, () => {
    const gltf = mesh(TRIANGLE, [0, 1, 2]);
    damage(gltf, gltf.json);
    assertRefused(gltf, message);
  });
}

function patchedGlb(offset, word) {
  const bytes = mesh().toGlb();
  bytes.writeUInt32LE(word, offset);
  return bytes;
}

const brokenFiles = {
  'an empty file': ['', /empty|byte 0/],
  'half a header': [mesh().toGlb().subarray(0, 7), /byte 7: .*header/],
  'a GLB that is cut short': [mesh().toGlb().subarray(0, 100), /byte 100: .*cut short/],
  'GLB version 1': [patchedGlb(4, 1), /byte 4: .*version 1/],
  'a chunk past the end': [patchedGlb(12, 0xfffffffc), /byte 12: .*chunk/],
  'a first chunk that is not JSON': [patchedGlb(16, 0), /byte 16: .*not JSON/],
  'a missing colon': ['{"asset" 1}', /byte 9\b/],
  'JSON that is cut short': ['{"asset":{"ver', /byte \d+/],
  'other JSON': ['{"name":"x"}', /not glTF/],
  'endless nesting': [`{"extras":${'['.repeat(100000)}`, /byte \d+.*limit/],
  'a number beyond doubles': [
    mesh().toGltf().replace('"mesh":0', '"scale":[1,1e999,1]'), /\/nodes\/0\/scale\/1: /],
  'bad base64': [mesh().toGltf('data:;base64,AA*A'), /\/buffers\/0\/uri: .*base64/],
  'a missing buffer': [mesh().toGltf('gone.bin'), /\/buffers\/0\/uri: "gone.bin"/],
};
for (const [what, [contents, message]] of Object.entries(brokenFiles)) {
  test(`refuses ${what}`, () => assertRefused(contents, message));
}

const brokenMembers = [
  ['/asset/version', '1.0', /\/asset\/version: .*glTF 1/],
  ['/scene', 1, /\/scene: there is no/],
  ['/nodes', {}, /\/nodes: must be an array/],
  ['/nodes/0', null, /\/nodes\/0: must be an object/],
  ['/nodes/0/mesh', -1, /\/nodes\/0\/mesh: /],
  ['/nodes/0/mesh', 0.5, /\/nodes\/0\/mesh: /],
  ['/nodes/0/mesh', 2 ** 32, /\/nodes\/0\/mesh: /],
  ['/nodes/0/scale', [1, 1], /\/nodes\/0\/scale: .*3/],
  ['/nodes/0/matrix', repeat([1], 16), /\/nodes\/0\/matrix: .*last row/],
  ['/nodes/0/children', [0], /\/nodes\/0: .*cycle/],
  ['/meshes/0/primitives/0/mode', 7, /\/mode: /],
  ['/meshes/0/primitives/0/material', 0, /\/material: there is no material/],
  ['/accessors/0/count', 4, /\/accessors\/0: needs 48 bytes/],
  ['/accessors/0/count', 2 ** 40, /\/accessors\/0: .*limit/],
  ['/accessors/0/byteOffset', 2 ** 53 - 1, /\/accessors\/0/],
  ['/accessors/0/type', 'VEC2', /\/POSITION: .*VEC3/],
  ['/accessors/0/componentType', 5124, /\/componentType: 5124/],
  ['/accessors/1', { componentType: 5126, type: 'MAT4', count: 1e9 }, /\/accessors\/1: .*limit/],
  ['/bufferViews/0/byteStride', 4, /\/accessors\/0: .*stride/],
  ['/bufferViews/0/byteLength', 999, /\/bufferViews\/0: ends at byte 999/],
  ['/buffers', [{ byteLength: 999 }], /\/buffers\/0: needs 999/],
];
for (const [pointer, value, message] of brokenMembers) {
  refuses(`${JSON.stringify(value)} at ${pointer}`, message, (_, json) => {
    const keys = pointer.split('/').slice(1);
    const last = keys.pop();
    keys.reduce((object, key) => object[key], json)[last] = value;
  });
}

refuses('a position that is not a number', /\/POSITION: element 2 .*finite/, (gltf) => {
  gltf.attribute('POSITION', 'VEC3', [...TRIANGLE.slice(0, 8), NaN]);
});
refuses('an index out of range', /\/indices: element 1 .*index 3/, (gltf) => {
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint8Array.of(0, 3, 1));
});
refuses('attributes of unequal length', /\/NORMAL: has 1 /, (gltf) => {
  gltf.attribute('NORMAL', 'VEC3', [0, 0, 1]);
});
refuses('a sparse index out of range', /\/sparse\/indices: index 3/, (gltf, json) => {
  json.accessors[0].sparse = gltf.sparse([3], [1, 1, 1]);
});
refuses('a joint out of range', /\/JOINTS_0: vertex 0 uses joint 2/, (gltf) => {
  addSkin(gltf).attribute('JOINTS_0', 'VEC4', new Uint8Array(12).fill(2));
});
refuses('a negative joint', /\/JOINTS_0: vertex 0 uses joint .*negative/, (gltf) => {
  addSkin(gltf).attribute('JOINTS_0', 'VEC4', new Int8Array(12).fill(-1));
});
refuses('too few bind matrices', /\/inverseBindMatrices: has 1 /, (gltf) => {
  addSkin(gltf).json.skins[0].inverseBindMatrices = gltf.accessor('MAT4', IDENTITY);
});
refuses('time that runs backwards', /\/input: key 2 goes back/, (gltf) => {
  gltf.clip({ times: [0, 2, 1], values: TRIANGLE });
});
refuses('too few keys', /\/samplers\/0: has 3 values for 2/, (gltf) => {
  gltf.clip({ values: TRIANGLE });
});
refuses('a path that is no text', /\/target\/path: must be a string/, (gltf) => {
  gltf.clip({ path: 3, values: [0, 0, 0, 1, 1, 1] });
});
refuses('a malformed pointer', /\/target: "nodes 0" is not a JSON pointer/, (gltf) => {
  gltf.clip({ pointer: 'nodes 0', values: [0, 0, 0, 1, 1, 1] });
});
refuses('a cycle outside every scene', /\/nodes\/[12]: .*cycle/, (_, json) => {
  json.nodes.push({ children: [2] }, { children: [1] });
});
refuses('two parents', /\/nodes\/2\/children\/0: .*two parents/, (_, json) => {
  json.nodes.push({ children: [0] }, { children: [0] });
});

test('an output that cannot be written leaves nothing behind', () => {
  const folder = new Folder({ 'in.glb': addTexture(mesh()), 'out.gltf/keep': '' });
  for (const output of ['out.gltf', 'nowhere/out.glb']) {
    assert.ok(folder.run(['convert', 'in.glb', output], { status: 1 }).stderr.includes(output));
    assert.deepEqual(folder.list(), ['in.glb', 'out.gltf']);
  }
});

test('a chain of 100,000 nodes passes through every command', () => {
  const length = 100000;
  const gltf = mesh();
  gltf.json.nodes = Array.from({ length }, (_, i) => (
    i + 1 < length ? { children: [i + 1], translation: [1, 0, 0] } : { mesh: 0 }));
  const folder = new Folder({ 'in.glb': gltf });
  folder.run(['convert', 'in.glb', 'converted.gltf']);
  assert.deepEqual(folder.json('converted.gltf').nodes, gltf.json.nodes);
  assert.match(folder.run(['info', 'in.glb']).stdout, /100,?000/);
  folder.run(['pose', 'in.glb', 'posed.glb']);
  folder.run(['model', 'posed.glb', 'model.json']);
  assertClose(folder.json('model.json').placements[0].matrix.slice(12), [length - 1, 0, 0, 1], 0);
});

function folderAround(model) {
  const outside = { 'data.bin': mesh().binary, 'model2/data.bin': mesh().binary, 'a.png': png() };
  const folder = new Folder({ 'model/in.gltf': model, ...outside });
  fs.symlinkSync('../data.bin', folder.path('model/link.bin'));
  return folder;
}

const CONVERT = ['convert', 'model/in.gltf', 'out.glb'];

for (const uri of ['../data.bin', '%2e%2e/data.bin', '..\\data.bin', '../model2/data.bin',
  'link.bin']) {
  test(`the buffer ${uri} is outside the model's folder, and needs --root`, () => {
    const folder = folderAround(mesh().toGltf(uri));
    assert.match(folder.run(CONVERT, { status: 1 }).stderr, /\/buffers\/0\/uri: .*outside/);
    folder.run([...CONVERT, '--root', '.']);
  });
}

test('an image outside the folder needs --root', async () => {
  const folder = folderAround(addTexture(mesh(), { uri: '../a.png' }));
  assert.match(folder.run(CONVERT, { status: 1 }).stderr, /"\.\.\/a\.png".*outside.*--root/);
  assert.match(folder.run([...CONVERT, '--root', 'model'], { status: 1 }).stderr, /outside/);
  folder.run([...CONVERT, '--root', '.']);
  assert.deepEqual(imageBytes(await folder.load('out.glb'), 0), png());
});

test('an image outside the folder may not be named by an absolute path', () => {
  const folder = folderAround('');
  folder.write('model/in.gltf', addTexture(mesh(), { uri: folder.path('a.png') }));
  assert.match(folder.run(CONVERT, { status: 1 }).stderr, /\/images\/0\/uri: .*outside/);
});

test('other files outside the folder cannot pass for images', () => {
  const folder = folderAround(addTexture(mesh(), { uri: '../maps/a.png', mimeType: 'image/png' }));
  folder.write('maps/a.png', mesh().binary);
  assert.match(folder.run(CONVERT, { status: 1 }).stderr, /\/images\/0\/uri: .*not an image/);
});

refuses('an empty list of GPU instances', /TRANSLATION: has no instances/, (gltf, json) => {
  const attributes = { TRANSLATION: gltf.accessor('VEC3', [0, 0, 0], { count: 0 }) };
  json.nodes[0].extensions = { EXT_mesh_gpu_instancing: { attributes } };
  gltf.use('EXT_mesh_gpu_instancing');
});
