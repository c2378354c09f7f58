// Models at the edges of what optimising meets, judged by the validator and the codecs' decoders.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Gltf, dataUri } from './support/builder.mjs';
import { CODECS, compress, decode } from './support/decode.mjs';
import { readAccessor } from './support/reader.mjs';
import { Folder, transform } from './support/run.mjs';
import {
  WEBP, addSkin, addTexture, cube, mesh, repeat, sheet, vertexCount,
} from './support/samples.mjs';
import { strays, worldPoints } from './support/world.mjs';

const INSTANCING = 'EXT_mesh_gpu_instancing';

/** From 0 to 1, and the same on every run. */
const noise = (i) => Math.abs(Math.sin(12.9898 * i) * 43758.5453) % 1;
const numbers = (count, at) => Array.from({ length: count }, (_, i) => at(i));

function rough(scale = 1, offset = 0) {
  const { positions, indices } = sheet(12);
  return mesh(positions.map((x, i) => offset + scale * (x + 0.3 * noise(i))), indices);
}

function edited(gltf, edit) {
  edit(gltf);
  return gltf;
}

function addInstances(gltf, attributes) {
  gltf.use(INSTANCING);
  const entries = Object.entries(attributes).map(([key, all]) => [key, gltf.accessor('VEC3', all)]);
  gltf.json.nodes[0].extensions = { [INSTANCING]: { attributes: Object.fromEntries(entries) } };
  return gltf;
}

function addNoisyMorph(gltf, size) {
  const POSITION = gltf.accessor('VEC3', numbers(3 * vertexCount(gltf), (i) => size * noise(i)));
  gltf.primitive.targets = [{ POSITION }];
  gltf.json.meshes[0].weights = [1];
  return gltf;
}

/** Cutting the four faint influences would move it by 0.05% of its diagonal, as it is stored. */
function faintlyBound() {
  const gltf = rough();
  const joints = numbers(8, (i) => gltf.add('nodes', { translation: [i < 4 ? 0 : 5, 0, 0] }));
  gltf.addRoot({ children: joints });
  gltf.json.nodes[0].skin = gltf.add('skins', { joints });
  [0.2496, 0.0004].forEach((weight, set) => {
    const four = numbers(4, (i) => 4 * set + i);
    gltf.attribute(`JOINTS_${set}`, 'VEC4', Uint8Array.from(repeat(four, 144)));
    gltf.attribute(`WEIGHTS_${set}`, 'VEC4', repeat([weight], 4 * 144));
  });
  return gltf;
}

const MODELS = [
  ['no mesh', new Gltf()],
  ['one triangle', mesh()],
  ['only empty triangles', mesh(repeat([1, 2, 3], 6))],
  ['a size of a millimetre', rough(1e-4, 1e-5 / 3)],
  ['a size of picometres', rough(1e-12)],
  ['a size of 1e30', rough(1e30)],
  ['a place far from the origin', rough(1, 3000)],
  ['a tolerance finer than floats', rough(), '--tolerance', '1e-9'],
  ['a morph far larger than itself', addNoisyMorph(rough(1e-6), 1), '--tolerance', '1e-9'],
  ['instances far apart', addInstances(rough(), {
    TRANSLATION: numbers(9, (i) => 1e6 * noise(i)),
  }), '--tolerance', '1mm'],
  ['faint influences, away from its bind pose', faintlyBound()],
  ['one mesh with and without a skin', edited(addSkin(rough()), (gltf) =>
    gltf.addRoot({ mesh: 0, scale: [3, 3, 3] }))],
  ['a larger copy in a second scene', edited(rough(), (gltf) =>
    gltf.add('scenes', { nodes: [gltf.add('nodes', { mesh: 0, scale: [50, 50, 50] })] }))],
  ['a root that turns something far away', edited(rough(), (gltf) => {
    gltf.json.nodes[0].translation = [0, 0, 6e6];
    gltf.json.scenes[0].nodes = [];
    gltf.addRoot({ rotation: [-Math.SQRT1_2, 0, 0, Math.SQRT1_2], children: [0] });
  })],
];

for (const codec of CODECS) {
  for (const [what, gltf, ...options] of MODELS) {
    test(`${codec} keeps the tolerance for a model with ${what}`, async () => {
      const { root, report, folder } = await compress('optimize', gltf, codec, ...options);
      const [before, after] = [await decode(folder.path('in.glb')), root].map(worldPoints);
      assert.deepEqual(strays(before, after, report.tolerance), []);
      assert.deepEqual(strays(after, before, report.tolerance), []);
      assert.ok(report.position_error <= report.tolerance);
    });
  }

  test(`${codec} allows for instances that enlarge a skinned mesh`, async () => {
    const gltf = addInstances(addSkin(rough()), { SCALE: [1, 1, 1, 9, 9, 9] });
    const { report } = await compress('optimize', gltf, codec);
    assert.ok(report.position_error <= report.tolerance);
  });

  test(`${codec} allows for a spline that scales far past its keys`, async () => {
    // With both keys at 1 and tangents of ±400, the scale is 1 + 400 / 4 half way.
    const gltf = rough();
    const values = [0, 1, 400, -400, 1, 0].flatMap((x) => [x, x, x]);
    gltf.clip({ path: 'scale', interpolation: 'CUBICSPLINE', values });
    const { root, folder } = await compress('optimize', gltf, codec, '--tolerance', '0.1');
    const before = worldPoints(await decode(folder.path('in.glb')));
    assert.deepEqual(strays(before, worldPoints(root), 0.1 / 101), []);
  });

  test(`${codec} warns once of each thing that it mends, whatever is written`, () => {
    const gltf = mesh();
    gltf.attribute('NORMAL', 'VEC3', [0, 0, 0, 0, 0, 1, 0, 0, 1]);
    gltf.attribute('COLOR_0', 'VEC3', [2, 0, 0, 0, 1, 0, 0, 0, 1]);
    const folder = new Folder({ 'in.glb': gltf });
    for (const name of ['out.glb', 'out.gltf']) {
      const call = ['optimize', 'in.glb', name, '--compress', codec, '--report', 'report.json'];
      folder.run([...call, '--strict'], { status: 1 });
      assert.ok(!folder.list().includes(name));
      folder.run(call);
      const found = folder.json('report.json').warnings
        .map(({ message, count }) => [message.match(/1 (normals|colours) were/)[1], count]);
      assert.deepEqual(found, [['normals', 1], ['colours', 1]]);
    }
  });
}

test('a node that is known only by its extras keeps its transform', async () => {
  const gltf = rough();
  gltf.json.nodes[0].extras = { id: 7 };
  const { json } = await transform('optimize', gltf, '--compress', 'quantize');
  assert.deepEqual(json.nodes[0], { children: [1], extras: { id: 7 } });
});

/** A textured cube, beside a material and a texture that nothing uses and that need extensions. */
function withLeftovers() {
  const gltf = addTexture(cube());
  const source = gltf.add('images', { uri: dataUri(WEBP, 'image/webp') });
  const index = gltf.add('textures', { extensions: { EXT_texture_webp: { source } } });
  gltf.add('materials', {
    emissiveTexture: { index, extensions: { KHR_texture_transform: { rotation: 1 } } },
    extensions: { KHR_materials_sheen: {} },
  });
  gltf.json.materials[0].extensions = { KHR_materials_specular: {} };
  ['EXT_texture_webp', 'KHR_texture_transform', 'KHR_materials_sheen', 'KHR_materials_specular']
    .forEach((name) => gltf.require(name));
  return gltf;
}

async function declared(gltf) {
  const { json } = await transform('optimize', gltf, '--compress', 'none');
  return [json.extensionsUsed, json.extensionsRequired];
}

test('an extension goes with its last user', async () => {
  assert.deepEqual(await declared(withLeftovers()), repeat([['KHR_materials_specular']], 2));
});

test('an image extension is no longer required once what is left has a fallback', async () => {
  const gltf = withLeftovers();
  gltf.json.textures[0].extensions = { EXT_texture_webp: { source: 1 } };
  assert.deepEqual(await declared(gltf),
    [['EXT_texture_webp', 'KHR_materials_specular'], ['KHR_materials_specular']]);
});

test('an unknown extension keeps every name, its own too', async () => {
  const gltf = withLeftovers();
  gltf.use('ACME_marker');
  assert.deepEqual(await declared(gltf), [gltf.json.extensionsUsed, gltf.json.extensionsRequired]);
});

test('a fan too large to order keeps every triangle, and so does what is beside it', async () => {
  const count = 3000;
  const rim = numbers(count + 1, (i) => [i, 1000, 0]);
  const fan = numbers(count, (i) => [count + 1, i + 1, i]);
  const tips = numbers(count, (i) => [i, 1001, 0]);
  const teeth = numbers(count, (i) => [i, i + 1, count + 2 + i]);
  const points = [...rim, [0, 0, 0], ...tips];
  const faces = fan.flatMap((face, i) => [face, teeth[i]]);
  const source = mesh(points.flat(), faces.flat());
  const model = await transform('optimize', source, '--compress', 'none');
  const { attributes, indices } = model.json.meshes[0].primitives[0];
  const [found, corners] = [attributes.POSITION, indices].map((at) => readAccessor(model, at));
  const spell = (all, face) => face.map((i) => all[i].join()).sort().join(' ');
  const written = numbers(corners.length / 3, (i) => spell(found, corners.slice(3 * i, 3 * i + 3)));
  assert.deepEqual(written.sort(), faces.map((face) => spell(points, face)).sort());
});
