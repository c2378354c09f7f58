// What users type on Windows. Under Wine, the drive Z: is the root.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fbx, assertTriangle, triangleAt } from '../support/fbx.mjs';
import { worldTriangles } from '../support/geometry.mjs';
import { textured, tree, triangle } from '../support/library.mjs';
import { Folder, INTERRUPTED, program } from '../support/run.mjs';
import { cube, png } from '../support/samples.mjs';

const onDrive = (folder, name) => `Z:${folder.path(name).replaceAll('/', '\\')}`;

test('an FBX is converted and optimised at a path in two scripts', async () => {
  const fbx = new Fbx();
  fbx.mesh('pièce', { 'Lcl Translation': [1.5, -2, 3] });
  const folder = new Folder({ 'données/modèle 模型 🙂.fbx': fbx.toBinary() });
  for (const command of ['convert', 'optimize']) {
    folder.run([command, 'données\\modèle 模型 🙂.fbx', onDrive(folder, 'modèle 模型.glb')]);
    const model = await folder.load('modèle 模型.glb');
    assert.ok(model.json.nodes.some(({ name }) => name === 'pièce'));
    assertTriangle(worldTriangles(model)[0], triangleAt(1.5, -2, 3));
  }
  assert.deepEqual(folder.list(), ['données', 'modèle 模型.glb']);
  assert.match(folder.run(['info', '无.glb'], { status: 1 }).stderr, /error: 无\.glb: /);
});

test('side files are found and named, whatever form the path has', async () => {
  const folder = new Folder({ ...textured('in.d/'), 'out/note.txt': '' });
  for (const spell of [(name) => `.\\${name.replace('/', '\\')}`, (name) => `Z:${name}`,
    (name) => onDrive(folder, name), (name) => onDrive(folder, name).slice(2),
    (name) => `\\\\?\\${onDrive(folder, name)}`]) {
    folder.run(['convert', spell('in.d/box.obj'), spell('out/a.gltf'), '--strict']);
    const { json } = await folder.load('out/a.gltf');
    assert.deepEqual([json.buffers[0].uri, json.images[0].uri], ['a.bin', 'a_0.png']);
    ['a.gltf', 'a.bin', 'a_0.png'].forEach((name) => fs.rmSync(folder.path(`out/${name}`)));
  }
});

test('a folder is up to date however it is spelled', () => {
  const folder = new Folder({ ...textured('modèles/sub/'), 'modèles/a.obj': triangle() });
  const out = '新/web';
  assert.match(folder.run(['convert', onDrive(folder, 'modèles'), onDrive(folder, out)]).stdout,
    /^2 done/);
  assert.deepEqual(tree(folder, out), ['.meshwright-record', 'a.glb', 'sub/box.glb']);
  for (const names of [['.\\modèles\\', '.\\新\\web\\'], ['MODÈLES', '新/WEB']]) {
    assert.match(folder.run(['convert', ...names]).stdout, /^0 done, 2 up to date/);
  }
});

test('a missing texture that turns up is noticed on a drive', () => {
  const folder = new Folder(textured('in/'));
  fs.rmSync(folder.path('in/wood.png'));
  const words = ['convert', onDrive(folder, 'in'), 'out'];
  folder.run(words);
  assert.match(folder.run(words).stdout, /^0 done/);
  folder.write('in/textures/wood.png', png());
  assert.match(folder.run(words).stdout, /^1 done/);
});

test('a path may be longer than 260 characters', () => {
  const deep = Array(6).fill('long'.repeat(15)).join('/');
  const folder = new Folder(textured(`in/${deep}/`));
  folder.run(['convert', 'in', 'out', '--strict']);
  assert.deepEqual(tree(folder, 'out'), ['.meshwright-record', `${deep}/box.glb`]);
});

test('an input is protected under another letter case', () => {
  const folder = new Folder({ ...textured('in/'), 'in/a.glb': cube() });
  assert.match(folder.run(['convert', 'in', 'IN\\'], { status: 1 }).stderr, /overwrite the input/);
  folder.run(['convert', 'in\\box.obj', 'o.glb', '--report', 'IN\\BOX.OBJ'], { status: 2 });
});

test('a depfile has slashes, and a plain colon after the drive', () => {
  const folder = new Folder(textured('my models/'));
  folder.run(['convert', onDrive(folder, 'my models/box.obj'), '.\\a.glb', '--depfile', '.\\a.d']);
  const [obj, mtl, image] = ['box.obj', 'box.mtl', 'wood.png'].map(
    (name) => `Z:${folder.root}/my\\ models/${name}`);
  assert.equal(folder.read('a.d').toString(),
    `a.glb: ${obj} \\\n  ${mtl} \\\n  ${image}\n${mtl}:\n${image}:\n`);
});

test('a quotation mark that a backslash has kept is explained', () => {
  const { stderr } = new Folder().run(['convert', 'my models" out'], { status: 2 });
  assert.match(stderr, /leave out the \\ before the closing "/);
});

test('a pattern is not expanded to the names of files', () => {
  const folder = new Folder({ 'a.obj': triangle() });
  assert.match(folder.run(['info', '*.obj'], { status: 1 }).stderr, /\*\.obj/);
});

test('pipes carry every byte as it is', () => {
  const folder = new Folder({ 'in.obj': triangle() });
  folder.run(['convert', 'in.obj', 'in.stl']);
  // The header of a binary STL is free. Text mode would join CR LF, and stop at Ctrl-Z.
  const stl = folder.read('in.stl');
  stl.write('\r\n\x1a');
  folder.write('in.stl', stl);
  folder.run(['convert', 'in.stl', 'out.ply']);
  const { stdout } = spawnSync(program, ['convert', '-', '-', '--to', 'ply'], { input: stl });
  assert.deepEqual(stdout, folder.read('out.ply'));
});

test('Ctrl-C leaves whole files alone, and the next run goes on from them', async () => {
  const folder = new Folder(Object.fromEntries(
    Array.from({ length: 100 }, (_, i) => [`in/${i}.obj`, triangle(i + 1)])));
  fs.mkdirSync(folder.path('out'));
  const words = ['convert', 'in', 'out', '--threads', '1', '--report', 'r.json'];
  const child = spawn(program, words, { cwd: folder.root, stdio: 'ignore' });
  const ended = once(child, 'exit');
  while (!tree(folder, 'out').some((name) => /^\d+\.glb$/.test(name)) && child.exitCode === null) {
    await sleep(1);
  }
  child.kill('SIGINT');
  assert.deepEqual(await ended, INTERRUPTED);
  const { status, done, files } = folder.json('r.json');
  assert.equal(status, 'cancelled');
  assert.equal(tree(folder, 'out').length, done + 1);
  const left = files.filter(({ outcome }) => outcome === 'not-finished');
  left.slice(1).forEach(({ input }) => fs.rmSync(folder.path(input)));
  assert.match(folder.run(words).stdout, new RegExp(`^1 done, ${done} up to date`));
});
