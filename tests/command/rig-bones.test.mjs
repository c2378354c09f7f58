// `rig --skeleton FILE.json`.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import {
  NAMES, assertFollowsChain, bar, chain, nodeNamed, pointsInThree, rig, skinnedBar, tube, weightsOf,
} from './support/rigs.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addMorph, repeat } from './support/samples.mjs';
import { loadInThree } from './support/three.mjs';

const QUARTER_TURN = [0, 0, Math.SQRT1_2, Math.SQRT1_2];
const plain = weightsOf(await rig(bar(), chain()));

/** Each triangle has one with the same corners in the same turn. */
function assertSameTriangles(actual, expected, tolerance = 1e-5) {
  assert.equal(actual.length, expected.length);
  const isNear = (a, b) => a.every((x, i) => Math.abs(x - b[i]) <= tolerance);
  for (const wanted of expected) {
    const isIt = (found) => [0, 1, 2].some(
      (turn) => wanted.every((corner, k) => isNear(corner, found[(k + turn) % 3])));
    assert.ok(actual.some(isIt), `no triangle is at ${wanted}`);
  }
}

/** Rigs a file, and checks that it looks as it did with every mesh on a plain root. */
async function rigInPlace(gltf, skeleton = chain(), expected = worldTriangles(gltf)) {
  const result = await rig(gltf, skeleton);
  assertSameTriangles(worldTriangles(result), expected);
  const { nodes, scenes, skins } = result.json;
  assert.equal(skins.length, 1);
  nodes.forEach(({ mesh, skin, matrix, translation, rotation, scale }, i) => {
    const isPlain = skin === 0 && !(matrix ?? translation ?? rotation ?? scale);
    assert.ok(mesh === undefined || (isPlain && scenes[0].nodes.includes(i)), `node ${i}`);
  });
  return result;
}

function putUnder(gltf, parent) {
  gltf.json.scenes[0].nodes = [gltf.add('nodes', { name: 'group', children: [0], ...parent })];
  return gltf;
}

test('joints stand in their rest frames', async () => {
  const skeleton = chain();
  Object.assign(skeleton.bones[2], { tail: [1, 2, 0], roll: 90 });
  skeleton.bones.reverse();
  const { folder } = await rigInPlace(bar(), skeleton);
  const { scene } = await loadInThree(folder.read('out.glb'));
  scene.updateMatrixWorld(true);
  const frame = (name) => scene.getObjectByName(name).matrixWorld.elements;
  assertClose(frame('knee'), [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1]);
  // Along +X, its Z is up before the roll turns that to +Z.
  assertClose(frame('foot'), [0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 2, 0, 1]);
  assert.equal(scene.getObjectByName('foot').parent.name, 'knee');
});

test('names, materials and extras are kept', async () => {
  const gltf = bar();
  gltf.primitive.material = gltf.add('materials', { name: 'skin' });
  gltf.json.nodes[0].extras = { id: 7 };
  Object.assign(gltf.json.meshes[0], { name: 'shape', extras: { id: 8 } });
  const result = await rigInPlace(gltf);
  const { nodes, meshes: [mesh], materials } = result.json;
  assert.deepEqual(nodes.map(({ name }) => name), ['bar', ...NAMES]);
  assert.deepEqual([nodes[0].extras, mesh.name, mesh.extras], [{ id: 7 }, 'shape', { id: 8 }]);
  assert.equal(materials[mesh.primitives[0].material].name, 'skin');
  assert.deepEqual(readAttribute(result, 'POSITION'), readAttribute(gltf, 'POSITION'));
  assertFollowsChain(weightsOf(result));
  assert.deepEqual(result.codes, []);
});

describe('a mesh is weighted where it stands', () => {
  const cases = {
    scaled: [{ scale: [2, 4, 0.5] }, ([x, y, z]) => [x / 2, y / 4, z * 2]],
    turned: [{ rotation: QUARTER_TURN, translation: [1, 0, 0] }, ([x, y, z]) => [y, 1 - x, z]],
    mirrored: [{ scale: [-1, 1, 1] }, (point) => point],
  };
  for (const [name, [transform, place]] of Object.entries(cases)) {
    test(`under a ${name} node`, async () => {
      const result = await rigInPlace(putUnder(bar(place), transform));
      assertClose(weightsOf(result), plain, 1e-4);
      assertClose(await pointsInThree(result.folder.read('out.glb')),
        tube().points.map(([x, y, z]) => [name === 'mirrored' ? -x : x, y, z]), 1e-5);
    });
  }

  test('far from the origin', async () => {
    const offset = [6378137.25, 100.5, -4e6];
    const result = await rigInPlace(putUnder(bar(), { translation: offset }),
      chain((point) => point.map((x, i) => x + offset[i])));
    assertClose(weightsOf(result), plain, 1e-4);
  });

  test('at any size', async () => {
    for (const size of [0.001, 1000]) {
      const grow = (point) => point.map((x) => x * size);
      assertClose(weightsOf(await rig(bar(grow), chain(grow))), plain, 1e-4);
    }
  });

  test('with its default morphs, which stay morphs', async () => {
    const gltf = addMorph(bar(([x, y, z]) => [x, y / 2 - 1, z]), 'rise', [0, 2, 0]);
    gltf.json.meshes[0].weights = [0.5];
    gltf.json.nodes[0].scale = [1, 2, 1];
    const result = await rigInPlace(gltf);
    const { weights, primitives: [{ targets }], extras } = result.json.meshes[0];
    assert.deepEqual([weights, extras.targetNames], [[0.5], ['rise']]);
    assertClose(readAccessor(result, targets[0].POSITION), repeat([0, 4, 0], 104));
    assertClose(weightsOf(result), plain, 1e-4);
  });
});

test('each placing of a geometry gets weights of its own', async () => {
  const gltf = bar(([x, y, z]) => [x, y / 3, z]);
  gltf.addRoot({ name: 'upper', mesh: 0, translation: [0, 2, 0] });
  const result = await rigInPlace(gltf);
  assert.ok(weightsOf(result, 0)[0][0] > 0.9 && weightsOf(result, 1).at(-1)[2] > 0.9);
});

for (const morphed of [false, true]) {
  test(`GPU instances become one mesh, ${morphed ? 'with' : 'without'} morphs`, async () => {
    const gltf = bar(([x, y, z]) => [x, y / 3, z]);
    if (morphed) {
      addMorph(gltf, 'lean', [0.1, 0, 0]).json.meshes[0].weights = [1];
    }
    const one = worldTriangles(gltf);
    const other = one.map((corners) => corners.map(([x, y, z]) => [-x, y + 2, z]).reverse());
    const attributes = {
      TRANSLATION: gltf.accessor('VEC3', [0, 0, 0, 0, 2, 0]),
      SCALE: gltf.accessor('VEC3', [1, 1, 1, -1, 1, 1]),
    };
    gltf.use('EXT_mesh_gpu_instancing');
    gltf.json.nodes[0].extensions = { EXT_mesh_gpu_instancing: { attributes } };
    const result = await rigInPlace(gltf, chain(), [...one, ...other]);
    assert.equal(result.json.nodes[0].extensions, undefined);
    assert.equal(result.json.meshes[0].primitives.length, morphed ? 2 : 1);
    assert.ok(result.codes.includes('instances-expanded'));
  });
}

test('an old skin is replaced in its stored pose, with its joints', async () => {
  const gltf = addMorph(skinnedBar({ jointOf: ([, y]) => (y > 2 ? 2 : 0) }), 'lean', [0.1, 0, 0]);
  gltf.attribute('NORMAL', 'VEC3', repeat([1, 0, 0], 104));
  gltf.json.nodes[3].rotation = QUARTER_TURN;
  gltf.json.nodes[0].translation = [9, 9, 9];
  gltf.clip({ node: 2, values: [0, 1, 0, 1, 1, 0] });
  const result = await rigInPlace(gltf);
  assert.deepEqual(result.json.nodes.map(({ name }) => name), ['bar', ...NAMES]);
  assert.deepEqual(result.json.animations[0].channels.map(({ target }) => target),
    [{ node: nodeNamed(result, 'knee'), path: 'translation' }]);
  assert.deepEqual(result.codes.slice(0, 2), ['skin-replaced', 'pose-baked']);
  const ends = (values) => [values[0], values.at(-1)];
  const [target] = result.json.meshes[0].primitives[0].targets;
  assertClose(ends(readAttribute(result, 'NORMAL')), [[1, 0, 0], [0, 1, 0]]);
  assertClose(ends(readAccessor(result, target.POSITION)), [[0.1, 0, 0], [0, 0.1, 0]]);
});

test('an old joint stays if something else hangs from it', async () => {
  const gltf = skinnedBar();
  gltf.json.nodes[2].camera = gltf.add('cameras', {
    type: 'perspective', perspective: { yfov: 1, znear: 1 },
  });
  const { json, codes } = await rigInPlace(gltf);
  assert.deepEqual(json.nodes.map(({ name }) => name), ['bar', 'hip', 'knee', ...NAMES]);
  assert.ok(codes.includes('name-repeated'));
});

test('a node with another use stays, and its morphs follow its mesh', async () => {
  const gltf = addMorph(bar(([x, y, z]) => [x, y - 1, z]), 'lean', [1, 0, 0]);
  Object.assign(gltf.json.nodes[0], { translation: [0, 1, 0], children: [1] });
  gltf.add('nodes', { name: 'marker' });
  gltf.clip({ path: 'weights', values: [0, 1] });
  const result = await rigInPlace(gltf);
  assert.deepEqual(result.json.nodes[0], { name: 'bar', translation: [0, 1, 0], children: [1] });
  assertFollowsChain(weightsOf(result, nodeNamed(result, 'bar_skinned')));
  assertClose(await pointsInThree(result.folder.read('out.glb'), 0.5),
    tube().points.map(([x, y, z]) => [x + 0.5, y, z]), 1e-5);
  assert.deepEqual(result.codes, []);
});

test('a clip that moved a mesh is warned of', async () => {
  const gltf = putUnder(bar(), {});
  gltf.clip({ node: 1, values: [0, 0, 0, 1, 0, 0] });
  assert.deepEqual((await rigInPlace(gltf)).codes, ['motion-ignored']);
});

test('several roots get a common one', async () => {
  const skeleton = chain();
  skeleton.bones[2].parent = null;
  const result = await rigInPlace(bar(), skeleton);
  const { nodes, skins: [skin] } = result.json;
  assert.deepEqual(nodes[skin.skeleton].children.map((i) => nodes[i].name), ['hip', 'foot']);
  assert.deepEqual(result.codes, []);
});

test('a bone may be named like a node', async () => {
  const gltf = bar();
  gltf.json.nodes[0].name = 'knee';
  const result = await rigInPlace(gltf);
  assertFollowsChain(weightsOf(result));
  assert.deepEqual([result.json.nodes[0].name, result.codes], ['knee', ['name-repeated']]);
});

test('lines and points are weighted too', async () => {
  for (const withBar of [true, false]) {
    const gltf = bar();
    const attributes = { POSITION: gltf.accessor('VEC3', [0.3, 0.4, 0, 0.3, 2.6, 0]) };
    const nodes = [0, 1].map((mode) => (
      gltf.addRoot({ mesh: gltf.add('meshes', { primitives: [{ attributes, mode }] }) })));
    gltf.json.scenes[0].nodes.splice(0, withBar ? 0 : 1);
    const result = await rig(gltf, chain());
    for (const [low, high] of nodes.map((node) => weightsOf(result, node))) {
      assert.ok(low[0] > 0.5 && high[2] > 0.5, `${low} and ${high}`);
    }
  }
});

test('other scenes look as they did', async () => {
  const gltf = putUnder(bar(([x, y, z]) => [x, y - 1, z]), { translation: [0, 1, 0] });
  gltf.add('scenes', { nodes: [1, gltf.add('nodes', { mesh: 0, translation: [5, 0, 0] })] });
  const result = await rig(gltf, chain());
  assert.equal(result.json.nodes[2].skin, undefined);
  gltf.json.scene = result.json.scene = 1;
  assertSameTriangles(worldTriangles(result), worldTriangles(gltf));
  assert.deepEqual(result.codes, []);
});

test('a mesh that is scaled to nothing is left alone', async () => {
  const gltf = bar();
  gltf.addRoot({ mesh: 0, scale: [0, 0, 0] });
  const { json, codes } = await rig(gltf, chain());
  assert.deepEqual([json.nodes[1], codes], [gltf.json.nodes[1], ['mesh-not-bound']]);
});

test('a wrong unit, axis or origin is warned of', async () => {
  const mistakes = [(p) => p.map((x) => 100 * x), ([x, y, z]) => [x, -z + 1.5, y - 1.5],
    ([x, y, z]) => [x + 10, y, z]];
  for (const mistake of mistakes) {
    assert.ok((await rig(bar(mistake), chain())).codes.includes('skeleton-misfit'));
  }
});

test('a saved skeleton binds the mesh as its skin did', async () => {
  const first = await rig(skinnedBar(), null, '--save-skeleton', 'saved.json');
  assertClose(weightsOf(await rig(bar(), first.folder.json('saved.json'))), weightsOf(first));
});

test('the skeleton is known by its content, and listed in the depfile', async () => {
  const text = `\ufeff {"note": {"asset": "\\""}, ${JSON.stringify(chain()).slice(1)}`;
  const folder = new Folder({ 'in.glb': bar(), 'bones.gltf': text, 'model.json': skinnedBar() });
  for (const name of ['bones.gltf', 'model.json']) {
    folder.run(['rig', 'in.glb', 'out.gltf', '--embed', '--skeleton', name, '--depfile', 'out.d']);
    assertFollowsChain(weightsOf(await folder.load('out.gltf')));
    assert.equal(String(folder.read('out.d')), `out.gltf: in.glb \\\n  ${name}\n${name}:\n`);
  }
});

test('--add-clips finds the new joints', async () => {
  const moves = skinnedBar();
  moves.clip({ name: 'kick', node: 2, values: [0, 1, 0, 1, 1, 0] });
  const folder = new Folder({
    'in.glb': bar(), 'moves.glb': moves, 'bones.json': JSON.stringify(chain()),
  });
  folder.run(['rig', 'in.glb', 'out.glb', '--skeleton', 'bones.json', '--add-clips', 'moves.glb']);
  const result = await folder.load('out.glb');
  assert.equal(result.json.animations[0].channels[0].target.node, nodeNamed(result, 'knee'));
});

test('a bad skeleton is refused, naming the bone', () => {
  const changed = (bone, members) => {
    const skeleton = chain();
    Object.assign(skeleton.bones[bone], members);
    return JSON.stringify(skeleton);
  };
  const cases = [
    [changed(0, { parent: 'foot' }), /"(hip|knee|foot)"/],
    [changed(1, { parent: 'pelvis' }), /"knee".*"pelvis"/],
    [changed(2, { name: 'hip' }), /"hip"/],
    [changed(1, { tail: [0, 1, 0] }), /"knee".*length/],
    ['{"bones": [{"name": ', /bones\.json: /],
    ['{"bones": []}', /bone/],
    ['// legs\n{"bones": []}', /line 1.*found `\/\/`/],
  ];
  for (const [text, pattern] of cases) {
    const folder = new Folder({ 'in.glb': bar(), 'bones.json': text });
    const words = ['rig', 'in.glb', 'out.glb', '--skeleton', 'bones.json'];
    assert.match(folder.run(words, { status: 1 }).stderr, pattern);
    assert.deepEqual(folder.list(), ['bones.json', 'in.glb']);
  }
});

test('a skeleton file may be UTF-16', () => {
  const text = JSON.stringify(chain());
  const folder = new Folder({
    'in.glb': bar(), 'narrow.json': text, 'wide.JSON': Buffer.from(`\ufeff${text}`, 'utf16le'),
  });
  folder.run(['rig', 'in.glb', 'narrow.glb', '--skeleton', 'narrow.json']);
  folder.run(['rig', 'in.glb', 'wide.glb', '--skeleton', 'wide.JSON']);
  assert.deepEqual(folder.read('wide.glb'), folder.read('narrow.glb'));
});

test('wrong calls exit with 2', () => {
  const folder = new Folder({ 'in.glb': skinnedBar(), 'bones.json': JSON.stringify(chain()) });
  const calls = [
    ['--weights', 'transfer'], ['--weights', 'transfer', '--skeleton', 'bones.json'],
    ['--weights', 'cold'], ['--edge-weights', 'long'], ['--save-skeleton', 'out.glb'],
  ];
  for (const options of calls) {
    const { stderr } = folder.run(['rig', 'in.glb', 'out.glb', ...options], { status: 2 });
    assert.ok(stderr.includes(options[0]), stderr);
  }
});
