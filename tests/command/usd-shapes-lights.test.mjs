import assert from 'node:assert/strict';
import { test } from 'node:test';
import { faceNormal, worldTriangles } from './support/geometry.mjs';
import { atCorners } from './support/plain.mjs';
import { assertClose } from './support/run.mjs';
import { convertStage } from './support/usd.mjs';

const { PI } = Math;
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** Each has its type, attributes, volume, and least and greatest x, y and z. */
const SHAPES = [
  ['Cube', 'double size = 3', 27, [-1.5, -1.5, -1.5, 1.5, 1.5, 1.5]],
  ['Plane', 'token axis = "X"; double width = 4', 0, [0, -1, -2, 0, 1, 2]],
  ['Sphere', 'double radius = 2', (32 / 3) * PI, [-2, -2, -2, 2, 2, 2]],
  ['Cone', 'token axis = "Y"; double height = 6', 2 * PI, [-1, -3, -1, 1, 3, 1]],
  ['Cylinder', 'token axis = "X"; double height = 4', 4 * PI, [-2, -1, -1, 2, 1, 1]],
  ['Cylinder_1', 'double radiusTop = 2', (14 / 3) * PI, [-2, -2, -1, 2, 2, 1]],
  ['Capsule', '', (5 / 12) * PI, [-0.5, -0.5, -1, 0.5, 0.5, 1]],
  ['Capsule_1', 'double radiusTop = 3', 36 * PI, [-3, -3, -2.5, 3, 3, 3.5]],
];

for (const [type, attributes, volume, bounds] of SHAPES) {
  test(`a ${type} has its volume and bounds, and faces outwards`, async () => {
    const model = await convertStage(`def ${type} "Shape" {\n${attributes}\n}`);
    const triangles = worldTriangles(model);
    const found = triangles.reduce((sum, corners) => sum + dot(corners[0], faceNormal(corners)), 0);
    assertClose(found / 6, volume, 0.02 * volume);
    const along = (k) => triangles.flat().map((point) => point[k]);
    assertClose([Math.min, Math.max].map((end) => [0, 1, 2].map((k) => end(...along(k)))), bounds);
    atCorners(model, 'NORMAL').forEach((normal, corner) => {
      const face = faceNormal(triangles[Math.floor(corner / 3)]);
      assert.ok(dot(normal, face) > 0.95 * Math.hypot(...face));
    });
    assert.equal(Boolean(model.json.materials[0].doubleSided), type === 'Plane');
  });
}

test("a camera's apertures are in tenths of the unit", async () => {
  const lens = 'float horizontalAperture = 60; float verticalAperture = 40';
  const { json, stderr } = await convertStage(`
def Camera "Wide" { ${lens}; float focalLength = 20; float2 clippingRange = (10, 500) }
def Camera "Flat" { ${lens}; token projection = "orthographic"; float verticalApertureOffset = 1 }`,
  { metersPerUnit: 0.01 });
  const [{ perspective: wide }, { orthographic: flat }] = json.cameras;
  assertClose([wide.yfov, wide.aspectRatio, wide.znear, wide.zfar], [PI / 2, 1.5, 0.1, 5]);
  assertClose([flat.xmag, flat.ymag], [0.03, 0.02]);
  assert.match(stderr, /\/Flat has a lens shift/);
});

test("a light's luminance becomes candelas or lux", async () => {
  const { json, stderr } = await convertStage(`
def SphereLight "Ball" {
  float inputs:intensity = 5; float inputs:exposure = 1; float inputs:radius = 2
}
def SphereLight "Old" { float intensity = 8; bool normalize = 1 }
def DistantLight "Sun" { float inputs:intensity = 4; float inputs:angle = 60 }
def RectLight "Panel" { float inputs:width = 3; float inputs:height = 2 }
def SphereLight "Spot" {
  float inputs:shaping:cone:angle = 30; float inputs:shaping:cone:softness = 0.25
  bool inputs:enableColorTemperature = 1; float inputs:colorTemperature = 3000
}
def DomeLight "Sky" {}`);
  const [ball, old, sun, panel, spot, ...others] = json.extensions.KHR_lights_punctual.lights;
  assertClose([ball, old, sun, panel].map((light) => light.intensity), [40 * PI, 2, PI, 6], 1e-5);
  assert.deepEqual([ball.type, sun.type, panel.type, others], ['point', 'directional', 'spot', []]);
  assertClose([spot.spot.innerConeAngle, spot.spot.outerConeAngle], [PI / 8, PI / 6]);

  // The colour is that of OpenUSD's UsdLuxBlackbodyTemperatureAsRgb.
  assertClose(spot.color.map((c) => (c * spot.intensity) / (PI / 4)), [1.771, 0.844, 0.272], 0.01);
  assert.match(stderr, /area light \/Panel[^]*DomeLight \/Sky was left out/);
});
