import assert from 'node:assert/strict';
import { test } from 'node:test';
import { int32 } from './support/fbx-encode.mjs';
import {
  Fbx, Z_UP, assertTriangle, convertFbx, doubles, layer, modelOfFbx, triangleAt, triples,
} from './support/fbx.mjs';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { readAttribute } from './support/reader.mjs';
import { assertClose } from './support/run.mjs';
import { TRIANGLE, repeat } from './support/samples.mjs';

// The steps of a transform, each a function from a point to a point.
const move = (offset) => (point) => point.map((value, i) => value + offset[i]);
const moveBack = (offset) => move(offset.map((value) => -value));
const resize = (factors) => (point) => point.map((value, i) => value * factors[i]);

/** As in a product of matrices, the last step is applied first. */
function product(...steps) {
  return (point) => steps.reduceRight((moved, step) => step(moved), point);
}

function turnAbout(axis, degrees) {
  const [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
  const radians = (degrees * Math.PI) / 180;
  return (point) => {
    const turned = [...point];
    turned[u] = point[u] * Math.cos(radians) - point[v] * Math.sin(radians);
    turned[v] = point[u] * Math.sin(radians) + point[v] * Math.cos(radians);
    return turned;
  };
}

/** The first axis that `order` names is applied first. */
function euler(angles, order = 'XYZ') {
  const axes = [...order].map((letter) => 'XYZ'.indexOf(letter));
  return product(...axes.reverse().map((axis) => turnAbout(axis, angles[axis])));
}

function inverseEuler(angles) {
  return euler(angles.map((angle) => -angle), 'ZYX');
}

const ORDERS = ['XYZ', 'XZY', 'YZX', 'YXZ', 'ZXY', 'ZYX'];
const ANGLES = [20, 50, -70];
const CORNERS = triples(TRIANGLE);

async function placedTriangle(properties) {
  const fbx = new Fbx();
  fbx.mesh('mesh', properties);
  return worldTriangles(await convertFbx(fbx))[0];
}

test('a Z-up file in centimetres becomes Y up in metres, with no scale or turn', async () => {
  const fbx = new Fbx({ ...Z_UP, UnitScaleFactor: 1 });
  const geometry = fbx.geometry([0, 0, 0, 100, 0, 0, 0, 0, 200]);
  fbx.mesh('wall', { 'Lcl Translation': [100, 200, 300] }, { geometry });
  const model = await convertFbx(fbx);
  assert.equal(model.json.nodes.length, 1);
  const { matrix, translation, rotation = [0, 0, 0, 1], scale = [1, 1, 1] } = model.json.nodes[0];
  assert.equal(matrix, undefined);
  assertClose([translation, rotation, scale], [[1, 3, -2], [0, 0, 0, 1], [1, 1, 1]]);
  assertTriangle(worldTriangles(model)[0], [[1, 3, -2], [2, 3, -2], [1, 5, -2]]);
});

test('a turn in a Z-up file is about the same axis of the scene', async () => {
  const fbx = new Fbx(Z_UP);
  fbx.mesh('mesh', { 'Lcl Rotation': ANGLES, 'Lcl Scaling': [2, 3, 4] });
  const expected = CORNERS.map(product(turnAbout(0, -90), euler(ANGLES), resize([2, 3, 4])));
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], expected);
});

test('a left-handed file keeps its faces and normals outward', async () => {
  const fbx = new Fbx({ FrontAxisSign: int32(-1) });
  const normals = layer('Normal', 'ByVertice', 'Direct', [
    doubles('Normals', repeat([0, 0, 1], 3)),
  ]);
  const geometry = fbx.geometry([0, 0, 1, 1, 0, 1, 0, 1, 1], [[0, 1, 2]], [normals]);
  fbx.mesh('lid', {}, { geometry });
  const model = await convertFbx(fbx);
  const [triangle] = worldTriangles(model);
  assertTriangle(triangle, [[0, 0, -1], [0, 1, -1], [1, 0, -1]]);
  assertClose(faceNormal(triangle), [0, 0, -1]);
  assertClose(readAttribute(model, 'NORMAL'), repeat([0, 0, -1], 3));
});

ORDERS.forEach((order, code) => {
  test(`rotation order ${order}`, async () => {
    const triangle = await placedTriangle({
      RotationActive: int32(1), RotationOrder: int32(code), 'Lcl Rotation': ANGLES,
    });
    assertTriangle(triangle, CORNERS.map(euler(ANGLES, order)));
  });
});

const PIVOTED = {
  RotationActive: int32(1),
  RotationOrder: int32(ORDERS.indexOf('ZXY')),
  'Lcl Translation': [1, 2, 3],
  RotationOffset: [0.5, -0.25, 0.75],
  RotationPivot: [-1, 0.5, 2],
  PreRotation: [10, -35, 80],
  'Lcl Rotation': ANGLES,
  PostRotation: [-40, 15, 25],
  ScalingOffset: [0.3, 0.2, -0.1],
  ScalingPivot: [2, -1, 0.5],
  'Lcl Scaling': [2, 3, 0.5],
};

function pivoted(...rotation) {
  return product(
    move(PIVOTED['Lcl Translation']), move(PIVOTED.RotationOffset),
    move(PIVOTED.RotationPivot), ...rotation, moveBack(PIVOTED.RotationPivot),
    move(PIVOTED.ScalingOffset),
    move(PIVOTED.ScalingPivot), resize(PIVOTED['Lcl Scaling']), moveBack(PIVOTED.ScalingPivot),
  );
}

test('pivots, offsets, and pre- and post-rotation, which are always in XYZ order', async () => {
  const transform = pivoted(
    euler(PIVOTED.PreRotation), euler(ANGLES, 'ZXY'), inverseEuler(PIVOTED.PostRotation));
  assertTriangle(await placedTriangle(PIVOTED), CORNERS.map(transform));
});

test('without RotationActive, the order and pre- and post-rotation do not count', async () => {
  const triangle = await placedTriangle({ ...PIVOTED, RotationActive: int32(0) });
  assertTriangle(triangle, CORNERS.map(pivoted(euler(ANGLES))));
});

test('a geometric transform moves the mesh, and not the children', async () => {
  const fbx = new Fbx();
  const parent = fbx.mesh('parent', {
    'Lcl Translation': [10, 0, 0],
    GeometricTranslation: [0, 5, 0], GeometricRotation: ANGLES, GeometricScaling: [2, 3, 4],
  });
  fbx.mesh('child', { 'Lcl Translation': [10, 0, 0] }, { parent });
  const [own, child] = worldTriangles(await convertFbx(fbx)).sort((a, b) => a[0][0] - b[0][0]);
  assertTriangle(own, CORNERS.map(product(move([10, 5, 0]), euler(ANGLES), resize([2, 3, 4]))));
  assertTriangle(child, triangleAt(20, 0, 0));
});

const PARENT_SCALE = [2, 3, 4];
const INHERITANCES = [
  ['scales along its own axes', product(euler(ANGLES), resize(PARENT_SCALE))],
  ['is the product of the matrices', product(resize(PARENT_SCALE), euler(ANGLES))],
  ['ignores the scale of its parent', euler(ANGLES)],
];

INHERITANCES.forEach(([rule, transform], type) => {
  test(`a child of InheritType ${type} ${rule}`, async () => {
    const fbx = new Fbx();
    const parent = fbx.model('parent', { 'Lcl Scaling': PARENT_SCALE });
    const own = { InheritType: int32(type), 'Lcl Translation': [1, 1, 1], 'Lcl Rotation': ANGLES };
    fbx.mesh('child', own, { parent });
    const expected = CORNERS.map(product(move(PARENT_SCALE), transform));
    assertTriangle(worldTriangles(await convertFbx(fbx))[0], expected);
  });
});

test('a template gives the properties that an object does not', async () => {
  const fbx = new Fbx();
  fbx.template('Model', 'FbxNode', { 'Lcl Translation': [9, 9, 9], 'Lcl Scaling': [2, 2, 2] });
  fbx.mesh('mesh', { 'Lcl Translation': [0, 0, 1] });
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], [[0, 0, 1], [2, 0, 1], [0, 2, 1]]);
});

test('a hidden object is kept, and marked as not visible', async () => {
  const fbx = new Fbx();
  fbx.mesh('hidden', { Visibility: 0 });
  fbx.mesh('shown');
  const { json } = await convertFbx(fbx);
  const [hidden, shown] = ['hidden', 'shown']
    .map((name) => json.nodes.find((node) => node.name === name));
  assert.deepEqual(hidden.extensions, { KHR_node_visibility: { visible: false } });
  assert.ok('mesh' in hidden);
  assert.equal(shown.extensions, undefined);
  assert.ok(json.extensionsUsed.includes('KHR_node_visibility'));
});

test('instances share one mesh', async () => {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('near', {}, { geometry });
  fbx.mesh('far', { 'Lcl Translation': [0, 0, -5] }, { geometry });
  const model = await convertFbx(fbx);
  assert.equal(model.json.meshes.length, 1);
  const [near, far] = worldTriangles(model);
  assertTriangle(near, triangleAt(0, 0, 0));
  assertTriangle(far, triangleAt(0, 0, -5));
});

// A model is Z up, so a Z-up file's coordinates come through as they are.
function modelWith(subtype, nodeProperties, properties) {
  const fbx = new Fbx(Z_UP);
  fbx.mesh('floor');
  fbx.attribute(fbx.model('subject', nodeProperties, { subtype }), subtype, properties);
  return modelOfFbx(fbx);
}

['point', 'directional', 'spot'].forEach((type, code) => {
  test(`a ${type} lamp has 8 lumens for each unit of intensity`, () => {
    const properties = { LightType: int32(code), Intensity: 150, Color: [1, 0.5, 0.25] };
    const [lamp] = modelWith('Light', { 'Lcl Translation': [1, 2, 3] }, properties).lamps;
    assert.equal(lamp.type, type);
    assertClose([lamp.position, lamp.color, lamp.lumens], [[1, 2, 3], [1, 0.5, 0.25], 1200]);
  });
});

test('a lamp shines along its -Y', () => {
  const [lamp] = modelWith('Light', { 'Lcl Rotation': ANGLES }, { LightType: int32(2) }).lamps;
  assertClose(lamp.direction, euler(ANGLES)([0, -1, 0]));
});

test('a camera looks along its +X, with its +Y up', () => {
  const place = { 'Lcl Translation': [1, 2, 3], 'Lcl Rotation': ANGLES };
  const verticalAperture = int32(2);
  const lens = { ApertureMode: verticalAperture, FieldOfView: 30 };
  const [view] = modelWith('Camera', place, lens).views;
  const sight = moveBack(view.eye)(view.target);
  assertClose(view.eye, [1, 2, 3]);
  assertClose(sight.map((value) => value / Math.hypot(...sight)), euler(ANGLES)([1, 0, 0]));
  assertClose(view.up, euler(ANGLES)([0, 1, 0]));
  assertClose(view.vertical_fov_degrees, 30);
});

test('a lens of 50 mm on film of 36 by 24 mm sees what its gate fit says', () => {
  const [byFocalLength, byWidth] = [int32(3), int32(2)];
  const lens = {
    ApertureMode: byFocalLength, FocalLength: 50, FilmWidth: 36 / 25.4, FilmHeight: 24 / 25.4,
    AspectWidth: 200, AspectHeight: 100,
  };
  const sees = (more) => modelWith('Camera', {}, { ...lens, ...more }).views[0];
  const degreesOver = (millimetres) => (360 / Math.PI) * Math.atan(millimetres / 100);
  assertClose(sees({}).vertical_fov_degrees, degreesOver(24));
  assertClose(sees({ GateFit: byWidth }).vertical_fov_degrees, degreesOver(18));
});
