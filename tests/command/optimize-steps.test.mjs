// The steps of optimising as flags of other commands.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { packGlb } from './support/builder.mjs';
import { Folder } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

/** One triangle in three meshes, of which two are shown. */
function untidy() {
  const { json, binary } = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0]);
  json.meshes = Array(3).fill(json.meshes[0]);
  json.nodes = [{ mesh: 0 }, { mesh: 1, translation: [2, 0, 0] }];
  json.scenes = [{ nodes: [0, 1] }];
  json.buffers = [{ byteLength: binary.length }];
  return new Folder({ 'in.glb': packGlb(JSON.stringify(json), binary) });
}

for (const [flags, meshes, nodes] of [
  ['--prune', 2, 2],
  ['--prune --keep-unused-objects', 3, 2],
  ['--share', 1, 2],
  ['--share --keep-equal-objects', 3, 2],
  ['--prune --flatten', 1, 1],
  ['--prune --flatten --no-merging', 2, 2],
  ['--reduce-keys 1mm', 3, 2],
]) {
  test(`convert ${flags} leaves ${meshes} meshes in ${nodes} nodes`, () => {
    const folder = untidy();
    folder.run(['convert', 'in.glb', 'out.gltf', '--strict', ...flags.split(' ')]);
    const json = JSON.parse(folder.read('out.gltf'));
    assert.deepEqual([json.meshes.length, json.nodes.length], [meshes, nodes]);
  });
}

test('the steps come before an output that is not glTF', () => {
  const folder = untidy();
  folder.run(['convert', 'in.glb', 'out.stl', '--share', '--flatten', '--prune', '--reduce-keys']);
  assert.equal(folder.read('out.stl').readUInt32LE(80), 2);
});
