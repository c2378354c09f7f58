// Scenes that C programs build from nothing, as the validator and another reader see them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { imageBytes, readAccessor } from './support/reader.mjs';
import { assertClose, Folder, program } from './support/run.mjs';

function builtBy(builder) {
  const folder = new Folder();
  execFileSync(path.join(path.dirname(program), builder), [folder.path('built.glb')]);
  return folder.load('built.glb');
}

test('every call of build.h leaves its mark on a valid file', async () => {
  const model = await builtBy('tests/unit/test_build');
  const { json } = model;
  assert.deepEqual(json.scenes, [{ nodes: [0, 2, 3, 4, 5] }, { name: 'empty' }]);
  assert.deepEqual(json.nodes[0].extras, { part: [7, { a: '\n' }] });
  assert.deepEqual(json.nodes.map((node) => node.mesh ?? null), [null, null, 0, 1, 1, null]);
  assert.deepEqual(json.nodes[2].weights, [0.5]);
  assert.deepEqual(json.meshes[0].extras.targetNames, ['stretch']);
  assert.deepEqual([json.meshes[1].name, json.meshes[1].primitives[0].material], ['crate', 0]);
  assert.deepEqual(json.materials, [{
    pbrMetallicRoughness: {
      baseColorFactor: [1, 0.25, 1, 1],
      baseColorTexture: { index: 0, extensions: { KHR_texture_transform: { scale: [2, 1] } } },
    },
    alphaMode: 'MASK',
    extensions: { KHR_materials_ior: { ior: 1.33 } },
  }]);
  assert.deepEqual(json.samplers, [{ wrapT: 33071 }]);
  assert.equal(imageBytes(model, 0).toString('latin1', 1, 4), 'PNG');
  assertClose(json.cameras[0].perspective.yfov, Math.PI / 4);
  const { lights } = json.extensions.KHR_lights_punctual;
  assert.deepEqual(lights, [{ type: 'spot', intensity: 40, spot: {} }]);

  const { attributes } = json.nodes[3].extensions.EXT_mesh_gpu_instancing;
  assertClose(readAccessor(model, attributes.TRANSLATION), [[10, 0, 0], [20, 0, 0]]);
  assertClose(readAccessor(model, json.skins[0].inverseBindMatrices)[1].slice(12), [0, -1, 0, 1]);
  const turn = readAccessor(model, json.animations[0].samplers[0].output);
  assertClose(turn[1], [0, 0, Math.SQRT1_2, Math.SQRT1_2]);
});

test("the example's four sails share a mesh, under a hub that turns", async () => {
  const { json } = await builtBy('examples/windmill');
  const hub = json.nodes[json.animations[0].channels[0].target.node];
  assert.deepEqual(hub.children.map((sail) => json.nodes[sail].mesh), [1, 1, 1, 1]);
});
