// Every command agrees with a viewer about what is hidden.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';
import { mesh } from './support/samples.mjs';

const HIDDEN = { KHR_node_visibility: { visible: false } };

const WAYS = {
  'its own flag': [{ mesh: 0, translation: [9, 0, 0], extensions: HIDDEN }],
  'its parent': [{ children: [2], extensions: HIDDEN }, { mesh: 0, translation: [9, 0, 0] }],
  'a scale of 0': [{ mesh: 0, translation: [9, 0, 0], scale: [0, 0, 0] }],
};

for (const [way, nodes] of Object.entries(WAYS)) {
  test(`a triangle hidden by ${way} is left out of every count, box and file`, () => {
    const gltf = mesh();
    gltf.json.extensionsUsed = ['KHR_node_visibility'];
    gltf.json.nodes = [{ mesh: 0 }, ...nodes];
    gltf.json.scenes = [{ nodes: [0, 1] }];
    const folder = new Folder({ 'in.glb': gltf, 'alone.glb': mesh() });

    const { counts, bounds } = JSON.parse(folder.run(['info', 'in.glb', '--json']).stdout);
    assert.equal(counts.drawn_triangles, 1);
    assert.deepEqual(bounds, { min: [0, 0, 0], max: [1, 1, 0] });

    folder.run(['model', 'in.glb', 'out.json']);
    const { placements } = JSON.parse(folder.read('out.json'));
    assert.deepEqual(placements.map(({ hidden }) => hidden), [false, true]);

    for (const command of ['convert', 'model']) {
      assert.match(folder.run([command, 'in.glb', `${command}.obj`]).stderr, /is hidden/);
      assert.deepEqual(folder.read(`${command}.obj`).toString().match(/^f .*/gm), ['f 1 2 3']);
    }

    folder.run(['render', 'in.glb', 'in.png']);
    folder.run(['render', 'alone.glb', 'alone.png']);
    assert.ok(folder.read('in.png').equals(folder.read('alone.png')));
  });
}
