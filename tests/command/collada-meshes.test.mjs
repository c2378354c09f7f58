import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  TRIANGLE,
  Z_UP_CENTIMETRES,
  areas,
  assertRefused,
  collada,
  convertCollada,
  fromZUp,
  geometry,
  input,
  madeBy,
  names,
  node,
  source,
  animation,
  SHOW,
} from './support/collada.mjs';
import { assertTriangle, triangleAt, trianglesAt } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { SURVEYED, atCorners } from './support/plain.mjs';
import { assertClose } from './support/run.mjs';

const convertMesh = (options) => convertCollada({ geometries: geometry('mesh', options) });

// Two unit squares side by side: 0 2 4 along the top, and 1 3 5 along the bottom.
const STRIP = [0, 1, 2].flatMap((x) => [
  [x, 1, 0],
  [x, 0, 0],
]);
const SURFACES = {
  triangles: '<p>0 1 4 1 5 4</p>',
  polylist: '<vcount>4 3 3</vcount><p>0 1 3 2  2 3 5  2 5 4</p>',
  polygons: '<p>0 1 3 2</p><p>2 3 5 4</p>',
  tristrips: '<p>0 1 2 3 4 5</p>',
  trifans: '<p>3 5 4 2</p><p>3 2 0 1</p>',
};

for (const [kind, body] of Object.entries(SURFACES)) {
  test(`<${kind}> covers its area, face up`, async () => {
    assertClose(areas(worldTriangles(await convertMesh({ points: STRIP, kind, body }))), [2, 0]);
  });
}

test('<lines> and <linestrips> are lines', async () => {
  for (const [kind, body] of [
    ['lines', '<p>0 1 1 2</p>'],
    ['linestrips', '<p>0 1 2</p>'],
  ]) {
    const model = await convertMesh({ kind, body });
    assert.equal(model.json.meshes[0].primitives[0].mode, 1);
    assertClose(
      atCorners(model, 'POSITION'),
      [0, 1, 1, 2].map((i) => TRIANGLE[i]),
    );
  }
});

for (const turn of [0, 0.3, 2]) {
  test(`holes of either winding are cut out of a polygon that is turned by ${turn}`, async () => {
    const square = (x, y, size) => [
      [x, y],
      [x + size, y],
      [x + size, y + size],
      [x, y + size],
    ];
    const holes = [1, 3, 5].flatMap((x) => [
      square(x, 1, 1),
      square(x, 3, 1).reverse(),
      square(x, 5.25, 0.5),
    ]);
    const rings = [square(0, 0, 7), ...holes];
    const [c, s] = [Math.cos(turn), Math.sin(turn)];
    const points = rings.flat().map(([x, y]) => [c * x - s * y, s * x + c * y, 0]);
    const lists = rings.map(
      (ring, i) =>
        `<${i ? 'h' : 'p'}>${ring.map((_, k) => 4 * i + k).join(' ')}</${i ? 'h' : 'p'}>`,
    );
    const model = await convertMesh({
      points,
      kind: 'polygons',
      body: `<ph>${lists.join('')}</ph>`,
    });
    assertClose(areas(worldTriangles(model)), [49 - 6.75, 0], 1e-4);
    assert.deepEqual(model.codes, []);
  });
}

test('inputs go by their offsets or by point, and V is flipped', async () => {
  const colors = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  const model = await convertMesh({
    sources:
      source(
        'n',
        [[1, 0, 0], [0, 0, 2]],
        3,
      ) +
      source(
        'uv',
        [[0, 0.25, 9], [1, 1, 9]],
        3,
      ) +
      source('c', colors, 3),
    byPoint: input('COLOR', 'c'),
    body: `${input('NORMAL', 'n', 1)}${input('TEXCOORD', 'uv', 2, 0)}<p>0 1 0  1 1 1  2 1 0</p>`,
  });
  assertClose(atCorners(model, 'NORMAL'), Array(3).fill([0, 0, 1]));
  assertClose(atCorners(model, 'TEXCOORD_0'), [[0, 0.75], [1, 0], [0, 0.75]]);
  assertClose(atCorners(model, 'COLOR_0'), colors);
});

test('an accessor has an offset and a stride, and skips a param with no name', async () => {
  const params = '<param name="X"/><param/><param name="Y"/><param name="Z"/>';
  const file = collada({
    geometries: geometry('mesh', { points: [7, ...TRIANGLE.map(([x, y, z]) => [x, 7, y, z, 7])] }),
  }).replace(
    /count="[\d.]+" stride="3"\/>/,
    `count="3" offset="1" stride="5">${params}</accessor>`,
  );
  assertTriangle(worldTriangles(await convertCollada(file))[0], TRIANGLE);
});

test('survey coordinates keep their millimetres', async () => {
  assertTriangle(worldTriangles(await convertMesh({ points: SURVEYED }))[0], SURVEYED, 1e-5);
});

const moved = (x, y, z) => [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1];

// Point 0 is on the first joint, point 1 on both, and point 2 on the bind shape.
function skin({
  base = 'mesh',
  joints = names('joints', ['a', 'b']),
  pairs = '0 0  0 1 1 1  -1 0',
} = {}) {
  return `<controller id="skin"><skin source="#${base}">
<bind_shape_matrix>${moved(0, 0, 5).join(' ')}</bind_shape_matrix>
${joints}${source('binds', [moved(-1, 0, 0), moved(0, 0, 0)], 16)}${source('shares', [1, 0.5])}
<joints>${input('JOINT', 'joints')}${input('INV_BIND_MATRIX', 'binds')}</joints>
<vertex_weights count="3">${input('JOINT', 'joints', 0)}${input('WEIGHT', 'shares', 1)}
<vcount>1 2 1</vcount><v>${pairs}</v></vertex_weights></skin></controller>`;
}

const bones = (id, x) => `<node id="${id}" sid="a"><translate>${x} 0 0</translate>
<node id="${id}-tip" sid="b"><translate>0 4 0</translate></node></node>`;
const skinned = (root) =>
  node(
    'body',
    '<translate>9 9 9</translate>',
    '<instance_controller url="#skin">',
    root ? `<skeleton>#${root}</skeleton>` : '',
    '</instance_controller>',
  );
const POSED = [[2, 0, 5], [3.5, 2, 5], [0, 1, 5]];

test('a skin follows the joints below its skeleton, from its bind shape', async () => {
  const scene = bones('decoy', 50) + bones('rig', 3) + skinned('rig');
  const model = await convertCollada({ asset: Z_UP_CENTIMETRES, controllers: skin(), scene });
  assertTriangle(worldTriangles(model)[0], POSED.map(fromZUp), 1e-7);
});

test('weights number the joints of their own input', async () => {
  const joints = names('joints', ['a', 'b']) + names('others', ['b', 'a']);
  const controllers = skin({ joints, pairs: '1 0  1 1 0 1  -1 0' })
    .replace(input('JOINT', 'joints', 0), input('JOINT', 'others', 0));
  const model = await convertCollada({ controllers, scene: bones('rig', 3) + skinned('rig') });
  assertTriangle(worldTriangles(model)[0], POSED, 1e-6);
});

test('a point that no face uses need not be finite', async () => {
  const points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], ['NaN', 0, 0]];
  assertTriangle(worldTriangles(await convertMesh({ points }))[0], points.slice(0, 3), 0);
});

test('joints may be named by id, with no skeleton', async () => {
  const joints = source('joints', ['rig', 'rig-tip'], 1, 'IDREF_array');
  const model = await convertCollada({
    controllers: skin({ joints }),
    scene: bones('rig', 3) + skinned(),
  });
  assertTriangle(worldTriangles(model)[0], POSED);
});

test('each instance of a rig has its own joints', async () => {
  const copy = (z) =>
    node(`at${z}`, `<translate>0 0 ${z}</translate><instance_node url="#actor"/>`);
  const model = await convertCollada({
    controllers: skin({ pairs: '0 0  0 1 0 1  0 0' }),
    nodes: node('actor', bones('rig', 1), skinned('rig')),
    scene: copy(0) + copy(10),
  });
  const [first, second] = worldTriangles(model);
  assertTriangle(first, triangleAt(0, 0, 5));
  assertTriangle(second, triangleAt(0, 0, 15));
});

function morph(method) {
  return `<controller id="morph"><morph source="#mesh" method="${method}">
${source('shapes', ['raised'], 1, 'IDREF_array')}${source('amounts', [0.5])}
<targets>${input('MORPH_TARGET', 'shapes')}${input('MORPH_WEIGHT', 'amounts')}</targets>
</morph></controller>`;
}

const SHAPES = [geometry('mesh'), geometry('raised', { points: triangleAt(0, 0, 2) })];
const MORPHED = node('top', '<instance_controller url="#morph"/>');

test('a morph blends whole shapes, and its weights can be animated', async () => {
  const animations = animation('grow', 'amounts(0)', [0, 1], [0, 1]);
  const model = await convertCollada({
    geometries: SHAPES,
    controllers: morph('NORMALIZED'),
    scene: MORPHED,
    animations,
  });
  assert.deepEqual(model.json.meshes[0].extras.targetNames, ['raised']);
  assertTriangle(worldTriangles(model)[0], triangleAt(0, 0, 1));
  assertTriangle((await trianglesAt(model, 0.25))[0], triangleAt(0, 0, 0.5));
});

test('a relative morph adds its targets', async () => {
  const model = await convertCollada({
    geometries: SHAPES,
    controllers: morph('RELATIVE'),
    scene: MORPHED,
  });
  assertTriangle(worldTriangles(model)[0], [[0, 0, 1], [1.5, 0, 1], [0, 1.5, 1]]);
});

test("a skin may lie over a morph, and Blender's morphs need no instance", async () => {
  const controllers = [morph('NORMALIZED'), skin({ base: 'morph' })];
  const both = await convertCollada({
    geometries: SHAPES,
    controllers,
    scene: bones('rig', 3) + skinned('rig'),
  });
  assertTriangle(
    worldTriangles(both)[0],
    POSED.map(([x, y, z]) => [x, y, z + 1]),
  );
  const idle = await convertCollada({
    asset: madeBy('Blender 3.4'),
    geometries: SHAPES,
    controllers,
    scene: node('top', SHOW),
  });
  assertTriangle(worldTriangles(idle)[0], triangleAt(0, 0, 1));
});

test('a controller over itself, or with a joint that it lacks, is refused', () => {
  const scene = bones('rig', 3) + skinned('rig');
  assertRefused(
    { controllers: skin({ base: 'skin' }), scene },
    /line \d+: the controllers form a cycle/,
  );
  assertRefused(
    { controllers: skin({ pairs: '2 0 0 0 0 0 0 0' }), scene },
    /line \d+: <v> names joint 2 of 2/,
  );
});
