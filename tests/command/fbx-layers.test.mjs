import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runIn, tool } from './support/faults.mjs';
import { int32, record } from './support/fbx-encode.mjs';
import {
  BLENDER, OLD_BLENDER, addMap, convertPaint, strip, uvSet, vendor,
} from './support/fbx-looks.mjs';
import { Fbx, assertTriangle, convertFbx, doubles, integers, layer } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { readAttribute } from './support/reader.mjs';
import { Folder, assertClose, assertSameColors } from './support/run.mjs';
import { TRIANGLE } from './support/samples.mjs';

function same(kind, value, index = 0) {
  return layer(kind, 'AllSame', 'Direct', [doubles(`${kind}s`, value)], index);
}

function sceneOf(points, faces, layers = []) {
  const fbx = new Fbx();
  return { fbx, mesh: fbx.mesh('mesh', {}, { geometry: fbx.geometry(points, faces, layers) }) };
}

for (const [creator, expected] of [
  [BLENDER, [0.21404, 0.03310, 1, 0.4]],
  [OLD_BLENDER, [0.21404, 0.03310, 1, 0.4]],
  ['FBX SDK/FBX Plugins version 2020.3', [0.5, 0.2, 1, 0.4]],
]) {
  test(`vertex colours from ${creator} come out linear`, async () => {
    const model = await convertPaint({}, { creator, layers: [same('Color', [0.5, 0.2, 1, 0.4])] });
    assertSameColors(readAttribute(model, 'COLOR_0'), [expected, expected, expected]);
  });
}

test("Blender's meshes with no material share a matte one with two sides", async () => {
  const fbx = Object.assign(new Fbx(), { creator: BLENDER });
  ['a', 'b'].forEach((name) => fbx.mesh(name));
  const { json } = await convertFbx(fbx);
  assert.deepEqual(json.meshes.map(({ primitives }) => primitives[0].material), [0, 0]);
  assert.equal(json.materials[0].doubleSided, true);
  assert.equal(json.materials[0].pbrMetallicRoughness.metallicFactor, 0);
});

for (const materials of [[], ['first', 'second']]) {
  test(`hole faces are left out of a mesh with ${materials.length} materials`, async () => {
    const { fbx, mesh } = sceneOf([...TRIANGLE, 1, 1, 0], [[0, 1, 2], [1, 3, 2]], [
      layer('Hole', 'ByPolygon', 'Direct', [integers('Hole', [1, 0])]),
      layer('Material', 'ByPolygon', 'IndexToDirect', [integers('Materials', [0, 1])]),
    ]);
    materials.forEach((name) => fbx.material(mesh, name));
    const model = await convertFbx(fbx);
    const triangles = worldTriangles(model);
    assert.equal(triangles.length, 1);
    assertTriangle(triangles[0], [[1, 0, 0], [1, 1, 0], [0, 1, 0]]);
    const [{ material }] = model.json.meshes[0].primitives;
    assert.equal(model.json.materials?.[material].name, materials[1]);
  });
}

test('tangents are those of the UV set that the normal map reads', async () => {
  const content = strip([128, 128, 255, 255]);
  const model = await convertPaint({}, {
    maps: { NormalMap: { content, properties: { UVSet: 'second' } } },
    layers: [
      same('Normal', [0, 0, 1]),
      uvSet('first'), same('Tangent', [1, 0, 0]), same('Binormal', [0, 1, 0]),
      uvSet('second', 1, 1), same('Tangent', [0, 1, 0], 1), same('Binormal', [-1, 0, 0], 1),
    ],
  });
  assertClose(readAttribute(model, 'TANGENT')[0], [0, 1, 0, 1]);
});

test('a subdivision surface is its cage, with a warning', async () => {
  const { fbx } = sceneOf(TRIANGLE, [[0, 1, 2]]);
  const settings = ['Smoothness', 'RenderDivisionLevels'].map((name) => record(name, [int32(2)]));
  fbx.objects[0].children.push(...settings);
  const { warnings } = await convertFbx(fbx);
  assert.deepEqual(warnings.map(({ code }) => code), ['feature-dropped']);
  assert.match(warnings[0].message, /subdivision/);
});

test('a point that is not finite is refused only if a face uses it', async () => {
  const points = [...TRIANGLE, NaN, 0, 0];
  assert.equal(worldTriangles(await convertFbx(sceneOf(points, [[0, 1, 2]]).fbx)).length, 1);
  const folder = new Folder({ 'in.fbx': sceneOf(points, [[0, 1, 3]]).fbx.toBinary() });
  const { stderr } = folder.run(['convert', 'in.fbx', 'out.glb'], { status: 1 });
  assert.match(stderr, /point 3 is not finite/);
});

test('each allocation may fail in copying materials and leaving out holes', () => {
  const fbx = Object.assign(new Fbx(), { creator: BLENDER });
  const gold = fbx.add('Material', 'gold', '', {
    properties: vendor('3dsMax|main|', { useGlossiness: 1, Specular: [1, 1, 0] }),
  });
  for (const input of ['specular_map', 'opacity_map', 'emit_color_map']) {
    const map = { content: strip([9, 99, 199, 255]), properties: { UVSet: 'a' } };
    addMap(fbx, gold, `3dsMax|main|${input}`, map);
  }
  const holes = layer('Hole', 'ByPolygon', 'Direct', [integers('Hole', [0, 1])]);
  for (const sets of [[uvSet('a')], [uvSet('b'), uvSet('a', 1, 1)]]) {
    const geometry = fbx.geometry(TRIANGLE, [[0, 1, 2], [2, 1, 0]], [holes, ...sets]);
    fbx.connect(gold, fbx.mesh('painted', {}, { geometry }));
  }
  fbx.mesh('bare');
  const folder = new Folder({ 'in.fbx': fbx.toBinary() });
  const { status, stdout, stderr } = runIn(folder, tool('exhaust'), ['in.fbx', 'load']);
  assert.equal(status, 0, stderr);
  assert.ok(Number(stdout) > 5);
});

test('a mesh whose faces are all holes leaves its node empty', async () => {
  const holes = layer('Hole', 'ByPolygon', 'Direct', [integers('Hole', [1])]);
  const { json } = await convertFbx(sceneOf(TRIANGLE, [[0, 1, 2]], [holes]).fbx);
  assert.deepEqual([json.nodes.length, json.meshes], [1, undefined]);
});
