import assert from 'node:assert/strict';
import { test } from 'node:test';
import { claiming, record } from './support/fbx-encode.mjs';
import { Fbx, assertTriangle, convertFbx, doubles, triangleAt } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { Folder } from './support/run.mjs';
import { TRIANGLE } from './support/samples.mjs';

const NAME = 'a "quoted" naïve name';

function scene() {
  const fbx = new Fbx();
  fbx.mesh(NAME, { 'Lcl Translation': [1.5, -2, 3] });
  return fbx;
}

/** Returns the report of a conversion that must fail and write nothing. */
function refusal(contents) {
  const folder = new Folder({ 'in.fbx': contents });
  const words = ['convert', 'in.fbx', 'out.glb', '--report', 'report.json'];
  const { stderr } = folder.run(words, { status: 1 });
  assert.deepEqual(folder.list(), ['in.fbx', 'report.json']);
  return { ...folder.json('report.json'), stderr };
}

async function assertReadsScene(contents) {
  const model = await convertFbx(contents);
  const triangles = worldTriangles(model);
  assert.equal(triangles.length, 1);
  assertTriangle(triangles[0], triangleAt(1.5, -2, 3));
  assert.deepEqual(model.json.nodes.map(({ name }) => name), [NAME]);
  assert.deepEqual(model.warnings, []);
}

test('an ASCII file is read', () => assertReadsScene(scene().toAscii()));

test('an ASCII file with CR LF line ends is read',
  () => assertReadsScene(scene().toAscii().replaceAll('\n', '\r\n')));

for (const version of [7400, 7500]) {
  for (const bigEndian of [false, true]) {
    for (const deflate of [false, true]) {
      const form = `${bigEndian ? 'big' : 'little'}-endian, ${deflate ? 'deflated' : 'plain'}`;
      test(`a binary ${version} file is read: ${form}`,
        () => assertReadsScene(scene().toBinary({ version, bigEndian, deflate })));
    }
  }
}

test('a file is known as FBX by its content, whatever its name', () => {
  const folder = new Folder({ 'text.dat': scene().toAscii(), 'binary.dat': scene().toBinary() });
  for (const name of folder.list()) {
    assert.equal(JSON.parse(folder.run(['info', name, '--json']).stdout).counts.triangles, 1);
  }
});

for (const version of [7400, 7500]) {
  test(`a binary ${version} file that is cut short is refused with an offset`, () => {
    const whole = scene().toBinary({ version });
    for (const length of [24, 27, 40, whole.length >> 1, whole.length - 30, whole.length - 1]) {
      const { status, stderr } = refusal(whole.subarray(0, length));
      assert.equal(status, 'malformed');
      assert.match(stderr, /byte \d+/);
    }
  });
}

test('an ASCII file that is cut short is refused with a line', () => {
  const whole = scene().toAscii();
  for (const mark of ['PolygonVertexIndex', 'quoted', '"OO"']) {
    const { status, stderr } = refusal(whole.slice(0, whole.indexOf(mark)));
    assert.equal(status, 'malformed');
    assert.match(stderr, /line \d+/);
  }
});

function sceneClaiming(count) {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  const vertices = geometry.children.find(({ name }) => name === 'Vertices');
  vertices.values = [claiming(count, Float64Array.from(TRIANGLE))];
  fbx.mesh('mesh', {}, { geometry });
  return fbx;
}

const ENCODERS = {
  ASCII: (fbx) => fbx.toAscii(),
  plain: (fbx) => fbx.toBinary(),
  deflated: (fbx) => fbx.toBinary({ deflate: true }),
};

for (const [form, encode] of Object.entries(ENCODERS)) {
  test(`an array that claims more than it holds is refused: ${form}`, () => {
    for (const count of [12, 3000000]) {
      const { status, stderr } = refusal(encode(sceneClaiming(count)));
      assert.equal(status, 'malformed');
      assert.match(stderr, new RegExp(`\\b${count}\\b`));
    }
  });
}

test('a corner at a point that the mesh lacks is refused', () => {
  const fbx = new Fbx();
  fbx.mesh('mesh', {}, { geometry: fbx.geometry(TRIANGLE, [[0, 1, 77]]) });
  assert.match(refusal(fbx.toBinary()).stderr, /\b77\b/);
});

test('version 6000 is refused by its number', () => {
  for (const contents of [scene().toAscii(6000), scene().toBinary({ version: 6000 })]) {
    const { status, stderr } = refusal(contents);
    assert.equal(status, 'unsupported');
    assert.match(stderr, /\b6000\b/);
  }
});

test('a NURBS surface is left out with a warning, and the rest is kept', async () => {
  const fbx = scene();
  const children = [record('Type', ['NurbsSurface']), doubles('Points', [0, 0, 0, 1])];
  const surface = fbx.add('Geometry', '', 'NurbsSurface', { children });
  fbx.connect(surface, fbx.model('vase', {}, { subtype: 'NurbsSurface' }));
  const model = await convertFbx(fbx);
  assert.equal(worldTriangles(model).length, 1);
  assert.equal(model.warnings.length, 1);
  assert.match(model.warnings[0].message, /vase.*NURBS/);
});
