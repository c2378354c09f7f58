// Other spellings of endings, versions and bones' names that tools write.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

test('an OUT that ends in .vrm is a GLB with its extensions', async () => {
  const gltf = mesh();
  gltf.use('VRMC_vrm');
  gltf.json.extensions = { VRMC_vrm: { specVersion: '1.0' } };
  const folder = new Folder({ 'in.vrm': gltf.toGlb() });
  folder.run(['convert', 'in.vrm', 'out.VRM']);
  assert.equal(folder.read('out.VRM').toString('latin1', 0, 4), 'glTF');
  folder.write('copy.glb', folder.read('out.VRM'));
  assert.deepEqual((await folder.load('copy.glb')).json.extensions, gltf.json.extensions);
});

test('glTF 1 is named even when its version is a number', () => {
  const folder = new Folder({ 'in.gltf': '{"asset": {"version": 1}}' });
  assert.match(folder.run(['info', 'in.gltf'], { status: 1 }).stderr, /this is glTF 1/);
});

for (const name of ['mixamorig_Hips', 'mixamorig9_Hips', 'mixamorigHips', 'Rig|mixamorig_Hips']) {
  test(`--add-clips matches ${name} to mixamorig:Hips`, async () => {
    const [ours, theirs] = [mesh(), mesh()];
    ours.json.nodes[0].name = 'mixamorig:Hips';
    theirs.json.nodes[0].name = name;
    theirs.clip({ name: 'jump', values: [0, 0, 0, 0, 1, 0] });
    const folder = new Folder({ 'in.glb': ours, 'jump.glb': theirs });
    folder.run(['convert', 'in.glb', 'out.glb', '--add-clips', 'jump.glb', '--strict']);
    assert.equal((await folder.load('out.glb')).json.animations[0].channels[0].target.node, 0);
  });
}
