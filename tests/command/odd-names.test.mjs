// Names and paths with quotes, newlines and control characters stay text in every output.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { TextDecoder } from 'node:util';
import { readWithAssimp } from './support/assimp.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { imageBytes } from './support/reader.mjs';
import { Folder, assertClose, environment, program } from './support/run.mjs';
import { TRIANGLE, addMorph, addSkin, addTexture, cube, mesh, png } from './support/samples.mjs';

const ODD = '-"é\'\nv 9 9 9\r\x1b[31m\x7f\x9b\u2028\u202e\u2066 #$%s:\\ ';

function assertHarmless(text) {
  assert.doesNotMatch(text.replaceAll('\n', ''), /[\p{Cc}\u2028-\u202e\u2066-\u2069]/u);
  assert.doesNotMatch(text, /^v 9/m);
}

const strictText = (bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes);

function parse(text) {
  assertHarmless(text);
  return JSON.parse(text);
}

const NAMED = ['nodes', 'meshes', 'materials', 'images', 'skins', 'animations'];

function oddlyNamed(files = {}) {
  const gltf = addSkin(addMorph(addTexture(mesh()), ODD, [0, 0, 1]));
  gltf.clip({ node: 1, values: [0, 0, 0, 0, 1, 0] });
  NAMED.flatMap((list) => gltf.json[list]).forEach((object) => { object.name = ODD; });
  return new Folder({ [`${ODD}.glb`]: gltf, ...files });
}
const IN = `./${ODD}.glb`;

test('glTF keeps odd names, and finds the files that are named after it', async () => {
  const folder = oddlyNamed();
  folder.run(['convert', IN, `./${ODD}.gltf`]);
  const json = parse(strictText(folder.read(`${ODD}.gltf`)));
  assert.deepEqual(NAMED.map((list) => json[list][0].name), NAMED.map(() => ODD));
  assert.deepEqual(folder.read(decodeURIComponent(json.images[0].uri)), png());
  folder.run(['convert', `./${ODD}.gltf`, 'back.glb']);
  assert.deepEqual(imageBytes(await folder.load('back.glb'), 0), png());
});

test('the JSON of info, model and the report keeps odd names', () => {
  const folder = oddlyNamed();
  const info = parse(folder.run(['info', IN, '--json']).stdout);
  assert.deepEqual([info.file, info.clips[0].name, info.meshes[0].morph_targets], [IN, ODD, [ODD]]);
  folder.run(['model', IN, 'out.json', '--report', 'report.json']);
  assert.equal(parse(strictText(folder.read('out.json'))).placements[0].name, ODD);
  assert.equal(parse(strictText(folder.read('report.json'))).input, IN);
});

test('odd names do nothing to a terminal', () => {
  const folder = oddlyNamed({ [`${ODD}2.glb`]: cube(), [`bad/${ODD}.obj`]: 'nonsense' });
  for (const [words, status] of [
    [['info', IN], 0],
    [['optimize', `./${ODD}2.glb`, `./${ODD}3.glb`, '--lods', '50%', '--compress', 'none'], 0],
    [['pose', IN, 'out.glb', '--clip', `${ODD}!`], 1],
    [['convert', 'bad', 'out'], 1],
    [[ODD], 2],
  ]) {
    const { stdout, stderr } = folder.run(words, { status });
    assert.match(stdout + stderr, /"é'\?v 9 9 9\?/);
    assertHarmless(stdout + stderr);
  }
});

test('overlong, surrogate and too large UTF-8 in a path is reported as Latin-1', () => {
  const name = Buffer.from('\xe0\x80\x80\xed\xa0\x80\xf4\x90\x80\x80\xff.obj', 'latin1');
  const folder = new Folder({ 'in/good.glb': mesh() });
  fs.writeFileSync(Buffer.concat([Buffer.from(folder.path('in/')), name]), 'nonsense');
  const { status, stderr } = spawnSync(program, ['convert', 'in', 'out', '--report', 'r.json'],
    { cwd: folder.root, env: environment() });
  assert.equal(status, 1);
  assert.match(strictText(stderr), /error: in\/\?{11}\.obj: line 1/);
  const inputs = parse(strictText(folder.read('r.json'))).files.map(({ input }) => input);
  assert.deepEqual(inputs, ['in/good.glb', `in/${name.toString('latin1')}`]);
});

for (const command of ['convert', 'model']) {
  test(`odd names add nothing to the OBJ that ${command} writes`, () => {
    const folder = oddlyNamed();
    folder.run([command, IN, 'out.obj']);
    const written = folder.list().filter((name) => /\.(obj|mtl)$/.test(name));
    for (const text of written.map((name) => strictText(folder.read(name)))) {
      assertHarmless(text);
      assert.doesNotMatch(text, /\\ *$/m);
    }
    const upright = command === 'model' ? [0, 0, 0, 1, 0, 0, 0, 0, 1] : TRIANGLE;
    assertClose(worldTriangles(readWithAssimp(folder, 'out.obj')), upright);
  });
}

for (const ending of ['obj', 'ply']) {
  test(`a .${ending} finds its texture under an odd name, or is not written`, async () => {
    const folder = new Folder({ 'in.glb': addTexture(mesh()) });
    for (const stem of ['a\nv 9 9 9', 'a\\b']) {
      const { stderr } = folder.run(['convert', 'in.glb', `${stem}.${ending}`], { status: 1 });
      assert.match(stderr, /control character or a backslash/);
      assert.deepEqual(folder.list(), ['in.glb']);
    }
    for (const stem of [' a #"$%20', '-s 1', 'c:d']) {
      folder.run(['convert', 'in.glb', `./${stem}.${ending}`]);
      folder.run(['convert', `./${stem}.${ending}`, 'back.glb', '--strict']);
      assert.deepEqual(imageBytes(await folder.load('back.glb'), 0), png());
    }
  });
}

test('a pose file whose name would break the depfile is refused', () => {
  const folder = new Folder({ 'in.glb': mesh(), 'a\nb.json': '{"bones": {}}' });
  const words = ['pose', 'in.glb', 'out.glb', '--pose', 'a\nb.json', '--depfile', 'out.d'];
  assert.match(folder.run(words, { status: 1 }).stderr, /depfile cannot hold the name "a\?b.json"/);
  assert.deepEqual(folder.list(), ['a\nb.json', 'in.glb']);
});
