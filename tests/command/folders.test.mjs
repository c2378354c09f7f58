// convert and optimize, from a folder to a folder.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { encodeArchive } from './support/alembic-encode.mjs';
import { slider } from './support/alembic.mjs';
import { textured, timeOf, touch, tree, triangle } from './support/library.mjs';
import { Folder, program } from './support/run.mjs';
import { cube, mesh, png, sheet } from './support/samples.mjs';

const RECORD = '.meshwright-record';

/** Runs a call, and returns the inputs that were worked on. */
function redone(folder, call = 'convert in out') {
  folder.run([...call.split(' '), '--report', 'report.json']);
  return folder.json('report.json').files
    .filter(({ outcome }) => outcome !== 'up-to-date').map(({ input }) => input);
}

function converted() {
  const folder = new Folder({ ...textured('in/'), 'in/plain.obj': triangle() });
  assert.deepEqual(redone(folder), ['in/box.obj', 'in/plain.obj']);
  return folder;
}

for (const command of ['convert', 'optimize']) {
  test(`${command} keeps the tree, and gives the bytes of single runs`, async () => {
    const { positions, indices } = sheet(40);
    const folder = new Folder({
      ...textured('in/a b/c/'), 'in/CUBE.GLB': cube().toGlb(), 'in/v1.2.obj': triangle(),
      'in/sheet.gltf': mesh(positions, indices), 'in/notes.txt': 'no model',
      'in/.hidden.obj': triangle(), 'in/.git/kept.obj': triangle(),
    });
    const outputs = {
      'CUBE.glb': 'CUBE.GLB', 'a b/c/box.glb': 'a b/c/box.obj', 'sheet.glb': 'sheet.gltf',
      'v1.2.glb': 'v1.2.obj',
    };
    assert.match(folder.run([command, 'in/', 'new/out', '--threads', '3']).stdout,
      /^4 done, 0 up to date, 0 failed; .* before, .* after\n$/);
    folder.run([command, 'in', 'tight', '--memory', '1', '--threads', '3']);
    assert.deepEqual(tree(folder, 'new/out'), [RECORD, ...Object.keys(outputs)]);
    for (const [output, input] of Object.entries(outputs)) {
      folder.run([command, `in/${input}`, 'single.glb']);
      await folder.load('single.glb');
      assert.deepEqual(folder.read(`new/out/${output}`), folder.read('single.glb'), output);
      assert.deepEqual(folder.read(`tight/${output}`), folder.read('single.glb'), output);
    }
  });
}

test('--to takes a format and a time at once', () => {
  const cache = encodeArchive([slider('cart', [0, 1, 4, 9])]);
  const folder = new Folder({ 'in/a.abc': cache });
  folder.run(['convert', 'in', 'out', '--to', '2', '--to', 'GLTF']);
  assert.deepEqual(tree(folder, 'out'), [RECORD, 'a.bin', 'a.gltf']);
  const { clips } = JSON.parse(folder.run(['info', 'out/a.gltf', '--json']).stdout);
  assert.equal(clips[0].duration, 2);
});

test('a bad file is named, and the rest go on', () => {
  const folder = new Folder({ ...textured('in/'), 'in/bad.glb': Buffer.from('glTF') });
  fs.rmSync(folder.path('in/wood.png'));
  fs.symlinkSync('nowhere', folder.path('in/link.obj'));
  const { stdout, stderr } = folder.run(['convert', 'in', 'out', '--report', 'r.json'],
    { status: 1 });
  assert.match(stdout, /^1 done, 0 up to date, 2 failed/);
  for (const line of [/error: in\/bad\.glb/, /error: in\/link\.obj/, /warning: in\/box.*wood/]) {
    assert.match(stderr, line);
  }
  const report = folder.json('r.json');
  assert.deepEqual(report.files.map(({ outcome, status }) => [outcome, status]),
    [['failed', 'malformed'], ['done', 'ok'], ['failed', 'io']]);
  assert.equal(report.files[1].warnings[0].code, 'image-missing');
  assert.deepEqual([report.ok, report.done, report.failed], [false, 1, 2]);
  assert.deepEqual([report.bytes_before, report.bytes_after],
    [folder.read('in/box.obj').length + folder.read('in/box.mtl').length,
      folder.read('out/box.glb').length]);
  assert.match(folder.run(['convert', 'in', 'out'], { status: 1 }).stdout,
    /^0 done, 1 up to date, 2 failed/);
});

test('a second run writes nothing, however it is spelled', () => {
  const folder = converted();
  const times = () => tree(folder, 'out').map((name) => timeOf(folder, `out/${name}`));
  const before = times();
  assert.deepEqual(redone(folder, 'convert ./in/ out// --to glb --threads 1 --quiet'), []);
  assert.deepEqual(times(), before);
});

const changes = {
  'a newer model': (folder) => touch(folder, 'in/box.obj', 'out/box.glb'),
  'a newer material file': (folder) => touch(folder, 'in/box.mtl', 'out/box.glb'),
  'a newer texture': (folder) => touch(folder, 'in/wood.png', 'out/box.glb'),
  'an older texture': (folder) => fs.utimesSync(folder.path('in/wood.png'), 1000, 1000),
  'a texture that has gone': (folder) => fs.rmSync(folder.path('in/wood.png')),
  'an output that has gone': (folder) => fs.rmSync(folder.path('out/box.glb')),
  'an output that was cut short': (folder) => fs.truncateSync(folder.path('out/box.glb'), 9),
};
for (const [name, change] of Object.entries(changes)) {
  test(`${name} has that model redone, once`, () => {
    const folder = converted();
    change(folder);
    assert.deepEqual(redone(folder), ['in/box.obj']);
    assert.deepEqual(redone(folder), []);
  });
}

for (const [out, found] of [['out', 'textures/wood.png'], ['out', 'WOOD.png'], ['in', 'Wood.jpg'],
  ['in/web', 'Textures/wood.PNG'], ['out', '../maps/wood.png'], ['out', 'tex/new/wood.png']]) {
  test(`a missing texture that turns up as ${found} has its model redone into ${out}`, () => {
    const folder = new Folder({ ...textured('in/'), 'in/plain.obj': triangle() });
    const call = `convert in ${out} --to gltf`;
    fs.rmSync(folder.path('in/wood.png'));
    redone(folder, call);
    folder.write('in/stone.png', png());
    assert.deepEqual(redone(folder, call), []);
    folder.write(`in/${found}`, png());
    assert.deepEqual(redone(folder, call), ['in/box.obj']);
    assert.equal(folder.json(`${out}/box.gltf`).images.length, 1);
    assert.deepEqual(redone(folder, call), []);
  });
}

test('a model of a folder reaches all of IN', () => {
  const folder = new Folder(textured('in/props/', '../shared/wood.png'));
  folder.run(['convert', 'in', 'out', '--to', 'gltf', '--strict']);
  assert.deepEqual(folder.read('out/props/box_0.png'), png());
});

test('a side file that has gone has its model redone', () => {
  const folder = converted();
  redone(folder, 'convert in out --to gltf');
  fs.rmSync(folder.path('out/box_0.png'));
  assert.deepEqual(redone(folder, 'convert in out --to gltf'), ['in/box.obj']);
  assert.deepEqual(redone(folder), []);
});

test('--force, other options and another command redo all', () => {
  const folder = converted();
  for (const call of ['convert in out --force', 'convert in out --scale 2 --up z',
    'convert in out', 'optimize in out', 'convert in out --scale 3 --up z']) {
    assert.equal(redone(folder, call).length, 2, call);
  }
  assert.deepEqual(redone(folder, 'convert --up z --scale 3 in out'), []);
});

test('a damaged record never hides a change', () => {
  const folder = converted();
  const record = folder.read(`out/${RECORD}`).toString('latin1');
  folder.write(`out/${RECORD}`, record.replace(/r [^\0]*wood\.png\0/, ''));
  touch(folder, 'in/wood.png', 'out/box.glb');
  assert.deepEqual(redone(folder), ['in/box.obj']);
  for (const damage of [() => '', () => png(), (text) => text.slice(0, 60),
    (text) => text.replace('record 1', 'record 2')]) {
    folder.write(`out/${RECORD}`, damage(folder.read(`out/${RECORD}`).toString('latin1')));
    assert.equal(redone(folder).length, 2);
  }
});

test('outputs are never inputs, in a folder of IN or in IN itself', () => {
  const folder = new Folder({ 'in/a.obj': triangle(), 'in/out/old.obj': triangle() });
  assert.deepEqual(redone(folder, 'convert in in/out'), ['in/a.obj']);
  assert.deepEqual(redone(folder, 'convert in in/out'), []);
  fs.rmSync(folder.path('in/out'), { recursive: true });
  for (const call of ['optimize in in --lods 100%', 'convert in in --to gltf', 'convert in in']) {
    assert.deepEqual(redone(folder, call), ['in/a.obj']);
    assert.deepEqual(redone(folder, call), []);
  }
  folder.write('in/a.glb', cube());
  assert.match(folder.run(['convert', 'in', 'in'], { status: 1 }).stderr, /input in\/a\.glb/);
});

test('links are followed, but not in circles', () => {
  const folder = new Folder({ 'in/sub/a.obj': triangle(), 'other/b.obj': triangle() });
  const links = { 'in/sub/up': '..', 'in/top': '..', 'in/more': '../other', 'other/back': '../in' };
  Object.entries(links).forEach(([link, target]) => fs.symlinkSync(target, folder.path(link)));
  assert.deepEqual(redone(folder), ['in/more/b.obj', 'in/sub/a.obj']);
});

const clashes = [
  ['convert in out', ['a.obj', 'a.stl'], /in\/a\.obj and in\/a\.stl would both write out\/a\.glb/],
  ['convert in out', ['X/a.obj', 'x/A.obj'], /in\/X\/a\.obj and in\/x\/A\.obj .* letter case/],
  ['convert in out', ['É.obj', 'é.obj'], /in\/É\.obj and in\/é\.obj/],
  ['optimize in out --lods 50%', ['a.obj', 'a_lod1.obj'], /a\.obj and in\/a_lod1\.obj/],
  ['convert in in', ['a.glb'], /of in\/a\.glb would overwrite the input in\/a\.glb/],
  ['convert in .', ['a.glb', 'in/a.obj'], /of in\/in\/a\.obj would overwrite the input in\/a\.glb/],
  ['convert in .', ['A.glb', 'in/a.obj'], /of in\/in\/a\.obj would overwrite the input in\/A\.glb/],
  ['convert in in/web --force', ['a.obj', 'web/a.glb'], /overwrite the input in\/web\/a\.glb/],
  ['optimize in in/web --lods 50%', ['a.obj', 'web/a_lod1.glb'], /input in\/web\/a_lod1\.glb/],
];
for (const [call, names, message] of clashes) {
  test(`"${call}" refuses ${names.join(' with ')}`, () => {
    const folder = new Folder(Object.fromEntries(
      [...names, 'fine.ply'].map((name) => [`in/${name}`, triangle()])));
    const before = tree(folder, '.');
    assert.match(folder.run(call.split(' '), { status: 1 }).stderr, message);
    assert.deepEqual([tree(folder, '.'), folder.list()], [before, ['in']]);
  });
}

test('side files step round the files of IN, even one that began as an output', () => {
  const folder = new Folder({ ...textured('in/', 'box_0.png'), 'in/box.bin': 'mine' });
  const call = 'convert in in --to gltf --force';
  redone(folder, call);
  redone(folder, call);
  assert.equal(folder.json('in/box.gltf').images[0].uri, 'box_0.2.png');
  folder.write('in/box_0.2.png', 'retouched');
  redone(folder, call);
  assert.deepEqual(tree(folder, 'in'), [RECORD, 'box.2.bin', 'box.bin', 'box.gltf', 'box.mtl',
    'box.obj', 'box_0.2.png', 'box_0.3.png', 'box_0.png']);
  assert.deepEqual(['box.bin', 'box_0.2.png'].map((name) => String(folder.read(`in/${name}`))),
    ['mine', 'retouched']);
});

test('a report and a depfile in IN replace only their own kind', () => {
  const folder = new Folder({ 'in/a.obj': triangle(), 'in/notes.txt': 'to do: more' });
  for (const option of ['--report', '--depfile']) {
    const call = ['convert', 'in', 'out', option];
    assert.match(folder.run([...call, 'in/notes.txt'], { status: 2 }).stderr, /would overwrite/);
    folder.run([...call, `in/a${option}`]);
    folder.run([...call, `in/a${option}`]);
  }
  assert.equal(String(folder.read('in/notes.txt')), 'to do: more');
});

test('runs at once take turns, so that the record has every output', async () => {
  const folder = new Folder(Object.fromEntries(
    Array.from({ length: 30 }, (_, i) => [`in/${i}.obj`, triangle(i + 1)])));
  const call = 'convert in in/web --to gltf';
  fs.mkdirSync(folder.path('in/web'));
  const ends = await Promise.all([1, 2, 3].map(
    () => once(spawn(program, call.split(' '), { cwd: folder.root, stdio: 'ignore' }), 'exit')));
  assert.deepEqual(ends.map(([status]) => status), [0, 0, 0]);
  assert.equal(tree(folder, 'in/web').length, 61);
  assert.deepEqual(redone(folder, call), []);
});

test('an output that is a link to an input is refused', () => {
  const folder = new Folder({ 'in/a.obj': triangle(), 'out/note.txt': '' });
  fs.symlinkSync('../in/a.obj', folder.path('out/a.glb'));
  assert.match(folder.run(['convert', 'in', 'out'], { status: 1 }).stderr, /overwrite the input/);
  assert.equal(folder.read('in/a.obj').toString(), triangle());
});

test('folders that will not do are named', () => {
  const folder = new Folder({ 'in/a.obj': triangle(), 'empty/note.txt': '', file: '' });
  for (const [call, status, message] of [
    ['convert empty out', 1, /empty: there is no model/],
    ['convert missing out --to glb', 1, /missing: cannot be read/],
    ['convert in file', 1, /file: the folder cannot be made/],
    ['convert in out.glb', 1, /in: .* folder/],
    ['convert in out --to fbx', 2, /a format that can be written/],
    ['optimize in out --to obj', 2, /\.glb, \.gltf, \.usdz or \.usda/],
    ['convert in/a.obj a.glb --to stl', 2, /--to stl is for/],
  ]) {
    assert.match(folder.run(call.split(' '), { status }).stderr, message);
  }
  assert.deepEqual(folder.list(), ['empty', 'file', 'in']);
});

test('Ctrl-C leaves whole files alone, and the next run goes on from them', async () => {
  const folder = new Folder({ 'in/big.obj': triangle().repeat(9), 'in/small.obj': triangle() });
  folder.write('in/wait.obj', triangle().repeat(3));

  // The second in size is held up, since nobody reads the pipe that it is written to.
  fs.mkdirSync(folder.path('out'));
  await once(spawn('mkfifo', [folder.path('out/wait.glb')]), 'exit');
  const child = spawn(program, ['convert', 'in', 'out', '--threads', '1', '--report', 'r.json'],
    { cwd: folder.root, stdio: 'ignore' });
  const ended = once(child, 'exit');
  while (!fs.existsSync(folder.path('out/big.glb')) && child.exitCode === null) {
    await sleep(5);
  }
  child.kill('SIGINT');
  const pipe = fs.openSync(folder.path('out/wait.glb'), 'r+');
  assert.deepEqual(await ended, [null, 'SIGINT']);
  fs.closeSync(pipe);
  fs.rmSync(folder.path('out/wait.glb'));

  assert.deepEqual(tree(folder, 'out'), [RECORD, 'big.glb']);
  assert.equal(folder.json('r.json').status, 'cancelled');
  assert.deepEqual(redone(folder), ['in/small.obj', 'in/wait.obj']);
});
