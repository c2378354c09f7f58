import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  SHOW,
  TRIANGLE,
  Z_UP_CENTIMETRES,
  assertRefused,
  collada,
  convertCollada,
  fromZUp,
  geometry,
  node,
} from './support/collada.mjs';
import { assertTriangle, triangleAt } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { Folder, assertClose } from './support/run.mjs';

const TRANSFORMS = {
  '<translate>1 2 3</translate>': ([x, y, z]) => [x + 1, y + 2, z + 3],
  '<rotate>0 0 2 90</rotate>': ([x, y, z]) => [-y, x, z],
  '<rotate>1 1 1 120</rotate>': ([x, y, z]) => [z, x, y],
  '<translate>5 0 0</translate><scale>2 3 4</scale><translate>1 1 1</translate>': ([x, y, z]) => [
    5 + 2 * (x + 1),
    3 * (y + 1),
    4 * (z + 1),
  ],
  '<scale>2 1 1</scale><rotate>0 0 1 45</rotate>': ([x, y, z]) => [
    Math.SQRT2 * (x - y),
    Math.SQRT1_2 * (x + y),
    z,
  ],
  '<matrix>0 -2 0 7  2 0 0 8  0 0 2 9  0 0 0 1</matrix>': ([x, y, z]) => [
    7 - 2 * y,
    8 + 2 * x,
    9 + 2 * z,
  ],
  '<lookat>5 0 0  0 0 0  0 1 0</lookat>': ([x, y, z]) => [5 + z, y, -x],
  '<skew>45 0 1 0 1 0 0</skew>': ([x, y, z]) => [x + y, y, z],
};
const POINTS = [[1, 2, 3], [4, 2, 1], [0, 5, 2]];

for (const [elements, move] of Object.entries(TRANSFORMS)) {
  test(`${elements} moves points as specified, in the file's axes and unit`, async () => {
    const model = await convertCollada({
      asset: Z_UP_CENTIMETRES,
      geometries: geometry('mesh', { points: POINTS }),
      scene: node('top', elements, SHOW),
    });
    assertTriangle(worldTriangles(model)[0], POINTS.map(move).map(fromZUp), 1e-7);
  });
}

test('the up axis and the unit leave no turned or scaled root', async () => {
  const model = await convertCollada({
    asset: '<unit meter="2"/><up_axis>X_UP</up_axis>',
    scene: node('top', '<translate>1 0 0</translate>', SHOW),
  });
  assert.deepEqual(model.json.nodes, [{ name: 'top', mesh: 0, translation: [0, 2, 0] }]);
  assertTriangle(worldTriangles(model)[0], [[0, 2, 0], [0, 4, 0], [-2, 2, 0]]);
});

test('instanced nodes are copied, and share their mesh', async () => {
  const copy = (x) => node(`at${x}`, `<translate>${x} 0 0</translate><instance_node url="#part"/>`);
  const model = await convertCollada({
    nodes: node('part', '<translate>0 1 0</translate>', SHOW),
    scene: copy(2) + copy(4),
  });
  assert.equal(model.json.meshes.length, 1);
  worldTriangles(model).forEach((found, i) => assertTriangle(found, triangleAt(2 + 2 * i, 1, 0)));
  assert.deepEqual(
    model.json.nodes.map(({ name }) => name),
    ['at2', 'part', 'at4', 'part'],
  );
});

test('instances that loop or multiply without end are refused', () => {
  const twice = (i) => node(`n${i}`, `<instance_node url="#n${i + 1}"/>`.repeat(2));
  const scene = node('top', '<instance_node url="#n0"/>');
  assertRefused(
    { scene, nodes: [twice(0), node('n1', '<instance_node url="#n0"/>')] },
    /line \d+: .*cycle/,
  );
  const nodes = [...Array.from({ length: 80 }, (_, i) => twice(i)), node('n80', SHOW)];
  assertRefused({ scene, nodes }, /line \d+: the instances multiply/);
});

test('nodes may nest deeper than other elements', () => {
  const folder = new Folder({
    'in.dae': collada({ scene: '<node>'.repeat(5000) + '</node>'.repeat(5000) }),
  });
  folder.run(['convert', 'in.dae', 'out.gltf']);
  assert.equal(folder.json('out.gltf').nodes.length, 5000);
  assertRefused({ asset: '<a>'.repeat(300) + '</a>'.repeat(300) }, /line 3: .*nested deeper/);
});

test('the geometries of a node are one mesh, and one in another file is a warning', async () => {
  const model = await convertCollada({
    geometries: [geometry('mesh'), geometry('other')],
    scene: node(
      'top',
      SHOW,
      '<instance_geometry url="#other"/><instance_geometry url="b.dae#mesh"/>',
    ),
  });
  assert.equal(model.json.nodes.length, 1);
  assert.equal(model.json.meshes[0].primitives.length, 2);
  assert.deepEqual(model.codes, ['data-dropped']);
});

test('a file with no nodes shows its geometries', async () => {
  assertTriangle(worldTriangles(await convertCollada({ scene: '' }))[0], TRIANGLE);
});

const camera = (view) =>
  `<camera id="eye"><optics><technique_common>${view}</technique_common></optics></camera>`;
const DEPTH = '<znear>10</znear><zfar>500</zfar>';

test('a camera has its view in metres, from any two of its measures', async () => {
  const read = async (view) =>
    (
      await convertCollada({
        asset: Z_UP_CENTIMETRES,
        cameras: camera(view),
        scene: node('top', '<instance_camera url="#eye"/>'),
      })
    ).json.cameras[0];
  const { perspective: p } = await read(
    `<perspective><xfov>90</xfov><aspect_ratio>2</aspect_ratio>${DEPTH}</perspective>`,
  );
  assertClose([p.yfov, p.aspectRatio, p.znear, p.zfar], [2 * Math.atan(0.5), 2, 0.1, 5]);
  const { orthographic: o } = await read(
    `<orthographic><ymag>300</ymag><aspect_ratio>2</aspect_ratio>${DEPTH}</orthographic>`,
  );
  assertClose([o.xmag, o.ymag], [6, 3]);
});

for (const [company, count] of [
  ['', 1],
  [SHOW, 2],
]) {
  test(`a spot shines along the file's -Z, with ${count} nodes`, async () => {
    const spot = '<spot><color>1 0.5 0</color><falloff_angle>60</falloff_angle></spot>';
    const { json, folder } = await convertCollada({
      asset: Z_UP_CENTIMETRES,
      lights: `<light id="lamp"><technique_common>${spot}</technique_common></light>`,
      scene: node(
        'top',
        '<translate>0 0 300</translate><rotate>0 1 0 30</rotate><instance_light url="#lamp"/>',
        company,
      ),
    });
    folder.run(['model', 'in.dae', 'out.json']);
    const [{ position, direction, lumens, color }] = folder.json('out.json').lamps;
    assertClose(
      [position, direction, lumens, color],
      [0, 0, 3, -0.5, 0, -Math.sqrt(0.75), 800, 1, 0.5, 0],
      1e-4,
    );
    const [{ spot: { outerConeAngle }, intensity }] = json.extensions.KHR_lights_punctual.lights;
    assertClose([outerConeAngle, intensity], [Math.PI / 6, 800 / (4 * Math.PI)], 1e-4);
    assert.equal(json.nodes.length, count);
  });
}

for (const [terms, codes] of [
  [[1, 0, 0.5], []],
  [[1, 0, 0], ['feature-dropped']],
  [[1, 0.5, 0.5], ['feature-dropped']],
]) {
  test(`an attenuation of ${terms} gives ${codes.length} warnings`, async () => {
    const body = ['constant', 'linear', 'quadratic']
      .map((name, i) => `<${name}_attenuation>${terms[i]}</${name}_attenuation>`).join('');
    const model = await convertCollada({
      lights: `<light id="a"><technique_common><point>${body}</point></technique_common></light>`,
      scene: node('top', '<instance_light url="#a"/>'),
    });
    assert.deepEqual(model.codes, codes);
  });
}
