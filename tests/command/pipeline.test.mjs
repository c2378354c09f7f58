// Steps and output options on every command, recipes, and standard input and output.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { worldTriangles } from './support/geometry.mjs';
import { readPicture } from './support/pictures.mjs';
import { NAMES, bar, chain, skinnedBar, tube } from './support/rigs.mjs';
import { Folder, assertClose, environment, program, transform } from './support/run.mjs';
import { addTexture, cube, mesh, png } from './support/samples.mjs';

const HALF = tube().indices.length / 6;
const example = (name) => new URL(`../../examples/${name}`, import.meta.url);
const recipe = (members) => JSON.stringify({ version: 1, ...members });
const info = (folder, name) => JSON.parse(folder.run(['info', name, '--json']).stdout);

function characterFiles(place = '') {
  const walk = skinnedBar();
  walk.clip({ name: 'walk', node: 2, values: [0, 1, 0, 1, 1, 0] });
  return new Folder({
    'in.glb': bar(),
    [`${place}walk.glb`]: walk,
    [`${place}bones.json`]: JSON.stringify(chain()),
    [`${place}web.json`]: fs.readFileSync(example('web_character.json')),
  });
}

async function assertWebCharacter(folder) {
  const { json } = await folder.load('out.glb');
  assert.deepEqual(json.skins[0].joints.map((joint) => json.nodes[joint].name), NAMES);
  assert.equal(json.nodes[json.animations[0].channels[0].target.node].name, 'knee');
  assert.ok(json.extensionsRequired.includes('EXT_meshopt_compression'));
  assertClose(json.accessors[json.meshes[0].primitives[0].indices].count / 3, HALF, 1);
}

test('a recipe rigs, adds clips, simplifies and compresses, from its own folder', async () => {
  const folder = characterFiles('art/');
  folder.run('convert in.glb out.glb --recipe art/web.json --report r.json --depfile d'.split(' '));
  await assertWebCharacter(folder);
  assert.deepEqual(folder.json('r.json').steps.map(({ step }) => step), ['rig', 'simplify']);
  assert.match(String(folder.read('d')), /^out.glb: in.glb\W+art\/web.json\W+art\/bones/);
});

test('the C example does the same', async () => {
  const folder = characterFiles();
  const built = path.join(path.dirname(program), 'examples/web_character');
  const words = ['in.glb', 'bones.json', 'walk.glb', 'out.glb'];
  assert.equal(spawnSync(built, words, { cwd: folder.root, env: environment() }).status, 0);
  await assertWebCharacter(folder);
});

test('so do the flags of rig, whose steps on clips wait for its joints', async () => {
  const folder = characterFiles();
  const flags = '--add-clips walk.glb --simplify 50% --skeleton bones.json --compress meshopt';
  folder.run(['rig', 'in.glb', 'out.glb', ...flags.split(' ')]);
  await assertWebCharacter(folder);
});

test('steps run in the order given, with a recipe where it stands', async () => {
  const steps = [{ step: 'transform', matrix: 'scale:2' }];
  const folder = new Folder({ 'in.glb': mesh(), 'r.json': recipe({ steps }) });
  const flags = '--transform move:1,0,0 --recipe r.json --transform move:0,0,5';
  folder.run(['convert', 'in.glb', 'out.glb', ...flags.split(' ')]);
  assertClose(worldTriangles(await folder.load('out.glb')), [2, 0, 5, 4, 0, 5, 2, 2, 5]);
});

test('a recipe takes numbers, lists, switches and input options, and flags win', async () => {
  const folder = new Folder({
    'in.glb': cube(),
    'r.json': recipe({
      input: { scale: 2 },
      steps: [
        { step: 'weld', distance: 0.001, 'across-seams': true },
        { step: 'transform', matrix: [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 3, 0, 0, 1] },
        { step: 'simplify', triangles: 12, lock: ['borders', 'seams'] },
      ],
      output: { compress: 'draco', embed: false },
    }),
  });
  folder.run('convert in.glb out.glb --compress none --recipe r.json'.split(' '));
  const { counts, bounds, extensions } = info(folder, 'out.glb');
  assertClose([counts.vertices, bounds.min, bounds.max], [8, 3, 0, 0, 5, 2, 2]);
  assert.deepEqual(extensions, []);
});

for (const [members, message] of [
  [{ steps: [{ step: 'simplfy' }] }, /r.json: \/steps\/0\/step: .*did you mean simplify/],
  [{ steps: [{ step: 'optimize' }] }, /it is an option of "output"/],
  [{ steps: [{ step: 'weld', distanse: 1 }] }, /\/steps\/0\/distanse: .*did you mean distance/],
  [{ steps: [{ step: 'weld', by: 1 }] }, /it has distance, across-seams/],
  [{ steps: [{ step: 'weld', distance: -1 }] }, /\/distance: needs a distance from 0 up/],
  [{ steps: [{ step: 'normals', mode: {} }] }, /must be a string or a number/],
  [{ steps: [{ step: 'simplify' }] }, /\/steps\/0: .*needs "triangles"/],
  [{ steps: [{}] }, /"step"/],
  [{ output: { compress: 'zip' } }, /\/output\/compress: takes auto\|none/],
  [{ step: [] }, /the keys here are version, input, steps and output/],
  [{ version: 2 }, /version 2/],
]) {
  test(`the recipe ${JSON.stringify(members)} is refused`, () => {
    const folder = new Folder({ 'in.glb': mesh(), 'r.json': recipe(members) });
    const words = 'convert in.glb out.glb --recipe r.json'.split(' ');
    assert.match(folder.run(words, { status: 1 }).stderr, message);
    assert.deepEqual(folder.list(), ['in.glb', 'r.json']);
  });
}

test('a recipe for a model can be previewed, without its output options', () => {
  const text = recipe({ steps: [{ step: 'edges' }], output: { preset: 'web' } });
  const folder = new Folder({ 'in.glb': cube(), 'r.json': text });
  const { stdout, stderr } = folder.run('info in.glb --json --recipe r.json'.split(' '));
  assert.equal(JSON.parse(stdout).counts.lines, 12);
  assert.match(stderr, /this command does not do/);
});

test('optimize compares with the source, and not with what its steps made', async () => {
  const sizes = async (...steps) => (
    (await transform('optimize', bar(), '--report', 'r.json', ...steps)).folder.json('r.json'));
  const [whole, half] = [await sizes(), await sizes('--simplify', '50%')];
  assert.deepEqual(half.before, whole.before);
  assert.ok(half.after.geometry < whole.after.geometry);
});

test('optimize counts added files in the size before, and sums up a package too', () => {
  const moving = cube();
  moving.json.nodes[0].name = 'crate';
  const still = moving.toGlb();
  moving.clip({ node: 0, times: [0, 1, 2], values: [0, 0, 0, 1, 0, 0, 1, 1, 0] });
  const folder = new Folder({ 'in.glb': still, 'more.glb': moving });
  const run = (out, ...steps) => {
    const { stdout } = folder.run(['optimize', 'in.glb', out, '--report', 'r.json', ...steps]);
    assert.match(stdout, /^ {2}total .*%$/m);
    const { before, after } = folder.json('r.json');
    const added = steps.length > 0 ? folder.read('more.glb').length : 0;
    assert.deepEqual([before.total, after.total], [still.length + added, folder.read(out).length]);
    return before;
  };
  const { geometry } = run('out.glb');
  // Three keys of a time and a vector. Carried into the model's frame, that is of doubles.
  for (const [flag, cubes, width] of [['--add-model', 2, 4], ['--add-clips', 1, 8]]) {
    const before = run('out.glb', flag, 'more.glb');
    assert.deepEqual([before.geometry, before.motion], [cubes * geometry, 3 * (4 + 3 * width)]);
  }
  run('out.usdz');
  run('out.usdz', '--add-model', 'more.glb');
});

test('textures and levels of detail need no codec', () => {
  const gltf = addTexture(bar(), { uri: 'a.png' });
  const folder = new Folder({ 'in.glb': gltf, 'a.png': png(64, 32) });
  folder.run('convert in.glb out.glb --max-texture 16 --lods 50%'.split(' '));
  const { images, counts, extensions } = info(folder, 'out_lod1.glb');
  assertClose([images[0].width, images[0].height, counts.triangles], [16, 8, HALF], 1);
  assert.deepEqual(extensions, []);
});

for (const [call, output] of [
  ['render --size 8', 'a.png'], ['render --size 8 --to webp', 'a.webp'], ['model', 'a.json'],
  ['pose --to stl', 'a.stl'], ['mesh --weld', 'a.glb'], ['simulate --to 0.1 --to gltf', 'a.gltf'],
]) {
  test(`${call} takes a folder`, () => {
    const folder = new Folder({ 'in/deep/a.glb': cube() });
    const words = [...call.split(' '), '--', 'in', 'out'];
    assert.match(folder.run(words).stdout, /^1 done/);
    assert.ok(folder.read(`out/deep/${output}`).length > 0);
    assert.match(folder.run(words).stdout, /^0 done, 1 up to date/);
  });
}

test('a folder is redone when its steps change places, or its recipe changes', () => {
  const folder = new Folder({ 'in/a.glb': cube(), 'r.json': recipe({}) });
  const run = (flags) => folder.run(`convert in out --recipe r.json ${flags}`.split(' ')).stdout;
  run('--weld --merge');
  assert.match(run('--merge --weld'), /^1 done/);
  assert.match(run('--merge --weld'), /^0 done/);
  folder.write('r.json', recipe({ steps: [{ step: 'edges' }] }));
  assert.match(run('--merge --weld'), /^1 done/);
});

function pipe(folder, call, input) {
  return spawnSync(program, call.split(' '), { cwd: folder.root, env: environment(), input });
}

test('- is standard input and output, and the summary then goes to standard error', () => {
  const folder = new Folder({ 'in.glb': cube() });
  folder.run(['optimize', 'in.glb', 'out.glb']);
  const { stdout, stderr } = pipe(folder, 'optimize - -', folder.read('in.glb'));
  assert.deepEqual(stdout, folder.read('out.glb'));
  assert.match(String(stderr), /^Size/);
  assert.equal(pipe(folder, 'convert in.glb - --to stl').stdout.length, 84 + 50 * 12);
  assert.equal(readPicture(pipe(folder, 'render in.glb - --size 12x7').stdout).width, 12);
  assert.deepEqual(folder.list(), ['in.glb', 'out.glb']);
});

test('a model on standard input reaches no file unless --root says where', () => {
  const folder = new Folder({ 'a.png': png(), 'a.mtl': 'newmtl m\nmap_Kd a.png\n' });
  const obj = 'mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n';
  const images = (call) => JSON.parse(pipe(folder, call, obj).stdout).counts.images;
  assert.deepEqual([images('info - --json'), images('info - --json --root .')], [0, 1]);
});

for (const [call, message] of [
  ['convert in.glb - --lods 50%', /OUT must be a file/],
  ['convert in.glb - --depfile d', /no use for --depfile/],
  ['render in.glb - --to glb', /must end in .png, .webp or .jpg/],
  ['rig . out --save-skeleton s.json', /a folder has many models/],
  ['pose in.glb out.obj --preset web', /must end in .glb, .gltf, .usdz or .usda/],
]) {
  test(`"${call}" is a wrong call`, () => {
    const folder = new Folder({ 'in.glb': mesh() });
    assert.match(folder.run(call.split(' '), { status: 2 }).stderr, message);
    assert.deepEqual(folder.list(), ['in.glb']);
  });
}
