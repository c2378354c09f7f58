// --depfile, as the real Make and Ninja read it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { textured, timeOf, touch, triangle } from './support/library.mjs';
import { Folder, program } from './support/run.mjs';
import { addSkin, addTexture, cube, png } from './support/samples.mjs';

const OUT = 'my #1 $out.glb';
const recipe = `"${program}" convert in/box.obj 'my #1 $$out.glb' --depfile out.d`;
const ninjaFile = (more) => `rule convert\n  command = ${recipe}\n  depfile = out.d\n${more}`
  + 'build my$ #1$ $$out.glb: convert\n';
const tools = [
  ['make', 'Makefile', `my\\ \\#1\\ $$out.glb:\n\t${recipe}\n-include out.d\n`],
  ['ninja', 'build.ninja', ninjaFile('')],
  ['ninja', 'build.ninja', ninjaFile('  deps = gcc\n')],
];

/** Runs a build tool, and says whether that wrote the output. */
function rebuilds(folder, tool) {
  const before = fs.existsSync(folder.path(OUT)) ? timeOf(folder, OUT) : 0n;
  const result = spawnSync(tool, [], {
    cwd: folder.root, encoding: 'utf8', env: { ...process.env, MAKEFLAGS: '' },
  });
  assert.ifError(result.error);
  assert.equal(result.status, 0, result.stdout + result.stderr);
  return timeOf(folder, OUT) !== before;
}

tools.forEach(([tool, file, text], index) => {
  for (const image of ['wood.png', 'oak (2) [é] a#b $HOME c:d.png', '50%=half.png']) {
    test(`${tool} (${index}) rebuilds when "${image}" changes, and only then`, () => {
      const folder = new Folder({ ...textured('in/', `maps/${image}`), [file]: text });
      assert.deepEqual([rebuilds(folder, tool), rebuilds(folder, tool)], [true, false]);
      for (const name of [`in/maps/${image}`, 'in/box.mtl', 'in/box.obj']) {
        touch(folder, name, OUT);
        assert.deepEqual([rebuilds(folder, tool), rebuilds(folder, tool)], [true, false], name);
      }
    });
  }

  test(`${tool} (${index}) rebuilds when a texture has gone`, () => {
    const folder = new Folder({ ...textured('in/'), [file]: text });
    rebuilds(folder, tool);
    fs.rmSync(folder.path('in/wood.png'));
    assert.deepEqual([rebuilds(folder, tool), rebuilds(folder, tool)], [true, false]);
  });
});

/** The rules that have prerequisites, each on one line. */
function rules(folder) {
  return folder.read('out.d').toString().replaceAll(' \\\n  ', ' ').split('\n')
    .filter((line) => line.includes(': '));
}

test('every command that writes lists buffers, images and added clips', () => {
  const walk = addSkin(cube());
  walk.clip({ name: 'walk', node: 1, times: [0, 1], values: [0, 0, 0, 1, 1, 1] });
  const folder = new Folder({ 'first.glb': addTexture(addSkin(cube())), 'walk.glb': walk });
  folder.run(['convert', 'first.glb', 'a.gltf']);
  for (const [call, targets] of [
    ['convert a.gltf o.gltf', 'o.gltf'], ['pose a.gltf o.stl', 'o.stl'],
    ['model a.gltf o.json', 'o.json'], ['mesh ./a.gltf o.glb --weld', 'o.glb'],
    ['optimize a.gltf o.glb --lods 50%', 'o.glb o_lod1.glb'],
  ]) {
    folder.run([...call.split(' '), '--add-clips', 'walk.glb', '--depfile', 'out.d']);
    assert.deepEqual(rules(folder), [`${targets}: a.gltf a.bin a_0.png walk.glb`]);
  }
});

test('a folder has a rule for each model, up to date or not', () => {
  const folder = new Folder({ ...textured('in/sub/'), 'in/a.obj': triangle() });
  for (let run = 0; run < 2; run++) {
    folder.run(['convert', 'in', 'out', '--depfile', 'out.d']);
    assert.deepEqual(rules(folder),
      ['out/a.glb: in/a.obj', 'out/sub/box.glb: in/sub/box.obj in/sub/box.mtl in/sub/wood.png']);
    fs.rmSync(folder.path('out.d'));
  }
});

test('a name that a rule cannot hold is an error, and nothing is written', () => {
  const folder = new Folder({
    'a\nb.obj': triangle(), 'a=b.obj': triangle(), 'a.obj': triangle(),
    'c.gltf': addTexture(cube(), { uri: 'c;d.png' }), 'c;d.png': png(),
  });
  const before = folder.list();
  for (const names of [['a\nb.obj', 'o.glb'], ['a=b.obj', 'o.glb'], ['a.obj', '5%.glb'],
    ['c.gltf', 'o.glb']]) {
    const { stderr } = folder.run(['convert', ...names, '--depfile', 'out.d'], { status: 1 });
    assert.match(stderr, /a depfile cannot hold the name/);
  }
  assert.match(folder.run(['info', 'a.obj', '--depfile', 'out.d'], { status: 2 }).stderr,
    /writes no file/);
  assert.deepEqual(folder.list(), before);
});

test('such a name is an error in a folder that is up to date, too', () => {
  const folder = new Folder({ 'in/a\nb.obj': triangle(), 'in/c.obj': triangle() });
  folder.run(['convert', 'in', 'out']);
  assert.match(folder.run(['convert', 'in', 'out']).stdout, /2 up to date/);
  folder.run(['convert', 'in', 'out', '--depfile', 'out.d'], { status: 1 });
  assert.deepEqual(rules(folder), ['out/c.glb: in/c.obj']);
});
