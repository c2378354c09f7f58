// --normals crease on parts whose true normals are known. The inputs are STL, so nothing is welded.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Vector3 } from 'three';
import { faceNormal } from './support/geometry.mjs';
import { atCorners } from './support/plain.mjs';
import { readAccessor, readAttribute } from './support/reader.mjs';
import { Folder, assertClose, transform } from './support/run.mjs';
import { addMorph, addSkin, cube, mesh } from './support/samples.mjs';

const unit = (v) => new Vector3(...v).normalize().toArray();
const onCircle = (degrees, radius, [x, y] = [0, 0]) => {
  const angle = (degrees * Math.PI) / 180;
  return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
};
const steps = (count, from, to) =>
  Array.from({ length: count + 1 }, (_, i) => from + ((to - from) * i) / count);
const quad = (a, b, c, d, flip) => (flip ? [[a, b, d], [b, c, d]] : [[a, b, c], [a, c, d]]);

/** A closed prism along z, of a convex outline. The diagonals of its sides vary. */
function prism(outline, length) {
  const [low, high] = [0, length].map((z) => outline.map((point) => [...point, z]));
  return outline.flatMap((_, i) => {
    const next = (i + 1) % outline.length;
    const caps = [[low[0], low[next], low[i]], [high[0], high[i], high[next]]];
    const side = quad(low[i], low[next], high[next], high[i], i % 3 === 0);
    return i > 0 && next > 0 ? [...side, ...caps] : side;
  });
}

function stl(triangles, digits) {
  const facets = triangles.map((corners) => `facet normal 0 0 0\nouter loop\n${corners
    .map((point) => `vertex ${point.map((x) => x.toPrecision(digits)).join(' ')}\n`).join('')
  }endloop\nendfacet\n`);
  return `solid part\n${facets.join('')}endsolid part\n`;
}

/** `wanted` gets a corner and its face's normal, both before `turn`, and gives its true normal. */
async function assertNormals(triangles, wanted, settings = {}) {
  const { options = [], turn = (v) => v, within = 1e-5 } = settings;
  const folder = new Folder({ 'in.stl': stl(triangles.map((corners) => corners.map(turn)), 8) });
  folder.run(['mesh', 'in.stl', 'out.glb', '--normals', 'crease', '--strict', ...options]);
  const model = await folder.load('out.glb');
  assertClose(atCorners(model, 'NORMAL'), triangles.map((corners) =>
    corners.map((point) => turn(unit(wanted(point, unit(faceNormal(corners))))))), within);
  return model;
}

const flat = (_, face) => face;
const radial = ([x, y], face) => (Math.abs(face[2]) > 0.9 ? face : [x, y, 0]);
const rod = (sides) => prism(steps(sides, 0, 360).slice(1).map((angle) => onCircle(angle, 1)), 500);

test('a long rod is round, and its ends are flat', async () => {
  const model = await assertNormals(rod(24), radial);
  assert.equal(readAttribute(model, 'POSITION').length, 4 * 24);
});

test('folds up to the angle are smooth, and those beyond it sharp', async () => {
  await assertNormals(rod(12), radial);
  await assertNormals(rod(11), flat);
  await assertNormals(rod(11), radial, { options: ['--crease', '33'] });
  await assertNormals(rod(24), flat, { options: ['--crease', '0'] });
});

const CENTRES = [[20, 10], [-20, 10], [-20, -10], [20, -10]];
const PLATE = prism(CENTRES.flatMap((centre, k) =>
  steps(4, 90 * k, 90 * k + 90).map((angle) => onCircle(angle, 2, centre))), 300);
const onPlate = ([x, y], face) =>
  radial([x - 20 * Math.sign(x), y - 10 * Math.sign(y)], face);

test('flat faces stay flat beside their fillets, also when turned and rounded', async () => {
  await assertNormals(PLATE, onPlate);
  const axis = new Vector3(1, 2, 3).normalize();
  const turn = (v) => new Vector3(...v).applyAxisAngle(axis, 1).toArray();
  await assertNormals(PLATE, onPlate, { turn, within: 1e-4 });
});

test('a disc with a rounded rim has a flat top and a straight wall', async () => {
  const profile = [[10, -8], ...steps(4, 0, 90).map((angle) => onCircle(angle, 1, [9, 0])), [0, 1]];
  const at = (ring, side) => [...onCircle((side % 36) * 10, profile[ring][0]), profile[ring][1]];
  const triangles = steps(35, 0, 35).flatMap((side) => steps(5, 0, 5).flatMap((ring) =>
    quad(at(ring, side), at(ring, side + 1), at(ring + 1, side + 1), at(ring + 1, side))
      .slice(0, ring === 5 ? 1 : 2)));
  await assertNormals(triangles, ([x, y, z]) => {
    const out = Math.max(Math.hypot(x, y) - 9, 0);
    return [...unit([x, y, 0]).slice(0, 2).map((v) => v * out), Math.max(z, 0)];
  }, { within: 0.01 });
});

test('a shaft stays round up to a flat that cuts its strips short', async () => {
  const ring = steps(22, 60, 280).map((angle) => onCircle(angle, 1));
  const past = (from, angle) => from.map((v, k) => 0.9 * v + 0.1 * onCircle(angle, 1)[k]);
  const outline = [past(ring[0], 50), ...ring, past(ring[22], 290)];
  await assertNormals(prism(outline, 50), (point, face) =>
    (Math.hypot(point[0], point[1]) > 0.9999 ? radial(point, face) : face));
});

test('a cone\'s tip is sharp', async () => {
  const triangles = steps(23, 0, 23).map((i) =>
    [[...onCircle(15 * i, 1), 0], [...onCircle((15 * (i + 1)) % 360, 1), 0], [0, 0, 1]]);
  await assertNormals(triangles, ([x, y, z], face) =>
    (z === 1 ? face : [x, y, Math.cos(Math.PI / 24)]), { within: 0.01 });
});

test('faces that are back to back each keep their side', async () => {
  const tube = rod(24).filter((corners) => Math.abs(unit(faceNormal(corners))[2]) < 0.5);
  await assertNormals([...tube, ...tube.map(([a, b, c]) => [a, c, b])],
    ([x, y], face) => [x, y, 0].map((v) => v * Math.sign(x * face[0] + y * face[1])));
});

test('split vertices keep their skin and morphs, and a second run has nothing to do', async () => {
  const gltf = mesh([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1], [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]);
  addSkin(gltf);
  addMorph(gltf, 'shift', [1, 2, 3]);
  const model = await transform('mesh', gltf, '--normals', 'crease');
  const [{ targets }] = model.json.meshes[0].primitives;
  assertClose(readAccessor(model, targets[0].POSITION), Array(12).fill([1, 2, 3]));
  assert.equal(readAttribute(model, 'JOINTS_0').length, 12);
  const { stdout } = model.folder.run(['mesh', 'out.glb', 'again.glb', '--normals', 'crease']);
  assert.match(stdout, /normals: nothing to do/);
});

test('--crease reaches both steps that have it, and needs one of them', () => {
  const both = { steps: [
    { step: 'simplify', triangles: '50%', crease: 5 },
    { step: 'normals', mode: 'crease', crease: 5 },
  ] };
  const folder = new Folder({
    'in.stl': stl(PLATE, 8), 'cube.glb': cube(), 'both.json': JSON.stringify(both),
  });
  const flags = ['--simplify', '50%', '--normals', 'crease', '--crease', '5'];
  folder.run(['mesh', 'in.stl', 'flags.glb', ...flags]);
  folder.run(['mesh', 'in.stl', 'recipe.glb', '--recipe', 'both.json']);
  assert.ok(folder.read('flags.glb').equals(folder.read('recipe.glb')));
  const run = (words, status) =>
    folder.run(['mesh', 'cube.glb', 'out.glb', ...words.split(' ')], { status });
  assert.match(run('--weld --crease 5', 2).stderr, /--crease goes with --normals or --simplify/);
  assert.match(run('--normals flat --crease 5', 2).stderr, /goes with --normals crease/);
  run('--normals flat --simplify 50% --crease 5', 0);
  const locked = (degrees) => {
    const words = `--normals flat --simplify 4 --lock creases --crease ${degrees}`.split(' ');
    folder.run(['mesh', 'in.stl', 'out.glb', ...words, '--report', 'report.json']);
    return folder.json('report.json').steps[1].triangles_after;
  };
  assert.equal(locked('5'), PLATE.length);
  assert.ok(locked('180') < PLATE.length);
});
