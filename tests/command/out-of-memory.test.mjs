// Whichever allocation fails, there is an error, with no crash, no leak and no file left.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { dataUri } from './support/builder.mjs';
import {
  LINUX_ONLY, contentsOf, isSanitized, runIn, runWithFault, tool,
} from './support/faults.mjs';
import { SIDE_FILES, everything, pack } from './support/mutants.mjs';
import { figure, limb, puppet, statue } from './support/people.mjs';
import { Folder, environment } from './support/run.mjs';
import { addTexture, mesh, png, repeat, vertexCount } from './support/samples.mjs';
import { COMPANIONS, SETTINGS, character, specimens } from './support/specimens.mjs';
import { looksSpecimen } from './support/usd-looks.mjs';

const SPECIMENS = specimens();

function exhaust(files, words) {
  // Thousands of rounds would otherwise spend most of their time on AddressSanitizer's own records.
  const env = environment();
  env.ASAN_OPTIONS += ':quarantine_size_mb=4:malloc_context_size=0';
  const { status, stdout, stderr } = runIn(new Folder(files), tool('exhaust'), words, env);
  assert.equal(status, 0, stderr);
  assert.ok(Number(stdout) > 5, `there were only ${stdout} allocations`);
}

for (const [name, contents] of Object.entries(SPECIMENS)) {
  test(`each allocation may fail in reading ${name}`, () => {
    exhaust({ [name]: contents, ...COMPANIONS }, [name, 'load']);
  });
}

test("each allocation may fail in reading a USD stage's materials", () => {
  const images = { 'wood.png': png(), 't1001.png': png(), 't1002.png': png(4, 2) };
  exhaust({ 'in.usda': looksSpecimen(), ...images }, ['in.usda', 'load']);
});

for (const operation of [
  'save out.glb', 'save out.gltf', 'save out.obj', 'save out.stl', 'save out.ply', 'save out.gbo',
  'save out.usda', 'save out.usdz', 'save out.3mf',
  'add-clips in.glb', 'transform', 'merge', 'weld', 'normals smooth', 'normals flat', 'tangents',
  'normals crease', 'place center', 'place ground', 'place height',
  'edges', 'simplify', 'model out.json', 'model out.obj',
  'compress none', 'compress quantize', 'compress meshopt', 'compress draco',
  'compress meshopt-khr', 'optimize out.glb',
  'check text', 'check json',
  'rig heat', 'rig envelope', 'pose pose.json', 'simulate bodies.json',
  'render out.png', 'recipe recipe.json',
]) {
  test(`each allocation may fail in: ${operation}`, () => {
    exhaust({ 'in.glb': character(), ...SETTINGS }, ['in.glb', ...operation.split(' ')]);
  });
}

test('each allocation may fail in adding colliders to an L', () => {
  const obj = 'v 0 0 0\nv 9 0 0\nv 9 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nf 1 2 3 4 5 6\n';
  exhaust({ 'in.obj': obj }, ['in.obj', 'colliders']);
});

test('each allocation may fail in fitting shapes', () => {
  const obj = 'v 0 0 0\nv 9 0 0\nv 9 1 0\nv 1 1 0\nv 1 3 0\nv 0 3 0\nv 0 0 9\nv 1 0 9\nv 0 4 9\n' +
    'o ell\nf 1 2 3 4 5 6\no rod\nf 7 8 9\n';
  const bodies = JSON.stringify({ bodies: [{ node: 'ell' }, { node: 'rod', shape: 'cylinder' }] });
  exhaust({ 'in.obj': obj, 'bodies.json': bodies }, ['in.obj', 'simulate', 'bodies.json']);
});

test('each allocation may fail in fitting a skeleton', () => {
  const { bones, parts } = figure({ droop: 60 });
  const blade = limb([0.5, 0.83, 0], [0.5, 0.83, 0.5], [[0, 0.02], [1, 0.02]]);
  const sword = { bone: 'leftHand', ...blade };
  exhaust({ 'in.glb': puppet({ bones, parts: [...parts, sword] }) }, ['in.glb', 'fit']);
});

test('each allocation may fail in moving a humanoid into another body', () => {
  const model = puppet(figure());
  model.clip({ node: 1, values: [0, 0.92, 0, 0, 0.92, 1] });
  const files = { 'in.glb': statue(figure({ droop: 60 })), 'model.glb': model };
  exhaust(files, ['in.glb', 'refit', 'model.glb']);
});

test('each allocation may fail in a ragdoll', () => {
  const model = puppet(figure());
  model.clip({ node: 1, values: [0, 0.92, 0, 0, 0.92, 1] });
  exhaust({ 'in.glb': model }, ['in.glb', 'ragdoll']);
});

test('each allocation may fail in a diff', () => {
  // They differ only in an image and a tiny part, so that each round takes few samples.
  const [a, b] = [4, 8].map((width) => {
    const gltf = mesh();
    addTexture(gltf, { uri: dataUri(png(32 * width, 2), 'image/png') });
    gltf.clip({ values: [0, 0, 0, 0, 1, 0] });
    gltf.addRoot({ name: `chip${width}`, mesh: 0, scale: repeat([width / 1000], 3) });
    return gltf;
  });
  exhaust({ 'a.glb': a, 'b.glb': b }, ['a.glb', 'diff', 'b.glb']);
});

test('each allocation may fail in adding a model and editing materials', () => {
  const gltf = character();
  gltf.use('KHR_materials_variants', 'KHR_animation_pointer');
  gltf.json.extensions = { KHR_materials_variants: { variants: [{ name: 'red' }] } };
  gltf.json.extras = { notes: { by: 'Ann' } };
  gltf.primitive.extensions =
    { KHR_materials_variants: { mappings: [{ material: 0, variants: [0] }] } };
  gltf.attribute('COLOR_0', 'VEC3', repeat([1, 0, 0], vertexCount(gltf)));
  gltf.clip({ name: 'glow', pointer: '/materials/0/emissiveFactor', values: [0, 0, 0, 1, 1, 1] });
  const edits = ['color-map=paint.tga', 'roughness-map=wood.png', 'occlusion-map=wood.png',
    'metallic-map=none', 'vertex-colors=false', 'vertex-colors=true'];
  const steps = [{ step: 'add-model', file: 'in.glb' },
    ...edits.map((edit) => ({ step: 'material', set: `*:${edit}` }))];
  exhaust({ 'in.glb': gltf, 'edits.json': JSON.stringify({ steps }), ...COMPANIONS },
    ['in.glb', 'recipe', 'edits.json']);
});

test('each allocation may fail in removing joints and attributes', () => {
  const steps = [...['foot', 'knee', 'hip'].map((nodes) => ({ step: 'remove-nodes', nodes })),
    { step: 'remove-attributes', attributes: 'unused,uvs,normals,morphs' }];
  exhaust({ 'in.glb': character(), 'edits.json': JSON.stringify({ steps }) },
    ['in.glb', 'recipe', 'edits.json']);
});

test('each allocation may fail in checking the rules of a glTF that breaks one', () => {
  const model = everything();
  model.json.accessors[0].max[1] = 2;
  exhaust({ 'in.glb': pack(model), ...SIDE_FILES }, ['in.glb', 'check', 'json']);
});

function outputsOf(folder, words, fault) {
  fs.rmSync(folder.path('out'), { recursive: true, force: true });
  fs.mkdirSync(folder.path('out'));
  const result = runWithFault(folder, [...words, '--threads', '1'], fault);
  return { ...result, files: contentsOf(folder, 'out') };
}

// The library takes its own memory with realloc, which leaves malloc to the program and the codecs.
for (const [call, stride] of [
  ['optimize in.glb out/a.glb --compress meshopt --textures png --max-texture 2', 3],
  ['convert in.glb out/a.glb --compress draco', 197],
  ['convert draco.glb out/a.glb', 41],
  ['convert scene.dae out/a.glb', 1],
  ['render in.glb out/a.webp --size 16', 3],
]) {
  const skip = isSanitized || LINUX_ONLY.skip;
  test(`malloc may fail within the codecs: ${call}`, { skip }, () => {
    const folder = new Folder({ 'in.glb': character(), ...SPECIMENS, ...COMPANIONS });
    const whole = outputsOf(folder, call.split(' '), {}).files;
    let refusals = 0;
    for (let at = 1, struck = true; struck; at += stride) {
      const result = outputsOf(folder, call.split(' '), { CALL: 'malloc', AT: at });
      const refused = result.status === 1 && /memory/.test(result.stderr);
      assert.ok(refused || result.status === 0, `at ${at}: ${result.stderr}`);
      assert.ok(isDeepStrictEqual(result.files, refused ? {} : whole), `the files differ at ${at}`);
      refusals += refused;
      struck = result.struck;
    }
    assert.ok(refusals > 2);
  });
}
