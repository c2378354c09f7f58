// What rounding does to vertices, as the reference decoders see it.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MathUtils } from '@gltf-transform/core';
import { dataUri } from './support/builder.mjs';
import {
  CODECS, compress, distance, elements, nearest, shower, vertices,
} from './support/decode.mjs';
import { applyMatrix } from './support/geometry.mjs';
import { viewBytes } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { addTexture, mesh, png, repeat, sheet } from './support/samples.mjs';

const SIZE = 12;
const { indices } = sheet(SIZE);
const CELLS = Array.from({ length: SIZE * SIZE },
  (_, i) => [i % SIZE, Math.floor(i / SIZE)].map((count) => count / (SIZE - 1)));
const NORMALS = CELLS.map(([u, v]) =>
  [Math.cos(7 * u) * Math.sin(3 * v), Math.sin(7 * u) * Math.sin(3 * v), Math.cos(3 * v)]);

/** A patch of one rough surface, on which no coordinate is a round number. */
function patch(left = 0) {
  return CELLS.map(([u, v]) => [0.1234 + left + u, 0.9 * v,
    0.1 * Math.sin(9 * (left + u) + 5 * v)]);
}

function model(points = patch(), node = {}) {
  const gltf = mesh(points.flat(), indices);
  Object.assign(gltf.json.nodes[0], { name: 'a', ...node });
  return gltf;
}

function addMesh(gltf, points, node) {
  const attributes = { POSITION: gltf.accessor('VEC3', points.flat()) };
  const primitives = [{ attributes, indices: gltf.primitive.indices }];
  gltf.addRoot({ mesh: gltf.add('meshes', { primitives }), ...node });
}

function farthest(found, points) {
  return Math.max(...points.map((point) => distance(nearest(found, point).world, point)));
}

/** Calls `check` with the vertex at each point of the patch, and that point's number. */
function eachVertex(root, check) {
  const found = vertices(root, 'a');
  patch().forEach((point, i) => check(nearest(found, point), i));
}

function degreesBetween(a, b) {
  const [x, y] = [a, b].map((v) => v.slice(0, 3).map((c) => c / Math.hypot(v[0], v[1], v[2])));
  return (360 / Math.PI) * Math.asin(distance(x, y) / 2);
}

function assertNoCrack(root, border) {
  const [a, b] = [vertices(root, 'a'), vertices(root, 'b')];
  for (const point of border) {
    const gap = distance(nearest(a, point).world, nearest(b, point).world);
    assert.ok(gap < 1e-5, `a crack of ${gap} m`);
  }
}

const RIGHT_BORDER = patch().filter((_, i) => i % SIZE === SIZE - 1);

for (const codec of CODECS) {
  const optimize = (gltf, ...options) => compress('optimize', gltf, codec, ...options);

  describe(codec, () => {
    test('uses the tolerance in the world, and keeps within it', async () => {
      for (const tolerance of [0.5, 0.03, 0.0007]) {
        const { root } = await optimize(model(patch(), { scale: [100, 40, 70] }),
          '--tolerance', String(tolerance));
        const error = farthest(vertices(root, 'a'),
          patch().map(([x, y, z]) => [100 * x, 40 * y, 70 * z]));
        assert.ok(error <= tolerance && error > tolerance / 6, `${error} for ${tolerance}`);
      }
    });

    test('allows for a clip that enlarges a node from nothing', async () => {
      const gltf = model(patch(), { scale: [0, 0, 0] });
      gltf.clip({ path: 'scale', values: [0, 0, 0, 50, 50, 50] });
      const { root } = await optimize(gltf, '--tolerance', '0.01');
      root.listNodes()[0].setScale([50, 50, 50]);
      assert.ok(farthest(vertices(root, 'a'), patch().map((p) => p.map((x) => 50 * x))) <= 0.01);
    });

    test('is as exact far from the origin', async () => {
      const { root } = await optimize(model(patch(), { translation: [6378137, 0, 0] }));
      const points = patch().map(([x, y, z]) => [x + 6378137, y, z]);
      assert.ok(farthest(vertices(root, 'a'), points) <= 0.00025 * Math.hypot(1, 0.9, 0.2));
    });

    test('is tighter for a mesh that would collapse, and for that one alone', async () => {
      const gltf = model();
      addMesh(gltf, patch().map((p) => p.map((x) => x / 1000)), { name: 'b' });
      const { root } = await optimize(gltf, '--tolerance', '0.005');
      assert.equal(shower(root, 'b').getMesh().listPrimitives()[0].getIndices().getCount(),
        indices.length);
      assert.equal(new Set(vertices(root, 'b').map(({ world }) => String(world))).size,
        SIZE * SIZE);
      assert.ok(farthest(vertices(root, 'a'), patch()) > 0.001);
    });

    const [c, s] = [Math.cos(0.5), Math.sin(0.5)];
    for (const [how, matrix, inverse] of [
      ['moved', [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0.37, 0.11, 0, 1], ([x, y, z]) =>
        [x - 0.37, y - 0.11, z]],
      ['scaled', [0.3, 0, 0, 0, 0, 0.3, 0, 0, 0, 0, 0.3, 0, 0, 0, 0, 1], (p) =>
        p.map((x) => x / 0.3)],
      ['turned', [c, s, 0, 0, -s, c, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1], ([x, y, z]) =>
        [c * x + s * y, c * y - s * x, z]],
    ]) {
      test(`opens no crack to a neighbour whose node is ${how}`, async () => {
        const gltf = model();
        addMesh(gltf, patch(1).map(inverse), { name: 'b', matrix });
        const { root } = await optimize(gltf, '--tolerance', '0.004');
        assertNoCrack(root, RIGHT_BORDER);
        assert.ok(farthest(vertices(root, 'b'), patch(1)) <= 0.004);
      });
    }

    test('opens no crack to a neighbour that is on a tighter grid', async () => {
      const gltf = model();
      const narrow = patch(1).map(([x, y], i) =>
        [1.1234 + (x - 1.1234) / 100, y, RIGHT_BORDER[Math.floor(i / SIZE)][2]]);
      addMesh(gltf, narrow, { name: 'b' });
      const { root } = await optimize(gltf, '--tolerance', '0.004');
      const [a, b] = [vertices(root, 'a'), vertices(root, 'b')];
      assert.ok(farthest(b, RIGHT_BORDER.map((point) => nearest(a, point).world)) < 1e-5);
    });

    test('opens no crack between two placements of one tile', async () => {
      const tile = CELLS.map(([u, v]) => [0.777 * u, v, 0.1 * Math.sin(2 * Math.PI * u + v)]);
      const gltf = model(tile);
      gltf.addRoot({ name: 'b', mesh: 0, translation: [0.777, 0, 0] });
      const { root } = await optimize(gltf, '--tolerance', '0.004');
      assertNoCrack(root, tile.filter((_, i) => i % SIZE === SIZE - 1));
    });

    test('gives glossy surfaces finer normals, and tangents keep their hand', async () => {
      for (const [roughnessFactor, limit] of [[1, 1.7], [0.1, 1]]) {
        const gltf = addTexture(model());
        gltf.attribute('NORMAL', 'VEC3', NORMALS.flat());
        gltf.attribute('TANGENT', 'VEC4',
          NORMALS.flatMap(([x, y, z], i) => [z, x, y, i % 2 ? 1 : -1]));
        gltf.json.materials[0] =
          { normalTexture: { index: 0 }, pbrMetallicRoughness: { roughnessFactor } };
        eachVertex((await optimize(gltf)).root, ({ NORMAL, TANGENT }, i) => {
          const [x, y, z] = NORMALS[i];
          assert.ok(degreesBetween(NORMAL, [x, y, z]) < limit);
          assert.ok(degreesBetween(TANGENT, [z, x, y]) < limit);
          assertClose(TANGENT[3], i % 2 ? 1 : -1);
        });
      }
    });

    test('moves no UV by more than half a texel, through a texture transform too', async () => {
      for (const [repeats, spread] of [[1, 1], [1, -7.3], [12, 1]]) {
        const gltf = addTexture(model(), { uri: dataUri(png(4096, 1), 'image/png') });
        gltf.attribute('TEXCOORD_0', 'VEC2', CELLS.flat().map((x) => spread * x));
        gltf.use('KHR_texture_transform');
        gltf.json.materials[0].pbrMetallicRoughness.baseColorTexture.extensions =
          { KHR_texture_transform: { scale: [repeats, repeats] } };
        eachVertex((await optimize(gltf)).root, (vertex, i) =>
          assertClose(vertex.TEXCOORD_0, CELLS[i].map((x) => spread * x), 0.51 / 4096 / repeats));
      }
    });

    test('keeps dark colours within two steps of a screen, and custom values exactly', async () => {
      const gltf = model();
      const colors = CELLS.map(([u, v]) => [u ** 6, v / 300, 0.5]);
      gltf.attribute('COLOR_0', 'VEC3', colors.flat());
      gltf.attribute('_HEAT', 'SCALAR', CELLS.map((_, i) => Math.sqrt(i)));
      const shown = (v) => (v <= 0.0031308 ? 12.92 * v : 1.055 * v ** (1 / 2.4) - 0.055);
      eachVertex((await optimize(gltf)).root, (vertex, i) => {
        assertClose(vertex.COLOR_0.map(shown), colors[i].map(shown), 2 / 255);
        assert.deepEqual(vertex._HEAT, [Math.fround(Math.sqrt(i))]);
      });
    });

    test('keeps the morphs of bare positions, on a surface that is not manifold', async () => {
      const gltf = mesh(patch().flat(), [...indices, 1, SIZE, 5 * SIZE + 5, 0, 70, 140]);
      const shifts = CELLS.map(([u, v]) => [v, Math.sin(40 * u * v), u]);
      gltf.json.nodes[0].name = 'a';
      gltf.primitive.targets = [{ POSITION: gltf.accessor('VEC3', shifts.flat()) }];
      const { root, json } = await optimize(gltf, '--tolerance', '0.001');
      assert.equal('KHR_draco_mesh_compression' in (json.meshes[0].primitives[0].extensions ?? {}),
        codec === 'draco');
      for (const { world, targets } of vertices(root, 'a')) {
        const i = patch().findIndex((point) => distance(point, world) <= 0.001);
        assert.ok(distance(targets[0], patch()[i].map((x, k) => x + shifts[i][k])) <= 0.002);
      }
    });

    test('keeps apart two vertices that only a morph target parts', async () => {
      const gltf = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]);
      gltf.json.nodes[0].name = 'a';
      gltf.primitive.targets = [{ POSITION: gltf.accessor('VEC3',
        [...repeat([0], 9), ...repeat([0, 0, 1], 3)]) }];
      const found = vertices((await optimize(gltf)).root, 'a');
      assert.deepEqual(found.map(({ targets }) => Math.round(targets[0][2])).sort(),
        [0, 0, 0, 1, 1, 1]);
    });

    test('shares equal vertices, and drops unused ones and empty triangles', async () => {
      const loose = [...indices, 3, 3, 4].flatMap((i) => patch()[i]);
      const gltf = mesh([...loose, 0.5, 0.5, 0], [...indices, 3, 3, 4].map((_, i) => i));
      const primitive = (await optimize(gltf)).root.listMeshes()[0].listPrimitives()[0];
      assert.equal(primitive.getAttribute('POSITION').getCount(), SIZE * SIZE);
      assert.equal(primitive.getIndices().getCount(), indices.length);
    });

    test('keeps an outline on its faces, and every point of a cloud', async () => {
      const gltf = model();
      const { attributes } = gltf.primitive;
      const strip = gltf.accessor('SCALAR', Uint8Array.from(CELLS.keys()).reverse());
      gltf.json.meshes[0].primitives.push({ attributes, indices: strip, mode: 3 },
        { attributes, mode: 0 });
      const { root } = await optimize(gltf, '--tolerance', '0.001');
      const [faces, outline, cloud] = [0, 1, 2].map((part) => vertices(root, 'a', part));
      const order = elements(shower(root, 'a').getMesh().listPrimitives()[1].getIndices());
      assertClose(order.map(([i]) => outline[i].world), patch().reverse(), 0.001);
      assert.ok(farthest(faces, outline.map(({ world }) => world)) < 1e-6);
      assert.ok(farthest(cloud, patch()) <= 0.001);
    });

    test('leaves the vertices and the data that an unknown extension may point at', async () => {
      const gltf = model();
      const view = gltf.view(Uint8Array.of(1, 2, 3, 4, 5));
      const edges = gltf.accessor('SCALAR', Uint16Array.of(0, 1, 1, 13));
      gltf.use('ACME_outline');
      gltf.primitive.extensions = { ACME_outline: { view, edges } };
      const result = await optimize(gltf, '--tolerance', '0.001');
      assert.deepEqual(result.json.meshes[0].primitives[0].extensions, gltf.primitive.extensions);
      assert.deepEqual([...viewBytes(result, view)], [1, 2, 3, 4, 5]);
      assert.deepEqual(elements(result.root.listAccessors()[edges]).flat(), [0, 1, 1, 13]);
      assertClose(vertices(result.root, 'a').map(({ world }) => world), patch(), 0.001);
    });

    test('rounds the transforms of many instances, within the tolerance', async () => {
      const gltf = model(patch(), { scale: [3, 3, 3] });
      const crowd = Array.from({ length: 40 }, (_, i) => ({
        TRANSLATION: [Math.sqrt(7 * i), Math.sin(i), i / 9],
        ROTATION: [...NORMALS[3 * i].map((x) => x * Math.sin(i)), Math.cos(i)],
        SCALE: [1 + i / 17, 1, 0.7],
      }));
      const attributes = Object.fromEntries(Object.keys(crowd[0]).map((key) =>
        [key, gltf.accessor(`VEC${crowd[0][key].length}`, crowd.flatMap((each) => each[key]))]));
      gltf.require('EXT_mesh_gpu_instancing');
      gltf.json.nodes[0].extensions = { EXT_mesh_gpu_instancing: { attributes } };
      const { root } = await optimize(gltf, '--tolerance', '0.02');
      const node = shower(root, 'a');
      const found = (key) => node.getExtension('EXT_mesh_gpu_instancing').getAttribute(key);
      assert.equal(found('ROTATION').getComponentType(), 5122);
      crowd.forEach((each, i) => {
        const decoded = Object.keys(each).map((key) => found(key).getElement(i, []));
        const matrix = MathUtils.compose(...decoded, []);
        const exact = MathUtils.compose(...Object.values(each), []);
        const placed = vertices(root, 'a').map(({ POSITION }) =>
          ({ world: applyMatrix(node.getWorldMatrix(), applyMatrix(matrix, POSITION)) }));
        const points = patch().map((point) => applyMatrix(exact, point).map((x) => 3 * x));
        assert.ok(farthest(placed, points) <= 0.02);
      });
    });

    test('leaves a named node its transform', async () => {
      const transform = { translation: [1, 2, 3], rotation: [0, 0.6, 0, 0.8], scale: [2, 2, 2] };
      const { json } = await optimize(model(patch(), transform));
      const { translation, rotation, scale, name } = json.nodes[0];
      assert.deepEqual({ translation, rotation, scale, name }, { ...transform, name: 'a' });
      assert.equal(json.nodes.length, codec === 'quantize' ? 2 : 1);
    });
  });
}

describe('integer positions', () => {
  const positionType = ({ json }) =>
    json.accessors[json.meshes[0].primitives[0].attributes.POSITION].componentType;

  test('are shorts, or bytes where those will do', async () => {
    assert.equal(positionType(await compress('optimize', model(), 'quantize')), 5123);
    assert.equal(positionType(await compress('optimize', model(), 'quantize', '--tolerance', '1%')),
      5121);
  });

  test('are not used for a volume, whose thickness is in the same units', async () => {
    const gltf = model();
    gltf.use('KHR_materials_volume');
    gltf.primitive.material = gltf.add('materials',
      { extensions: { KHR_materials_volume: { thicknessFactor: 0.1 } } });
    assert.equal(positionType(await compress('optimize', gltf, 'quantize')), 5126);
  });

  test('take a pointer to morph weights along to the carrier', async () => {
    const gltf = model();
    gltf.primitive.targets = [{ POSITION: gltf.accessor('VEC3', patch().flat()) }];
    gltf.use('KHR_animation_pointer');
    gltf.clip({ path: 'weights', values: [0, 1], pointer: '/nodes/0/weights' });
    const { json } = await compress('optimize', gltf, 'quantize');
    const pointers = json.animations[0].channels.map(({ target }) =>
      target.extensions.KHR_animation_pointer.pointer);
    const carrier = json.nodes.findIndex((node) => 'mesh' in node);
    assert.deepEqual(pointers, [`/nodes/${carrier}/weights`]);
  });
});
