// The command line, the report, and info.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';
import { addTexture, cube, mesh, png } from './support/samples.mjs';

const wrongCalls = [
  ['', /Usage/],
  ['frobnicate in.glb', /no command "frobnicate"/],
  ['convert in.glb', /needs IN OUT/],
  ['convert in.glb out.glb more.glb', /"more.glb" is one too many/],
  ['convert in.glb out.txt', /must end in/],
  ['model in.glb out.glb', /must end in \.json or \.obj/],
  ['convert in.glb out.glb --fast', /no option --fast/],
  ['convert in.glb out.glb --json', /convert has no option --json/],
  ['optimise in.glb out.glb', /did you mean optimize\?/],
  ['in.glb out.glb', /put one first/],
  ['convert in.glb -o out.glb', /files follow the command/],
  ['convert in.glb out.glb --add-clip=in.glb', /did you mean --add-clips\?/],
  ['convert in.glb out.glb --bodies b.json', /which is for simulate$/m],
  ['convert in.glb out.glb \u2013quiet', /"\u2013quiet" is one too many/],
  ['convert in.glb out.glb --add-clips a.fbx b.fbx', /--add-clips before each/],
  ['convert in.glb out.glb --report ./in.glb', /--report would overwrite/],
  ['convert in.glb out.glb --report r --depfile r', /would overwrite r/],
  ['mesh in.glb out.glb --weld 1mm', /--weld needs a number/],
  ['mesh in.glb out.glb --report r.json', /needs a step/],
  ['convert in.glb out.glb --threads', /needs N/],
  ['convert in.glb out.glb --threads 0', /whole number/],
  ['convert in.glb out.glb --quiet=1', /takes no value/],
  ['pose in.glb out.glb --time nan', /needs a number/],
  ['pose in.glb out.glb --morph smile', /name and a number/],
];
for (const [call, message] of wrongCalls) {
  test(`"${call}" is a wrong call`, () => {
    const folder = new Folder({ 'in.glb': mesh() });
    const { stdout, stderr } = folder.run(call.split(' ').filter(Boolean), { status: 2 });
    assert.match(stderr, message);
    assert.deepEqual([stdout, folder.list()], ['', ['in.glb']]);
  });
}

test('help goes to standard output', () => {
  assert.match(new Folder().run(['--help']).stdout, /convert[^]*info[^]*pose[^]*model/);
  assert.match(new Folder().run(['pose', '--help']).stdout, /--clip/);
});

test('options may stand anywhere, until "--"', () => {
  const folder = new Folder({ 'in.glb': mesh() });
  folder.run(['--embed', '--threads', '2', 'convert', 'in.glb', '--quiet', '--', '-out.gltf']);
  assert.deepEqual(folder.list(), ['-out.gltf', 'in.glb']);
});

test('--quiet hides warnings, and --report still has them', () => {
  const gltf = mesh();
  gltf.json.nodes[0].rotation = [0, 0, 0, 2];
  const folder = new Folder({ 'in.glb': gltf });
  const { stderr } = folder.run(['convert', 'in.glb', 'o.glb', '--quiet', '--report', 'r.json']);
  const report = folder.json('r.json');
  assert.equal(stderr, '');
  assert.deepEqual([report.ok, report.output_bytes], [true, folder.read('o.glb').length]);
  assert.match(report.warnings[0].message, /\/nodes\/0\/rotation/);
});

test('--report tells of a failure', () => {
  const folder = new Folder();
  folder.run(['info', 'a "é".glb', '--report', 'report.json'], { status: 1 });
  const { ok, error } = folder.json('report.json');
  assert.equal(ok, false);
  assert.match(error, /a "é"\.glb/);
});

function described() {
  const gltf = addTexture(cube());
  gltf.use('ACME_tag');
  gltf.json.materials[0].name = 'paint';
  gltf.addRoot({ name: 'twin', mesh: 0, translation: [5, 0, 0], scale: [1, 2, -3] });
  gltf.clip({ name: 'slide', times: [0, 2.5], values: [0, 0, 0, 1, 1, 1] });
  return new Folder({ 'in.glb': gltf });
}

test('info --json gives counts, bounds and bytes', () => {
  const folder = described();
  const { counts, bounds, bytes, images, clips, extensions } =
    JSON.parse(folder.run(['info', 'in.glb', '--json']).stdout);
  assert.deepEqual([counts.vertices, counts.triangles, counts.drawn_triangles], [24, 12, 24]);
  assert.deepEqual(bounds, { min: [0, 0, -3], max: [6, 2, 1] });
  assert.deepEqual([bytes.file, bytes.vertices, bytes.indices, bytes.images],
    [folder.read('in.glb').length, 24 * (12 + 12 + 8), 36 * 2, png().length]);
  assert.deepEqual([images[0].width, images[0].height], [4, 2]);
  assert.deepEqual(clips, [{ name: 'slide', duration: 2.5, channels: 1 }]);
  assert.deepEqual(extensions, ['ACME_tag']);
});

test('info names what is in the file', () => {
  const { stdout } = described().run(['info', 'in.glb']);
  for (const part of [/twin/, /paint/, /slide/, /ACME_tag/, /4 ?[x×] ?2/]) {
    assert.match(stdout, part);
  }
});

test('a file with nothing in it passes through every command', async () => {
  const folder = new Folder({ 'in.gltf': '{"asset":{"version":"2.0"}}' });
  assert.equal(JSON.parse(folder.run(['info', 'in.gltf', '--json']).stdout).bounds, null);
  for (const command of ['convert', 'pose']) {
    folder.run([command, 'in.gltf', 'out.glb']);
    assert.deepEqual(Object.keys((await folder.load('out.glb')).json), ['asset']);
  }
  folder.run(['model', 'in.gltf', 'out.json']);
  assert.deepEqual(folder.json('out.json').placements, []);
});

test('info shows the millimetres of survey coordinates', () => {
  const folder = new Folder({ 'in.obj': 'v 500000.123 5400000.456 0.25\n' });
  assert.match(folder.run(['info', 'in.obj']).stdout, /min +500000\.123, 5400000\.456, 0\.25$/m);
});

test('render warns once of a missing image', () => {
  const folder = new Folder({ 'in.gltf': addTexture(mesh(), { uri: 'gone.png' }) });
  const { stderr } = folder.run(['render', 'in.gltf', 'out.png', '--size', '8']);
  assert.equal(stderr.match(/gone\.png/g).length, 1);
});

test('a folder that is missing from OUT is named as the cause', () => {
  const folder = new Folder({ 'in.glb': mesh() });
  const { stderr } = folder.run(['convert', 'in.glb', 'new/out.glb'], { status: 1 });
  assert.match(stderr, /new\/out\.glb: .*its folder does not exist/);
});
