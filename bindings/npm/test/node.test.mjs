// The package in Node.
/* global AbortController, AbortSignal */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { readAttribute, readModel } from '../../../tests/command/support/reader.mjs';
import { TRIANGLE, addSkin, mesh, png } from '../../../tests/command/support/samples.mjs';
import { testCancellation, testConversion, testFailures, testMemory } from './scenarios.mjs';
import { ENDLESS, consumer, newFolder, sheetFbx } from './support.mjs';

await import(pathToFileURL(path.join(consumer, 'main.mjs')));
const { check, configure, createScene, engineStatus, load, shutdown } = globalThis.meshwright;

const OBJ = {
  'model/a.obj': Buffer.from('mtllib a.mtl\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\n' +
    'vt 0 0\nf 1/1 2/1 3/1\n'),
  'model/a.mtl': Buffer.from('newmtl red\nmap_Kd maps/a.png\n'),
  'model/maps/a.png': png(),
};

const codesOf = ({ warnings }) => [...new Set(warnings.map(({ code }) => code))];

function readBytes(bytes) {
  return readModel(path.join(newFolder({ 'out.glb': bytes }), 'out.glb'));
}

for (const declare of [testConversion, testCancellation, testFailures, testMemory]) {
  declare((script, argument) => script(argument));
}

test('the package has no dependencies, and runs no script on installing', () => {
  const manifest = JSON.parse(fs.readFileSync(`${consumer}/node_modules/meshwright/package.json`));
  assert.deepEqual(Object.keys(manifest).filter((key) => /dependencies|scripts/i.test(key)), []);
});

test('loads and saves paths and file URLs', async () => {
  const folder = newFolder({ 'modèle 模型.fbx': sheetFbx(3) });
  const scene = await load(path.join(folder, 'modèle 模型.fbx'));
  const target = path.join(folder, '模型.glb');
  assert.deepEqual((await scene.save(target)).written, [target]);
  assert.equal(readAttribute(readModel(target), 'POSITION').length, 9);
  await scene.save(pathToFileURL(path.join(folder, 'a.stl')));
  assert.equal(fs.statSync(path.join(folder, 'a.stl')).size, 84 + 50 * 8);
  assert.equal((await (await load(pathToFileURL(target))).meshes())[0].triangles, 8);
  await assert.rejects(load(path.join(folder, 'no.glb')), { status: 'io', message: /no\.glb/ });
  await assert.rejects(load('https://example.invalid/a.glb'), /nothing is fetched/);
});

test('named files refer to each other, and a missing one is a warning', async () => {
  const scene = await load(OBJ);
  assert.deepEqual(scene.warnings, []);
  const { files } = await scene.save({ name: 'a.obj' });
  const again = await load(new Map(Object.entries(files)), { name: 'a.obj' });
  assert.equal(readBytes((await again.save()).bytes).json.images.length, 1);

  const alone = OBJ['model/a.obj'];
  assert.deepEqual(codesOf(await load(alone, { name: 'a.obj' })), ['material-missing']);
  const error = await load(alone, { name: 'a.obj', strict: true }).catch((thrown) => thrown);
  assert.deepEqual([error.status, codesOf(error)], ['strict', ['material-missing']]);
});

test('an option takes bytes, named files or a path', async () => {
  const scene = await createScene();
  const glb = mesh().toGlb();
  await scene.addModel(glb);
  await scene.addModel(OBJ);
  await scene.addModel(path.join(newFolder({ 'a.glb': glb }), 'a.glb'));
  const { json } = readBytes((await scene.save()).bytes);
  assert.equal(json.nodes.filter((node) => 'mesh' in node).length, 3);
  assert.equal(json.images.length, 1);
});

test('takes and gives arrays, and leaves the caller its own', async () => {
  const scene = await createScene();
  const POSITION = Float32Array.of(9, ...TRIANGLE, 9).subarray(1, -1);
  const indices = Uint16Array.of(1, 2, 0);
  assert.deepEqual(await scene.addMesh({ POSITION, indices }, { name: 'a' }), { mesh: 0, node: 0 });
  assert.deepEqual(await scene.getArray(0, 'POSITION'), Float32Array.from(TRIANGLE));
  assert.deepEqual(await scene.getArray(0, 'indices'), Uint32Array.of(1, 2, 0));

  const copy = await scene.copy();
  const moved = Float64Array.from(POSITION, (value) => value + 0.1);
  await scene.setArrays(0, { POSITION: moved });
  assert.deepEqual(await scene.getArray(0, 'POSITION', 'float64'), moved);
  const { bytes } = await copy.save(null);
  assert.deepEqual(readAttribute(readBytes(bytes), 'POSITION').flat(), TRIANGLE);
  await assert.rejects(scene.setArrays(0, { POSITION: TRIANGLE }), /needs a typed array/);
  await assert.rejects(scene.setArrays(0, { indices: Uint32Array.of(0, 1, 3) }),
    { status: 'argument' });
  await assert.rejects(scene.getArray(0, 'NORMAL'), /NORMAL/);
});

test('lists what a scene has', async () => {
  const gltf = mesh();
  addSkin(gltf);
  gltf.clip({ name: 'walk', node: 1, times: [0, 2], values: [0, 0, 0, 1, 0, 0] });
  const scene = await load(gltf.toGlb());
  assert.deepEqual(await scene.clips(), [{ index: 0, name: 'walk', duration: 2 }]);
  assert.deepEqual((await scene.nodes()).map(({ parent }) => parent), [null, null, 1]);
  const [{ vertices, morphTargets, mode }] = await scene.meshes();
  assert.deepEqual([vertices, morphTargets, mode], [3, 0, 'triangles']);
  assert.deepEqual(await scene.getArray(0, 'JOINTS_0'), new Uint16Array(12));
});

test('a verdict is data', async () => {
  const fbx = sheetFbx(3);
  const scene = await load(fbx);
  assert.equal((await scene.info()).counts.triangles, 8);
  assert.equal((await scene.check({ maxTriangles: 7 })).passed, false);
  assert.equal((await check(fbx, { maxTriangles: 8 })).passed, true);
  assert.equal((await scene.diff(fbx)).same, true);
  await assert.rejects(scene.diff(scene), /against cannot take a Scene/);
});

test('calls run in order, and dispose waits for them', async () => {
  const scene = await load(mesh().toGlb());
  const { signal } = new AbortController();
  const calls = [scene.height(2, { signal }), scene.center({ signal }), scene.info()];
  (scene[Symbol.dispose] ?? scene.dispose).call(scene);
  assert.ok(scene.disposed);
  const { bounds } = (await Promise.all(calls))[2];
  assert.deepEqual([bounds.max[0] - bounds.min[0], bounds.max[0]], [2, 1]);
});

test('a call that is cancelled while it waits leaves at once', async () => {
  const scene = await load(sheetFbx(3));
  const [first, second] = [new AbortController(), new AbortController()];
  const running = scene.simulate({ ...ENDLESS, signal: first.signal });
  const waiting = scene.save({ signal: second.signal });
  second.abort();
  await assert.rejects(waiting, { status: 'cancelled' });
  await assert.rejects(scene.save({ signal: AbortSignal.abort() }), { status: 'cancelled' });
  first.abort();
  await assert.rejects(running, { status: 'cancelled' });
});

test('an exception in onProgress cancels the call', async () => {
  const cause = new Error('no progress bar');
  const onProgress = () => { throw cause; };
  await assert.rejects(load(sheetFbx(3), { onProgress }), { status: 'cancelled', cause });
});

test('shutdown ends the work and the scenes, and the next engine takes new settings', async () => {
  const scene = await load(sheetFbx(3));
  assert.throws(() => configure({ threads: 1 }), /the engine is running/);
  await assert.rejects(scene.simulate({ ...ENDLESS, onProgress: shutdown }), /shutdown/);
  await assert.rejects(scene.save(), /freed by shutdown/);
  assert.throws(() => configure({ threads: 0 }), /from 1 up/);
  configure({ threads: 3 });
  assert.equal((await engineStatus()).threads, 3);
});

test('Node waits for work, and exits when the engine is idle', () => {
  const script = `import { configure, load } from 'meshwright';
    configure({ threads: 3 });
    const [scene, other] = [await load('a.fbx'), await load('a.fbx')];
    scene.save({ optimize: true }).then(() => { console.log('saved'); other.dispose(); });`;
  const options = { cwd: newFolder({ 'a.fbx': sheetFbx(100) }), encoding: 'utf8', timeout: 60_000 };
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], options);
  assert.equal(output, 'saved\n');
});
