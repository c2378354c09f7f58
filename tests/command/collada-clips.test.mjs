import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  SHOW,
  TRIANGLE,
  Z_UP_CENTIMETRES,
  animation,
  assertRefused,
  convertCollada,
  fromZUp,
  node,
} from './support/collada.mjs';
import { assertTriangle, triangleAt, trianglesAt } from './support/fbx.mjs';
import { readAccessor } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';

const STEPS = `<translate sid="move">0 0 0</translate><rotate sid="turn">0 0 1 0</rotate>
<matrix sid="all">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1</matrix>`;

const animated = (animations, others) =>
  convertCollada({ scene: node('top', STEPS, SHOW), animations, ...others });

async function assertAt(model, seconds, expected, { clip, tolerance = 1e-5 } = {}) {
  assertTriangle((await trianglesAt(model, seconds, clip))[0], expected, tolerance);
}

function turned(degrees) {
  const [c, s] = [Math.cos, Math.sin].map((f) => f((degrees * Math.PI) / 180));
  return [
    [0, 0, 0],
    [c, s, 0],
    [-s, c, 0],
  ];
}

const timesOf = (model, clip) =>
  readAccessor(model, model.json.animations[clip].samplers[0].input).flat();

const TARGETS = {
  'top/move': [[0, 0, 0], [0, 4, 0]],
  'top/move.Y': [0, 4],
  'top/move(1)': [0, 4],
  'top/all(3)(1)': [0, 4],
  'top/all': [0, 4].map((y) => [1, 0, 0, 0, 0, 1, 0, y, 0, 0, 1, 0, 0, 0, 0, 1]),
};

for (const [target, values] of Object.entries(TARGETS)) {
  test(`${target} is animated, with times as written`, async () => {
    const model = await animated(animation('a', target, [1, 3], values), {
      asset: Z_UP_CENTIMETRES,
    });
    assertClose(timesOf(model, 0), [1, 3]);
    await assertAt(model, 1.5, triangleAt(0, 1, 0).map(fromZUp), { tolerance: 1e-7 });
  });
}

test('an angle makes all of its turns between two keys', async () => {
  const model = await animated(animation('a', 'top/turn.ANGLE', [0, 1], [0, 1440]));
  await assertAt(model, 0.3, turned(432));
});

test('a matrix turns between its keys, and does not shrink', async () => {
  const keys = [
    [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
    [0, -1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1],
  ];
  const animations = [
    animation('a', 'top/all', [0, 3], keys),
    animation('b', 'top/move.Z', [0, 1], [0, 0]),
  ];
  await assertAt(await animated(animations), 1, turned(30));
});

test('a turn about a pivot follows its arc', async () => {
  const scene = node(
    'top',
    '<rotate sid="turn">0 0 1 0</rotate><translate>1 0 0</translate>',
    SHOW,
  );
  const model = await animated(animation('a', 'top/turn.ANGLE', [0, 9], [0, 90]), { scene });
  const [, arm] = turned(37);
  await assertAt(
    model,
    3.7,
    turned(37).map((point) => point.map((v, i) => v + arm[i])),
    { tolerance: 1e-4 },
  );
});

test('a step holds until the next key', async () => {
  const model = await animated(
    animation('a', 'top/move.X', [0, 1, 2], [1, 5, 2], { kind: 'STEP' }),
  );
  assert.equal(model.json.animations[0].samplers[0].interpolation, 'STEP');
  await assertAt(model, 0.999, triangleAt(1, 0, 0));
  await assertAt(model, 1, triangleAt(5, 0, 0));
});

// Each has a time and a value as polynomials of s, here taken at s = 0.3.
const CUBICS = [
  [
    'BEZIER',
    [[[0, 0], [0, 1]], [[0, 0], [9, 9]]],
    9 * 0.3 ** 3,
    3 * 0.3 ** 2 - 2 * 0.3 ** 3,
  ],
  [
    'BEZIER',
    [[0, 0], [0, 0]],
    9 * 0.3,
    0.3 ** 3,
  ],
  [
    'HERMITE',
    [[0, 2], [0, 0]],
    9 * 0.3,
    0.3 ** 2,
  ],
  [
    'HERMITE',
    [[[0, 0], [18, 3]], [[0, 0], [0, 0]]],
    9 * 0.3 ** 2,
    0.3 ** 3,
  ],
];

for (const [kind, tangents, time, value] of CUBICS) {
  test(`${kind} keys follow their cubic, given ${tangents.flat(2).length} numbers`, async () => {
    const model = await animated(animation('a', 'top/move.X', [0, 9], [0, 1], { kind, tangents }));
    await assertAt(model, time, triangleAt(value, 0, 0), { tolerance: 1e-4 });
  });
}

test('all animations are the first clip, and named clips follow from time 0', async () => {
  const clip = (name, range, id) =>
    `<animation_clip name="${name}" ${range}><instance_animation url="#${id}"/></animation_clip>`;
  const model = await animated(
    [
      `<animation id="group">${animation('a', 'top/move.X', [0, 4], [0, 4])}</animation>`,
      animation('b', 'top/move.Y', [0, 4], [0, 8]),
    ],
    { animation_clips: [clip('slide', 'start="1" end="3"', 'group'), clip('rise', '', 'b')] },
  );
  assert.deepEqual(
    model.json.animations.map(({ name }) => name),
    ['default', 'slide', 'rise'],
  );
  assertClose(timesOf(model, 1), [0, 2]);
  await assertAt(model, 1, triangleAt(1, 2, 0));
  await assertAt(model, 1, triangleAt(2, 0, 0), { clip: 'slide' });
  await assertAt(model, 1, triangleAt(0, 2, 0), { clip: 'rise' });
});

test('of two channels on one value, the last to have begun counts', async () => {
  const model = await animated([
    animation('b', 'top/move.X', [2, 3], [7, 8]),
    animation('a', 'top/move.X', [0, 1], [0, 1]),
  ]);
  await assertAt(model, 1.5, triangleAt(1, 0, 0));
  await assertAt(model, 2.5, triangleAt(7.5, 0, 0));
});

test('every instance of an animated node moves, and keeps its shear', async () => {
  const model = await animated(animation('a', 'part/move.Z', [0, 1], [0, 2]), {
    nodes: node('part', STEPS, '<skew>45 0 1 0 1 0 0</skew>', SHOW),
    scene: node('top', '<instance_node url="#part"/>'.repeat(2)),
  });
  const triangles = await trianglesAt(model, 0.5);
  assert.equal(triangles.length, 2);
  triangles.forEach((found) =>
    assertTriangle(
      found,
      TRIANGLE.map(([x, y]) => [x + y, y, 1]),
    ),
  );
});

test('visibility is animated by a pointer', async () => {
  const scene = node(
    'top',
    SHOW,
    '<extra><technique profile="FCOLLADA"><visibility>1</visibility></technique></extra>',
  );
  const model = await animated(animation('a', 'top/visibility', [0, 2], [1, 0], { kind: 'STEP' }), {
    scene,
  });
  assert.match(
    model.json.animations[0].channels[0].target.extensions.KHR_animation_pointer.pointer,
    /visible$/,
  );
  assertClose(timesOf(model, 0), [0, 2]);
});

test('time before 0 and odd targets warn, and time that runs back is refused', async () => {
  const model = await animated([
    animation('a', 'top/move.X', [-1, 1], [0, 2]),
    animation('b', 'lamp/color', [0], [1]),
  ]);
  assert.deepEqual(model.codes.sort(), ['channel-dropped', 'feature-dropped']);
  await assertAt(model, 0.5, triangleAt(1.5, 0, 0));
  assertRefused(
    { animations: animation('a', 'top/move.X', [1, 0], [0, 2]) },
    /line \d+: key 1 is earlier/,
  );
});

test('a cycle past the keys is a warning, in the standard form and in Maya\'s', async () => {
  const plain = animation('a', 'top/move.Y', [0, 1], [0, 4]);
  const maya = '<extra><technique><post_infinity>CYCLE</post_infinity></technique></extra>';
  assert.deepEqual((await animated(plain)).codes, []);
  for (const text of [
    plain.replace('<sampler', '<sampler post_behavior="CYCLE"'),
    plain.replace('</animation>', `${maya}</animation>`),
  ]) {
    assert.deepEqual((await animated(text)).codes, ['feature-dropped']);
  }
});
