// The tails that a skeleton file gave, through saving and loading.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bar, chain, rig, skinnedBar } from './support/rigs.mjs';
import { assertClose } from './support/run.mjs';

/** The last bone leans and stops short, which no inference would find. */
const skeleton = chain();
skeleton.bones[2].tail = [0.05, 2.4, 0.02];
const tails = skeleton.bones.map(({ tail }) => tail);
const { folder } = await rig(bar(), skeleton);

function savedTails(place, name, ...options) {
  place.run(['rig', name, `again-${name}`, '--save-skeleton', `${name}.json`, ...options]);
  return place.json(`${name}.json`).bones.map(({ tail }) => tail);
}

test('a written model keeps them', () => {
  assertClose(savedTails(folder, 'out.glb'), tails, 1e-6);
});

test('they follow a change of size', () => {
  folder.run(['convert', 'out.glb', 'large.glb', '--scale', '10']);
  assertClose(savedTails(folder, 'large.glb'), tails.map((p) => p.map((x) => 10 * x)), 1e-5);
});

test('a model that lends its skeleton lends them too', () => {
  folder.run(['rig', 'out.glb', 'lent.glb', '--skeleton', 'out.glb']);
  assertClose(savedTails(folder, 'lent.glb'), tails, 1e-6);
});

test('extras that are no tail are passed over, and that tail is inferred', async () => {
  const gltf = skinnedBar();
  const extras = {
    hip: { boneTail: [0, 0, 0] },
    knee: { boneTail: ['a', 1, 0] },
    foot: { boneTail: [0, 0.25, 0] },
  };
  for (const node of gltf.json.nodes) {
    node.extras = extras[node.name];
  }
  const found = savedTails((await rig(gltf)).folder, 'out.glb');
  assert.equal(found.length, 3);
  assertClose(found, [[0, 1, 0], [0, 2, 0], [0, 2.25, 0]], 1e-6);
});
