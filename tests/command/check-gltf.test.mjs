// The rules of glTF in `check`, with the Khronos validator as the oracle.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import {
  SIDE_FILES, containerMutants, documentMutants, everything, pack,
} from './support/mutants.mjs';
import { Folder, environment, program } from './support/run.mjs';
import { mesh, png } from './support/samples.mjs';
import { validate } from './support/validate.mjs';

// One mutant in this many is tried. Set it to 1 to try them all.
const STEP = Number(process.env.MESHWRIGHT_MUTANT_STEP ?? 13);

function brokenRules(folder, name) {
  const { stdout, status } = spawnSync(program, ['check', name, '--json'],
    { cwd: folder.root, env: environment(), encoding: 'utf8' });
  const { findings, passed } = JSON.parse(stdout);
  assert.equal(status, passed ? 0 : 1);
  return findings.filter(({ code }) => /^[A-Z]/.test(code));
}

/** Returns how many of the files have errors. */
async function assertAgreement(mutants, name = 'model.glb') {
  const folder = new Folder(SIDE_FILES);
  let invalid = 0;
  for (const [fault, make] of mutants) {
    folder.write(name, make());
    // The validator throws on some broken files.
    const expected = await validate(folder.path(name)).catch((error) => [String(error)]);
    const found = brokenRules(folder, name);
    assert.equal(found.length > 0, expected.length > 0,
      `${fault}\nvalidator: ${expected}\nours: ${JSON.stringify(found)}`);
    invalid += Number(expected.length > 0);
  }
  return invalid;
}

test('a valid file that uses every part of glTF passes', async () => {
  const folder = new Folder({ ...SIDE_FILES, 'model.glb': pack(everything()) });
  assert.deepEqual(await validate(folder.path('model.glb')), []);
  folder.run(['check', 'model.glb']);
});

test('single changes to a document are errors just when the validator says so', async () => {
  const mutants = documentMutants(everything()).filter((_, i) => i % STEP === 0);
  const invalid = await assertAgreement(mutants);
  assert.ok(invalid > mutants.length / 2 && invalid < mutants.length * 0.9, `${invalid} invalid`);
});

test('and so are changes to the container', async () => {
  const mutants = containerMutants(everything());
  assert.equal(await assertAgreement(mutants), mutants.length - 2);
});

test('and so are URIs of each form', async () => {
  const data = Buffer.alloc(4);
  const uris = [
    dataUri(data), dataUri(data, 'application/gltf-buffer'), dataUri(data, 'text/plain'),
    dataUri(data, ''), dataUri(data.subarray(1)), dataUri(data).slice(0, -1),
    dataUri(data).slice(0, -2), dataUri(data).replace('AA', 'A A'),
    dataUri(data).replace('AA', 'A!'), 'data:application/octet-stream,%00%00ab', 'side file.png',
    'side%20file.png', './side%20file.png', 'Side%20File.png', 'none.bin', '',
    '.\\side%20file.png', '1:b.bin',
  ];
  const asset = { version: '2.0' };
  const make = (uri) => JSON.stringify({ asset, buffers: [{ byteLength: 4, uri }] });
  await assertAgreement(uris.map((uri) => [uri, () => make(uri)]), 'model.gltf');
});

test('faults that converting mends are reported with their code and place', async () => {
  const faults = [
    ['ACCESSOR_MAX_MISMATCH', '/accessors/0/max/1', (json) => { json.accessors[0].max[1] = 2; }],
    ['MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS',
      '/meshes/0/primitives/0/attributes/POSITION', (json) => { delete json.accessors[0].min; }],
    ['UNDECLARED_EXTENSION', '/nodes/2/extensions/ACME_glow',
      (json) => { json.nodes[2].extensions = { ACME_glow: {} }; }],
    ['ROTATION_NON_UNIT', '/nodes/1/rotation', (json) => { json.nodes[1].rotation[3] = 0.5; }],
    ['SKIN_SKELETON_INVALID', '/skins/0/skeleton', (json) => { json.skins[0].skeleton = 2; }],
    ['IO_ERROR', '/images/2/uri', (json) => { json.images[2].uri = 'gone.png'; }],
  ];
  for (const [code, place, edit] of faults) {
    const model = everything();
    edit(model.json);
    const folder = new Folder({ ...SIDE_FILES, 'model.glb': pack(model) });
    const found = brokenRules(folder, 'model.glb');
    assert.deepEqual(found.map((finding) => [finding.code, finding.place]), [[code, place]]);
    const [expected] = await validate(folder.path('model.glb'));
    assert.ok(expected.startsWith(`${code} ${place}:`), expected);
  }
});

test('repeats are counted, and the first is named', () => {
  const gltf = mesh();
  gltf.attribute('NORMAL', 'VEC3', [0, 0, 1, 0, 0, 2, 0, 3, 0]);
  const [found, ...others] = brokenRules(new Folder({ 'model.glb': gltf }), 'model.glb');
  assert.deepEqual([found.code, found.count, others], ['ACCESSOR_VECTOR3_NON_UNIT', 2, []]);
  assert.match(found.message, /element 1 has the length 2/);
});

test('an image that ends before its pixels is an error', async () => {
  const gltf = mesh();
  gltf.add('images', { uri: 'cut.png' });
  const folder = new Folder({ 'model.gltf': gltf, 'cut.png': png().subarray(0, 30) });
  assert.match((await validate(folder.path('model.gltf')))[0], /^IMAGE_UNEXPECTED_EOS/);
  assert.equal(brokenRules(folder, 'model.gltf')[0].code, 'IMAGE_UNEXPECTED_EOS');
});

test('a chain of 100,000 joints is checked without recursion, as is a loop of them', () => {
  const count = 100000;
  const nodes = Array.from({ length: count }, (_, i) => ({ children: [(i + 1) % count] }));
  const skins = [{ joints: [...nodes.keys()], skeleton: 0 }];
  const json = { asset: { version: '2.0' }, nodes, skins };
  const folder = new Folder({ 'loop.gltf': JSON.stringify(json) });
  nodes[count - 1] = {};
  folder.write('chain.gltf', JSON.stringify(json));
  assert.deepEqual(brokenRules(folder, 'chain.gltf'), []);
  assert.deepEqual(brokenRules(folder, 'loop.gltf').map((f) => [f.code, f.count]),
    [['NODE_LOOP', count]]);
});
