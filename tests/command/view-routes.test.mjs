// The routes of `view`, with no browser.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { textured } from './support/library.mjs';
import { readAccessor } from './support/reader.mjs';
import {
  assertFollowsChain, bar, chain, pointsInThree, skinnedBar, tube, weightsOf,
} from './support/rigs.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addMorph, cube, mesh } from './support/samples.mjs';
import { Server } from './support/server.mjs';

const doubles = (...numbers) => Buffer.from(Float64Array.from(numbers).buffer);
const KNEE = 2;

// Looks along -Z at the knee, with 100 pixels to a metre.
const CAMERA = 'eye=0,1,10&orientation=0,0,0,1&size=400,400&half_height=2';

async function open(context, gltf) {
  const folder = new Folder({ 'in.glb': gltf });
  const server = await Server.start(context, folder, ['in.glb', '--no-open']);
  server.save = async (query = '') => {
    folder.write('out.glb', (await server.call('POST', `save?${query}`)).bytes);
    return { ...(await folder.load('out.glb')), bytes: folder.read('out.glb') };
  };
  return [server, folder];
}

const pointsOf = ({ origin, positions }) => positions.map((value, i) => value + origin[i % 3]);
const byHeight = ([, y]) => Math.min(Math.floor(y), 2);

test('the scene has the geometry, the bones and the morphs', async (context) => {
  const [server] = await open(context, addMorph(skinnedBar(), 'lean', [2, 0, 0]));
  const { nodes, roots, geometries, bones, morphs } = await server.get('scene');
  assert.deepEqual([nodes.map(({ parent }) => parent), roots], [[null, null, 1, 2], [0, 1]]);
  assertClose(pointsOf(geometries[0].parts[0]), tube().points);
  assert.deepEqual(geometries[0].parts[0].indices, tube().indices);
  assert.deepEqual(bones.map(({ node, parent }) => [node, parent]), [[1, null], [2, 1], [3, 2]]);
  assertClose(bones[0].tail, [0, 1, 0]);
  assert.deepEqual(morphs, [{ name: 'lean', weight: 0 }]);

  const { parts } = await server.post('morph?name=lean&weight=0.5');
  const leaning = tube().points.map(([x, y, z]) => [x + 1, y, z]);
  assertClose(pointsOf(parts[0]), leaning);
  assertClose(await pointsInThree((await server.save()).bytes), leaning);
  assertClose(pointsOf((await server.post('morph?name=lean')).parts[0]), tube().points);
});

test('a loop of lines becomes a list, and colours gain alpha', async (context) => {
  const gltf = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0], [2, 0, 1]);
  const [primitive] = gltf.json.meshes[0].primitives;
  primitive.mode = 2;
  primitive.attributes.COLOR_0 = gltf.accessor('VEC3', [1, 0, 0, 0, 0.5, 0, 0, 0, 0.25]);
  const [server] = await open(context, gltf);
  const [part] = (await server.get('scene')).geometries[0].parts;
  assert.deepEqual([part.mode, part.indices], ['lines', [2, 0, 0, 1, 1, 2]]);
  assert.deepEqual(part.colors, [1, 0, 0, 1, 0, 0.5, 0, 1, 0, 0, 0.25, 1]);
});

test('images come as they are stored', async (context) => {
  const folder = new Folder(textured(''));
  const server = await Server.start(context, folder, ['box.obj', '--no-open']);
  const [slot] = (await server.get('scene')).materials[0].slots;
  assert.equal(slot.name, 'baseColorTexture');
  assert.deepEqual((await server.call('GET', `image?index=${slot.image}`)).bytes,
    folder.read('wood.png'));
});

test("a cube's edges are its twelve, where it stands", async (context) => {
  const gltf = cube();
  gltf.json.nodes[0].translation = [1e7, 20, 30];
  const [server] = await open(context, gltf);
  const ends = pointsOf(await server.get('edges'));
  const { min, max } = gltf.json.accessors[gltf.json.meshes[0].primitives[0].attributes.POSITION];
  assert.equal(ends.length, 12 * 6);
  ends.forEach((value, i) => {
    assert.ok([min[i % 3], max[i % 3]].includes(value - gltf.json.nodes[0].translation[i % 3]));
  });
});

test('a drag is seen, saved, undone and redone', async (context) => {
  const [server, folder] = await open(context, skinnedBar({ jointOf: byHeight }));
  const input = folder.read('in.glb');
  const drag = `drag?bone=${KNEE}&kind=turn&${CAMERA}&from=200,100`;
  await server.post(`${drag}&to=250,100`);
  const { parts } = await server.post(`${drag}&to=300,200`);
  const bent = tube().points.map(([x, y, z]) => (y < 1 ? [x, y, z] : [y - 1, 1 - x, z]));
  assertClose(pointsOf(parts[0]), bent);
  const { undo, unsaved, posed_bones: posed } = await server.post('commit');
  assert.deepEqual([undo, unsaved, posed], ['drag', true, [KNEE]]);

  assert.equal((await server.post('undo')).unsaved, false);
  assertClose(pointsOf((await server.get('frame')).parts[0]), tube().points);
  await server.post('redo');
  const baked = await server.save('baked=1');
  assert.deepEqual([baked.json.skins, (await server.get('state')).unsaved], [undefined, true]);
  assertClose(await pointsInThree(baked.bytes), bent);
  assertClose(await pointsInThree((await server.save()).bytes), bent);
  assert.equal((await server.get('state')).unsaved, false);
  assertClose(pointsOf((await server.post('reset')).parts[0]), tube().points);
  assert.deepEqual(folder.read('in.glb'), input);
});

test('a stroke follows its formula on the posed surface, and is one step', async (context) => {
  const [server] = await open(context, skinnedBar());
  await server.post(`drag?bone=1&kind=move&${CAMERA}&from=0,0&to=500,0`);
  const route = `paint?bone=${KNEE}&mode=add&radius=0.5&strength=0.5`;
  await server.post(route, doubles(5, 2, 0));
  const { parts: [changed] } = await server.post(route, doubles(5, 2, 0));
  const expected = tube().points.map(([x, y, z]) => {
    const falloff = Math.max(1 - (x * x + (y - 2) ** 2 + z * z) / 0.25, 0) ** 2 / 2;
    return 1 - (1 - falloff) ** 2;
  });
  assert.deepEqual(changed.vertices, expected.flatMap((weight, i) => (weight > 0 ? [i] : [])));
  assertClose(changed.values, expected.filter((weight) => weight > 0));
  assertClose(weightsOf(await server.save()), expected.map((weight) => [1 - weight, weight, 0]));

  assert.equal((await server.post('undo')).redo, 'paint');
  assertClose((await server.get(`weights?bone=${KNEE}`)).parts[0].values, expected.map(() => 0));
  await server.post('redo');
  assertClose((await server.get(`weights?bone=${KNEE}`)).parts[0].values, expected);
});

test('the history keeps a hundred steps', async (context) => {
  const [server] = await open(context, skinnedBar());
  for (let i = 0; i < 105; i++) {
    await server.post(`drag?bone=1&kind=move&${CAMERA}&from=0,0&to=100,0`);
    await server.post('commit');
  }
  for (let i = 0; i < 105; i++) {
    await server.post('undo');
  }
  assertClose((await server.get('frame')).matrices[16 + 12], 5);
});

test('a mesh is bound to bones, and its weights computed again', async (context) => {
  const [server] = await open(context, bar());
  const before = await server.get('state');
  const bound = await server.post('rig', JSON.stringify(chain()));
  assert.deepEqual(bound.result,
    { vertices: tube().points.length, bones: 3, unweighted_bones: [] });
  assert.notEqual(bound.scene_revision, before.scene_revision);
  const { bones, nodes } = await server.get('scene');
  assert.deepEqual(bones.map(({ node }) => nodes[node].name), ['hip', 'knee', 'foot']);
  assertFollowsChain(weightsOf(await server.save()));
  assert.equal((await server.post('rig?method=envelope')).scene_revision, bound.scene_revision);
  await server.post('undo');
  assert.equal((await server.post('undo')).scene_revision, before.scene_revision);
});

test('binding keeps the clips, also of a joint that was renamed and moved', async (context) => {
  const gltf = skinnedBar();
  gltf.clip({ name: 'kick', node: KNEE, values: [0, 1, 0, 2, 1, 0] });
  const [server] = await open(context, gltf);
  const { bones: [hip, knee] } = chain();
  const shin = { ...knee, name: 'shin', was: 'knee', head: [0, 1.25, 0] };
  await server.post('rig', JSON.stringify({ bones: [hip, shin] }));
  const { clips, nodes } = await server.get('scene');
  assert.deepEqual(clips, [{ name: 'kick', duration: 1 }]);
  const { matrices } = await server.post('pose?clip=0&time=0.5');
  const at = 16 * nodes.findIndex(({ name }) => name === 'shin');
  assertClose(matrices.slice(at + 12, at + 15), [1, 1.25, 0]);
});

test('an optimised copy leaves the model unsaved', async (context) => {
  const [server] = await open(context, bar());
  await server.post('rig', JSON.stringify(chain()));
  await server.post('optimize?triangles=100');
  for (const format of ['glb', 'gltf']) {
    assert.equal((await server.call('POST', `save?of=optimized&format=${format}`)).status, 200);
    assert.equal((await server.get('state')).unsaved, true, format);
  }
  await server.save();
  assert.equal((await server.get('state')).unsaved, false);
});

test('calls for a model that another has replaced are refused', async (context) => {
  const [server] = await open(context, bar());
  const { document } = await server.get('state');
  assert.equal((await server.post(`rig?document=${document}`, JSON.stringify(chain()))).document,
    document);
  const other = await server.post(`open?name=in.glb&document=${document}`, cube().toGlb());
  for (const [method, route] of [['POST', 'save'], ['POST', 'undo'], ['GET', 'state']]) {
    const { status, bytes } = await server.call(method, `${route}?document=${document}`);
    assert.equal(status, 409, route);
    assert.match(JSON.parse(bytes).message, /another tab has opened "in.glb".*reload/);
  }
  assert.equal((await server.save(`document=${other.document}`)).json.skins, undefined);
});

test('a simulation is a clip that can be scrubbed and saved', async (context) => {
  const [server] = await open(context, cube());
  const state = await server.post('simulate?seconds=1&ground=0', doubles(0, 0, 0));
  assert.deepEqual([state.result, state.clip], [{ frames: 61, settled: false }, 0]);
  assertClose((await server.post('pose?time=0.5')).matrices[13], -9.81 / 8, 1e-3);
  const saved = await server.save();
  const [{ name, samplers }] = saved.json.animations;
  assert.equal(name, 'simulation');
  assertClose(readAccessor(saved, samplers[0].output).at(-1), [0, -9.81 / 2, 0], 1e-5);
  assert.equal((await server.post('undo')).clip, null);
});

test('a long job shows progress, and can be cancelled', async (context) => {
  const [server] = await open(context, cube());
  const job = server.call('POST', 'simulate?seconds=100000&ground=0');
  while ((await server.get('progress')).stage === null) {
    await sleep(2);
  }
  await server.post('cancel');
  assert.equal(JSON.parse((await job).bytes).status, 'cancelled');
  assert.equal((await server.get('state')).undo, null);
  assert.equal((await server.get('progress')).stage, null);
});

test('the optimised model is shown and saved as it was written', async (context) => {
  const [server] = await open(context, bar());
  const { result } = await server.post('optimize?compress=quantize&tolerance=0.1&triangles=100');
  assert.deepEqual([result.triangles_before, result.compression], [tube().indices.length / 3,
    'quantize']);
  assertClose(result.tolerance, result.diagonal / 1000);
  const saved = await server.save('of=optimized');
  const [{ indices }] = saved.json.meshes[0].primitives;
  assert.ok(result.triangles <= 100);
  assert.equal(saved.json.accessors[indices].count, 3 * result.triangles);
  assert.equal(saved.bytes.length, result.after.total);
  const shown = await server.get('scene?of=optimized');
  assert.equal(shown.geometries[0].parts[0].indices.length, 3 * result.triangles);
});

test('each format that is saved opens again, and a bad file loses nothing', async (context) => {
  const [server] = await open(context, cube());
  const { formats } = await server.get('state');
  assert.deepEqual(formats, ['glb', 'gltf', 'obj', 'stl', 'ply', 'gbo', 'usda', 'usdz', '3mf']);
  for (const format of formats) {
    const { bytes } = await server.call('POST', `save?format=${format}`);
    const name = `"<b>\n.${format}`;
    assert.equal((await server.post(`open?name=${encodeURIComponent(name)}`, bytes)).name, name);
    assert.equal((await server.get('scene')).geometries[0].parts[0].indices.length, 36, format);
  }
  const before = await server.get('state');
  assert.equal((await server.call('POST', 'open?name=bad.glb', 'glTF')).status, 422);
  assert.equal((await server.call('POST', 'open?name=empty.glb')).status, 422);
  assert.deepEqual(await server.get('state'), before);
});
