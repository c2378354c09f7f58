// What the default tolerances keep: the shapes of small pieces, and the gaps between surfaces.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { dataUri } from './support/builder.mjs';
import { CODECS, compress, distance, elements, nearest, vertices } from './support/decode.mjs';
import { applyMatrix } from './support/geometry.mjs';
import { addTexture, mesh, png } from './support/samples.mjs';

const SQUARE = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]];

/** The corners of the triangles of a surface, which `at` gives from two numbers from 0 to 1. */
function surface(at, columns = 1, rows = 1) {
  return Array.from({ length: columns * rows }, (_, i) => SQUARE.map(([u, v]) =>
    at(((i % columns) + u) / columns, (Math.floor(i / columns) + v) / rows).map(Math.fround)))
    .flat();
}

function floor(side, height = 0, [x, z] = [0, 0]) {
  return surface((u, v) => [x + side * (v - 0.5), height, z + side * (u - 0.5)]);
}

/** Half of a ball, in a box of 2 × 1 × 2 radii, whose diagonal is 3. */
function dome(radius, centre = [0, 0, 0]) {
  return surface((u, v) => {
    const [around, up] = [2 * Math.PI * (u % 1), (Math.PI / 2) * v];
    return [Math.cos(around) * Math.cos(up), Math.sin(up), Math.sin(around) * Math.cos(up)]
      .map((x, k) => centre[k] + radius * x);
  }, 12, 4);
}

function model(points, node = {}) {
  const gltf = mesh(points.flat());
  Object.assign(gltf.json.nodes[0], { name: 'a', ...node });
  return gltf;
}

function addMesh(gltf, points, node = {}, members = {}) {
  const attributes = { POSITION: gltf.accessor('VEC3', points.flat()), ...members.attributes };
  const primitives = [{ ...members, attributes }];
  return gltf.addRoot({ name: 'b', mesh: gltf.add('meshes', { primitives }), ...node });
}

function farthest(found, points) {
  return Math.max(...points.map((point) => distance(nearest(found, point).world, point)));
}

function assertWithin(error, bound) {
  assert.ok(error <= bound, `a vertex moved by ${error}, over ${bound}`);
}

const dot = (a, b) => a.reduce((sum, x, i) => sum + x * b[i], 0);

/** A rigid matrix with no axis along the world's, and its own up. */
const SLANT = [2 / 3, 2 / 3, -1 / 3, 0, -1 / 3, 2 / 3, 2 / 3, 0, 2 / 3, -1 / 3, 2 / 3, 0,
  0.37, 1.21, -0.55, 1];
const SLANTED_UP = SLANT.slice(4, 7);
const slanted = (points) => points.map((point) => applyMatrix(SLANT, point));

/** Each layer, whose corners are given in the world, must stay over the last by half of `gap`. */
function assertLayered(found, layers, up, gap) {
  const heights = layers.map((points) => points.map((p) => dot(nearest(found, p).world, up)));
  for (let i = 1; i < layers.length; i++) {
    const left = Math.min(...heights[i]) - Math.max(...heights[i - 1]);
    assert.ok(left >= gap / 2, `a gap of ${gap} is now ${left}`);
  }
}

const both = (root) => [...vertices(root, 'a'), ...vertices(root, 'b')];
const KNOB = dome(0.02, [3.21, 1.07, -7.7]);

for (const codec of CODECS) {
  const optimize = (gltf, ...options) => compress('optimize', gltf, codec, ...options);

  describe(codec, () => {
    for (const command of ['optimize', 'convert']) {
      test(`${command} keeps a small piece of a large mesh to 1% of its diagonal`, async () => {
        const { root } = await compress(command, model([...floor(100), ...KNOB]), codec);
        assertWithin(farthest(vertices(root, 'a'), KNOB), 0.01 * 3 * 0.02);
      });
    }

    test('refines only the mesh that needs it, at its smallest placement', async () => {
      const hill = dome(100);
      const gltf = model(hill);
      const small = addMesh(gltf, dome(1), { scale: [0.1, 0.1, 0.1] });
      gltf.addRoot({ mesh: gltf.json.nodes[small].mesh, scale: [30, 30, 30] });
      const { root } = await optimize(gltf);
      assertWithin(farthest(vertices(root, 'b'), dome(0.1)), 0.01 * 3 * 0.1);
      assert.ok(farthest(vertices(root, 'a'), hill) > 0.00025 * 300 / 4);
    });

    test('keeps a small piece of lines', async () => {
      const gltf = model(floor(500));
      addMesh(gltf, dome(0.2), {}, { mode: 3 });
      const { root } = await optimize(gltf);
      assertWithin(farthest(vertices(root, 'b'), dome(0.2)), 0.01 * 3 * 0.2);
    });

    test('is not refined for a speck, nor for a tolerance that is given', async () => {
      const hill = dome(100);
      const speck = await optimize(model([...hill, ...floor(0.001, 120)]));
      assert.ok(farthest(vertices(speck.root, 'a'), hill) > 0.01);
      const given = await optimize(model([...hill, ...KNOB]), '--tolerance', '0.025%');
      assert.ok(farthest(vertices(given.root, 'a'), hill) > 0.01);
    });

    test('keeps small instances in their places', async () => {
      const gltf = model(floor(500));
      const places = Array.from({ length: 20 }, (_, i) => [7.31 * i, 1.13, -3.77 * i]);
      gltf.use('EXT_mesh_gpu_instancing');
      const attributes = { TRANSLATION: gltf.accessor('VEC3', places.flat()) };
      addMesh(gltf, dome(0.1), { extensions: { EXT_mesh_gpu_instancing: { attributes } } });
      const { root } = await optimize(gltf);
      const node = root.listNodes().find((each) => each.getExtension('EXT_mesh_gpu_instancing'));
      const corners = elements(node.getMesh().listPrimitives()[0].getAttribute('POSITION'));
      elements(node.getExtension('EXT_mesh_gpu_instancing').getAttribute('TRANSLATION'))
        .forEach((shift, i) => {
          const found = corners.map((p) =>
            ({ world: applyMatrix(node.getWorldMatrix(), p.map((x, k) => x + shift[k])) }));
          assertWithin(farthest(found, dome(0.1, places[i])), 0.01 * 3 * 0.1);
        });
    });

    test('keeps stacked decals of one mesh in their order, on a slanted wall', async () => {
      const layers = [floor(40), floor(6, 0.001, [3, 1]), floor(2, 0.002, [3.5, 1])].map(slanted);
      const { root } = await optimize(model(layers.flat()));
      assertLayered(vertices(root, 'a'), layers, SLANTED_UP, 0.001);
    });

    test('keeps a decal off its wall when only their nodes bring them together', async () => {
      const gltf = model(slanted(floor(40)));
      const matrix = SLANT.map((x, i) => (i < 12 ? 0.01 * x : x));
      addMesh(gltf, floor(500, 0.1, [130, 70]), { matrix });
      const { root } = await optimize(gltf);
      assertLayered(both(root), [floor(40), floor(5, 0.001, [1.3, 0.7])].map(slanted), SLANTED_UP,
        0.001);
    });

    test('keeps a sticker off its wall, though it is smaller than the tolerance', async () => {
      const layers = [floor(500), floor(0.1, 0.002, [3, 1])].map(slanted);
      const { root } = await optimize(model(layers.flat()));
      assertLayered(vertices(root, 'a'), layers, SLANTED_UP, 0.002);
    });

    test('keeps apart strips that only cross, and a sheet that leans', async () => {
      const [along, across] = [surface((u, v) => [90 * v - 20, 0.1234, 5 * u]),
        surface((u, v) => [5 * v, 0.1244, 90 * u - 20])];
      const leaning = surface((u, v) => [40 + 4 * v, 0.1244 + 0.004 * v, 0.5 + 4 * u]);
      for (const upper of [across, leaning]) {
        const { root } = await optimize(model([...along, ...upper]));
        assertLayered(vertices(root, 'a'), [along, upper], [0, 1, 0], 0.001);
      }
    });

    test('keeps a label off a round tank that has other facets', async () => {
      const tube = (radius, turn, height, facets) => surface((u, v) =>
        [radius * Math.sin(turn * u), height * (v - 0.5), radius * Math.cos(turn * u)], facets);
      const [tank, label] = [tube(2, 6, 5, 240), tube(2.002, 1, 2, 27)];
      const gltf = model([...floor(200, -3), ...tank]);
      addMesh(gltf, label);
      const found = both((await optimize(gltf)).root);
      assertWithin(farthest(found, tank) + farthest(found, label), 0.001);
    });

    test('is not refined for surfaces in one plane', async () => {
      const hill = dome(100);
      const { root } = await optimize(model([...hill, ...slanted([...floor(60), ...floor(30)])]));
      assert.ok(farthest(vertices(root, 'a'), hill) > 0.01);
    });

    test('keeps the motion of a small thing in a large scene', async () => {
      const gltf = model(floor(500));
      const node = addMesh(gltf, dome(0.1));
      const times = Array.from({ length: 9 }, (_, i) => i);
      const heights = times.map((time) => 0.05 * Math.sin(time));
      gltf.clip({ node, times, values: heights.flatMap((y) => [0, y, 0]) });
      const { root, report } = await optimize(gltf);
      assertWithin(farthest(vertices(root, 'b'), dome(0.1)) + report.motion_error, 0.01 * 3 * 0.1);
      const given = await optimize(gltf, '--motion-tolerance', '0.1%');
      assert.ok(given.report.motion_error > 0.02);
    });

    test('keeps the weights of a small skin in a large scene', async () => {
      const gltf = model(floor(500));
      const points = dome(0.1);
      const shares = points.map(([x]) => Math.fround(0.5 + 4 * x));
      gltf.add('skins', { joints: [gltf.addRoot({}), gltf.addRoot({ translation: [0, 4, 0] })] });
      gltf.json.nodes[1].children = [gltf.json.scenes[0].nodes.pop()];
      addMesh(gltf, points, { skin: 0 }, { attributes: {
        JOINTS_0: gltf.accessor('VEC4', Uint8Array.from(points.flatMap(() => [0, 1, 0, 0]))),
        WEIGHTS_0: gltf.accessor('VEC4', shares.flatMap((share) => [1 - share, share, 0, 0])),
      } });
      const { root } = await optimize(gltf);
      const binds = root.listSkins()[0].getInverseBindMatrices();
      const found = vertices(root, 'b').map(({ POSITION, JOINTS_0, WEIGHTS_0 }) => {
        const [x, y, z] = binds ? applyMatrix(binds.getElement(0, []), POSITION) : POSITION;
        return { world: [x, y + 4 * dot(JOINTS_0, WEIGHTS_0), z] };
      });
      assertWithin(farthest(found, points.map(([x, y, z], i) => [x, y + 4 * shares[i], z])),
        0.01 * 3 * 0.1);
    });

    /** UVs must be within half of one of so many texels. */
    async function assertTexels(gltf, texels) {
      const uvs = [0.01237, 0.04561, 0.07893, 0.02465, 0.09017, 0.06789];
      gltf.attribute('TEXCOORD_0', 'VEC2', uvs);
      const found = vertices((await optimize(gltf)).root, 'a').flatMap((each) => each.TEXCOORD_0);
      uvs.sort();
      found.sort().forEach((u, i) => assertWithin(Math.abs(u - uvs[i]), 0.5 / texels));
    }

    const textured = () => addTexture(model(floor(1).slice(0, 3)));

    test('rounds UVs for the largest scale that a clip gives their texture', async () => {
      const gltf = textured();
      gltf.use('KHR_texture_transform', 'KHR_animation_pointer');
      gltf.json.materials[0].pbrMetallicRoughness.baseColorTexture.extensions =
        { KHR_texture_transform: {} };
      const slot = '/materials/0/pbrMetallicRoughness/baseColorTexture';
      const pointer = `${slot}/extensions/KHR_texture_transform/scale`;
      const { samplers } = gltf.clip({ values: [0, 0, 0, 0, 0, 0], pointer });
      samplers[0].output = gltf.accessor('VEC2', [1, 1, 2, -50]);
      await assertTexels(gltf, 50 * 1024);
    });

    test('rounds UVs for a large image beside a small fallback', async () => {
      const gltf = textured();
      const ktx2 = Buffer.alloc(104);
      ktx2.write('\xabKTX 20\xbb\r\n\x1a\n', 'latin1');
      [0, 1, 8192, 8192, 0, 0, 1, 1].forEach((word, i) => ktx2.writeUInt32LE(word, 12 + 4 * i));
      gltf.use('KHR_texture_basisu');
      const source = gltf.add('images', { uri: dataUri(ktx2, 'image/ktx2') });
      gltf.json.textures[0].extensions = { KHR_texture_basisu: { source } };
      gltf.json.images[0].uri = dataUri(png(4, 4), 'image/png');
      await assertTexels(gltf, 8192);
    });
  });
}

test('auto leaves a named node its mesh, and gives integers to the others', async () => {
  const gltf = model(dome(1));
  addMesh(gltf, dome(2), { name: undefined, translation: [9, 0, 0] });
  const { root, report } = await compress('optimize', gltf, 'auto');
  assert.equal(report.compression, 'quantize');
  assert.deepEqual(root.listNodes().map((node) => [node.getName(),
    node.getMesh().listPrimitives()[0].getAttribute('POSITION').getArray().constructor]),
  [['a', Float32Array], ['', Uint16Array]]);
});
