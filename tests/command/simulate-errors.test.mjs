// `simulate`: bodies files and calls that are refused.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { box, prepare, scene } from './support/bodies.mjs';

const crate = () => scene(box('crate', [0, 0, 0]), { name: 'lamp' });
const entry = (members) => ({ bodies: [{ node: 'crate' }, { node: 'crate', ...members }] });

function refusal(gltf, bodies, options, status = 1) {
  const { folder, words } = prepare(gltf, bodies);
  const { stderr } = folder.run([...words, ...options], { status });
  assert.ok(!folder.list().includes('out.glb'));
  return { stderr, folder };
}

const WRONG_FILES = [
  [entry({ node: 'barrel*' }), '/bodies/1/node: "barrel*" matches no node'],
  [entry({ node: 'l*' }), '/bodies/1/node: "l*" gives no body'],
  [{ bodies: [{ type: 'static' }] }, '/bodies/0: has no "node"'],
  [{ bodies: [{ nodes: 'crate' }] }, '/bodies/0/nodes: this key is not known'],
  [{ bodies: [] }, '/bodies: is empty'],
  [{ bodies: ['crate'] }, '/bodies/0: must be an object'],
  [{ gravty: [0, 0, 0] }, '/gravty: this key is not known'],
  [{ gravity: [0, 1] }, '/gravity: must have 3 numbers'],
  [{ ground: false }, '/ground: must be an object'],
  [{ ground: { y: 0 } }, '/ground/y: this key is not known'],
  [{ ground: { friction: -1 } }, '/ground/friction: must be from 0 up, but is -1'],
  [{ sleep: 1 }, '/sleep: must be true or false'],
  [{ version: 2, joints: [] }, '/version: the file is of version 2'],
  [entry({ mass: -1 }), '/bodies/1/mass: must be above 0, but is -1'],
  [entry({ mass: '1' }), '/bodies/1/mass: must be a number'],
  [entry({ density: 0 }), '/bodies/1/density: must be above 0, but is 0'],
  [entry({ mass: 1, density: 1 }), '/bodies/1/density: give a mass or a density'],
  [entry({ friction: -0.5 }), '/bodies/1/friction: must be from 0 up'],
  [entry({ restitution: 1.5 }), '/bodies/1/restitution: must be from 0 to 1, but is 1.5'],
  [entry({ type: 'kinematic' }), '/bodies/1/type: "kinematic" is not one of dynamic, static'],
  [entry({ shape: 'mesh' }), '/bodies/1/shape: node 0 "crate" is dynamic'],
];

for (const [bodies, message] of WRONG_FILES) {
  test(`bodies.json: ${message}`, () => {
    const { stderr } = refusal(crate(), bodies, []);
    assert.ok(stderr.includes(`bodies.json: ${message}`), stderr);
  });
}

test('a missing file, a missing clip and a scene with no mesh are named', () => {
  assert.match(refusal(crate(), undefined, ['--bodies', 'absent.json']).stderr, /absent\.json/);
  assert.match(refusal(crate(), undefined, ['--clip', 'run']).stderr, /no clip "run"/);
  assert.match(refusal(scene({ name: 'lamp' }), undefined, []).stderr, /in\.glb: it shows no mesh/);
});

test('wrong calls', () => {
  for (const words of ['--fps 0', '--substeps 0', '--from 2 --to 1', '--tolerance -1',
    '--tolerance %', '--to obj']) {
    refusal(crate(), undefined, words.split(' '), 2);
  }
});

test('a run that would pass a limit is refused before it starts', () => {
  const crowd = scene(...Array.from({ length: 2000 }, (_, i) => box(`b${i}`, [2 * i, 0, 0])));
  for (const words of ['--to 1e300', '--to 1e9', '--to 3600', '--fps 1e9', '--fps 1e-9',
    '--substeps 1000000000', '--rest --to 100000 --substeps 10000']) {
    const report = refusal(crowd, undefined, words.split(' ')).folder.json('report.json');
    assert.equal(report.status, 'limit', words);
    assert.ok(report.seconds < 5, `${words} took ${report.seconds} s`);
  }
});

test('--strict fails on a warning, and --depfile lists the bodies', () => {
  refusal(crate(), entry({ type: 'animated' }), ['--strict']);
  const { folder, words } = prepare(crate(), { version: 1, $schema: 'bodies.schema.json' });
  folder.run([...words, '--strict', '--depfile', 'out.d']);
  assert.match(String(folder.read('out.d')), /in\.glb[^]*bodies\.json/);
});
