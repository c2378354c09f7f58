// Which codec `auto` takes, and what holds of a whole file.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { CODECS, compress, decode, distance, elements, vertices } from './support/decode.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { addSkin, addTexture, cube, mesh, repeat, seeded, sheet } from './support/samples.mjs';

const DECODER_BYTES = { quantize: 0, meshopt: 7700, draco: 75000 };

/** A bumpy ball, as a scanner gives it, with `noise` on its radius. */
function scan(size, noise = 0) {
  const random = seeded(1);
  const { positions, indices } = sheet(size);
  const points = Array.from({ length: size * size }, (_, i) => {
    const [u, v] = [0, 1].map((k) => (positions[3 * i + k] + 0.3 * Math.sin(i * i + k)) / size);
    const radius = 1 + 0.05 * Math.sin(31 * u) * Math.cos(23 * v) + noise * random();
    const [around, down] = [6 * u, 0.2 + 2.7 * v];
    return [Math.cos(around) * Math.sin(down), Math.cos(down), Math.sin(around) * Math.sin(down)]
      .map((x) => radius * x);
  });
  const gltf = mesh(points.flat());
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint32Array.from(indices));
  gltf.json.nodes[0].name = 'scan';
  return gltf;
}

for (const [what, gltf, expected, options] of [
  ['a cube', addTexture(cube()), 'quantize', []],
  ['a small scan', scan(60), 'meshopt', []],
  ['a large scan', scan(480, 0.004), 'draco', []],
  ['a small scan, with decoders cached', scan(60), 'draco', ['--decoder-cached']],
]) {
  test(`${what} is cheapest with ${expected}, and gets it`, () => {
    delete gltf.json.nodes[0].name; // Under auto, a named node would keep floats for quantize.
    const folder = new Folder({ 'in.glb': gltf });
    folder.run(['optimize', 'in.glb', 'auto.glb', '--report', 'report.json', ...options]);
    const { compression, downloads } = folder.json('report.json');
    const costs = CODECS.map((codec) => {
      folder.run(['optimize', 'in.glb', `${codec}.glb`, '--compress', codec, '--quiet']);
      const gzipped = execFileSync('gzip', ['-cn', folder.path(`${codec}.glb`)],
        { maxBuffer: 1 << 28 }).length;
      const reported = downloads.find(({ name }) => name === codec).gzipped_bytes;
      assertClose(reported / gzipped, 1, 0.06);
      return gzipped + (options.length > 0 ? 0 : DECODER_BYTES[codec]);
    });
    assert.equal(CODECS[costs.indexOf(Math.min(...costs))], expected);
    assert.equal(compression, expected);
    assert.ok(folder.read('auto.glb').equals(folder.read(`${expected}.glb`)));
  });
}

/** Many small scans, each with bumps of its own. */
function scans(count, size) {
  const gltf = scan(size);
  const { positions, indices } = sheet(size);
  for (let i = 1; i < count; i++) {
    const bumpy = positions.map((x, k) => (x + 0.3 * Math.sin(k * k + i)) / size);
    gltf.json.meshes.push({ primitives: [{
      attributes: { POSITION: gltf.accessor('VEC3', bumpy, { min: [-1, -1, -1], max: [2, 2, 2] }) },
      indices: gltf.accessor('SCALAR', Uint32Array.from(indices)),
    }] });
    gltf.json.nodes.push({ mesh: i, translation: [0, 0, i / 9] });
    gltf.json.scenes[0].nodes.push(gltf.json.nodes.length - 1);
  }
  return gltf;
}

/** The scan with its triangles in no order, so that no run of them is a piece of its surface. */
function scattered(size) {
  const gltf = scan(size);
  const { indices } = sheet(size);
  const count = indices.length / 3;
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint32Array.from(indices,
    (_, i) => indices[3 * (Math.floor(i / 3) * 7919 % count) + i % 3]));
  return gltf;
}

function cloud(size) {
  const gltf = scan(size);
  delete gltf.primitive.indices;
  gltf.primitive.mode = 0;
  return gltf;
}

for (const [what, make] of [
  ['a scan near the size at which Draco starts to win', () => scan(260)],
  ['a scan with scattered triangles', () => scattered(330)],
  ['many small meshes', () => scans(150, 16)],
  ['a point cloud', () => cloud(200)],
]) {
  test(`the estimates for ${what} choose within 2% of the best, report or not`, () => {
    const folder = new Folder({ 'in.glb': make() });
    folder.run(['optimize', 'in.glb', 'quick.glb']);
    folder.run(['optimize', 'in.glb', 'priced.glb', '--report', 'report.json']);
    assert.ok(folder.read('quick.glb').equals(folder.read('priced.glb')));
    const { compression, downloads, position_error, tolerance } = folder.json('report.json');
    const cost = (codec) => downloads.find(({ name }) => name === codec).total_bytes;
    assert.ok(cost(compression) <= 1.02 * Math.min(...CODECS.map(cost)), JSON.stringify(downloads));
    assert.ok(position_error <= tolerance);
  });
}

test('GBO is priced only where it could hold the model', async () => {
  const priced = async (gltf) =>
    (await compress('optimize', gltf, 'auto')).report.downloads.some(({ name }) => name === 'gbo');
  assert.equal(await priced(cube()), true);
  assert.equal(await priced(addSkin(cube())), false);
  assert.equal(await priced(scan(110)), false);
});

test('a mesh that is ordered in patches keeps every triangle, at any thread count', async () => {
  const size = 370;
  const { positions, indices } = sheet(size);
  const gltf = mesh(positions);
  gltf.primitive.indices = gltf.accessor('SCALAR', Uint32Array.from(indices));
  const folder = new Folder({ 'in.glb': gltf });
  const call = (name) => ['optimize', 'in.glb', name, '--compress', 'meshopt', '--quiet'];
  folder.run([...call('one.glb'), '--threads', '1'], { env: { MESHWRIGHT_SIMD: 'off' } });
  folder.run([...call('many.glb'), '--threads', '5']);
  assert.ok(folder.read('one.glb').equals(folder.read('many.glb')));

  const [primitive] = (await decode(folder.path('many.glb'))).listMeshes()[0].listPrimitives();
  const numbers = elements(primitive.getAttribute('POSITION'))
    .map(([x, y]) => Math.round(x) + size * Math.round(y));
  const keys = (corners) => Float64Array.from({ length: corners.length / 3 }, (_, i) => {
    const [a, b, c] = corners.slice(3 * i, 3 * i + 3);
    const key = (x, y, z) => (x * size * size + y) * size * size + z;
    return Math.min(key(a, b, c), key(b, c, a), key(c, a, b));
  }).sort();
  assert.deepEqual(keys([...primitive.getIndices().getArray()].map((i) => numbers[i])),
    keys(indices));
});

test('rounded weights keep the tolerance in a stored pose that is not the bind pose', async () => {
  const gltf = addSkin(scan(12));
  const shares = Array.from({ length: 144 }, (_, i) => Math.fround(0.5 + 0.49 * Math.sin(i)));
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(repeat([0, 1, 0, 0], 144)));
  gltf.attribute('WEIGHTS_0', 'VEC4', shares.flatMap((share) => [1 - share, share, 0, 0]));
  gltf.attribute('_SHARE', 'SCALAR', shares);
  const { root } = await compress('optimize', gltf, 'meshopt', '--tolerance', '0.001',
    '--motion-tolerance', '0.1');
  for (const { JOINTS_0, WEIGHTS_0, _SHARE } of vertices(root, 'scan')) {
    const share = WEIGHTS_0.reduce((sum, weight, k) => sum + weight * JOINTS_0[k], 0);
    assertClose(2 * share, 2 * _SHARE[0],
      0.0005); // the second joint is 2 m from where it was bound
  }
});

for (const codec of CODECS) {
  test(`${codec} can be written as .gltf, with its buffer beside it or inside`, async () => {
    const folder = new Folder({ 'in.glb': addTexture(scan(9)) });
    const found = [];
    for (const [name, ...options] of [['a.glb'], ['b.gltf'], ['c.gltf', '--embed']]) {
      folder.run(['optimize', 'in.glb', name, '--compress', codec, ...options]);
      await folder.load(name);
      found.push(vertices(await decode(folder.path(name)), 'scan'));
    }
    assert.deepEqual(found.slice(1), [found[0], found[0]]);
    assert.deepEqual(folder.list(), ['a.glb', 'b.bin', 'b.gltf', 'b_0.png', 'c.gltf', 'in.glb']);
  });

  test(`convert --compress ${codec} keeps attributes that nothing reads`, async () => {
    const gltf = scan(9);
    gltf.attribute('TEXCOORD_0', 'VEC2', repeat([0.3, 0.7], 81));
    const found = vertices((await compress('convert', gltf, codec)).root, 'scan');
    assert.equal(found.length, 81);
    assert.ok(found.every((vertex) => distance(vertex.TEXCOORD_0, [0.3, 0.7]) < 1 / 4096));
  });
}
