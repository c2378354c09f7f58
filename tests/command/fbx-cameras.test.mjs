import assert from 'node:assert/strict';
import { test } from 'node:test';
import { int32 } from './support/fbx-encode.mjs';
import { Fbx, Z_UP, convertFbx, modelOfFbx } from './support/fbx.mjs';
import { assertClose } from './support/run.mjs';

const at = (...place) => ({ 'Lcl Translation': place });
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));
const sightOf = ({ eye, target }) => unit(target.map((value, i) => value - eye[i]));

function add(fbx, subtype, properties, { place = {}, parent } = {}) {
  const model = fbx.model('subject', place, { subtype, parent });
  return { model, attribute: fbx.attribute(model, subtype, properties) };
}

function convertOne(subtype, properties, fbx = new Fbx({ UnitScaleFactor: 1 })) {
  add(fbx, subtype, properties);
  return convertFbx(fbx);
}

async function lightOf(properties) {
  return (await convertOne('Light', properties)).json.extensions.KHR_lights_punctual.lights[0];
}

test('a spot of any cone is as bright as a point of its power', async () => {
  for (const more of [{}, { LightType: int32(2), OuterAngle: 20 }, { LightType: int32(2) }]) {
    assertClose((await lightOf({ Intensity: 50, ...more })).intensity, 400 / (4 * Math.PI));
  }
});

for (const name of ['CastLight', 'CastLightOnObject']) {
  test(`a lamp with ${name} off gives no light`, async () => {
    assert.equal((await lightOf({ [name]: int32(0) })).intensity, 0);
  });
}

test('the end of a far attenuation is the range, if that is on', async () => {
  const rangeOf = async (on) => (
    await lightOf({ EnableFarAttenuation: int32(on), FarAttenuationEnd: 250 })).range;
  assertClose(await rangeOf(1), 2.5);
  assert.equal(await rangeOf(0), undefined);
});

const PARALLEL = {
  CameraProjectionType: int32(1), OrthoZoom: 2, AspectWidth: 400, AspectHeight: 200,
};

async function halfSize(fit, fbx) {
  const { json } = await convertOne('Camera', { ...PARALLEL, GateFit: int32(fit) }, fbx);
  return [json.cameras[0].orthographic.xmag, json.cameras[0].orthographic.ymag];
}

[
  ['none', [20, 10]], ['vertical', [0.6, 0.3]], ['horizontal', [0.3, 0.15]],
  ['fill', [0.3, 0.15]], ['overscan', [0.6, 0.3]], ['stretch', [0.3, 0.3]],
].forEach(([name, expected], fit) => {
  test(`a parallel camera whose gate fit is ${name}`, async () => {
    assertClose(await halfSize(fit), expected);
  });
});

test('Blender\'s orthographic scale is in metres', async () => {
  const fbx = new Fbx({ UnitScaleFactor: 1 });
  fbx.creator = 'Blender (stable FBX IO) - 4.2.0';
  assertClose(await halfSize(2, fbx), [1, 0.5]);
});

test('the aspect ratio follows its mode and the shape of a pixel', async () => {
  const aspectOf = async (mode, AspectWidth, AspectHeight, PixelAspectRatio = 1) => {
    const lens = { AspectRatioMode: int32(mode), AspectWidth, AspectHeight, PixelAspectRatio };
    return (await convertOne('Camera', lens)).json.cameras[0].perspective.aspectRatio;
  };
  assertClose(await aspectOf(2, 720, 480, 0.9), 1.35);
  assertClose(await aspectOf(3, 640, 0.5), 2);
  assertClose(await aspectOf(4, 1.5, 480), 1.5);
});

test('an anamorphic lens widens the gate', async () => {
  const { json } = await convertOne('Camera', {
    ApertureMode: int32(3), GateFit: int32(2), FocalLength: 25.4, FilmWidth: 1, FilmHeight: 1,
    FilmSqueezeRatio: 2, AspectWidth: 200, AspectHeight: 100,
  });
  assertClose(json.cameras[0].perspective.yfov, 2 * Math.atan(0.5));
});

for (const [subtype, properties, words] of [
  ['Camera', { FilmOffsetX: 0.1 }, /lens shift/],
  ['Camera', { UseDepthOfField: int32(1) }, /depth of field/],
  ['Light', { DecayType: int32(1) }, /square of distance/],
  ['Light', { FileName: 'leaves.png' }, /gobo/],
  ['Light', { Intensity: -5 }, /negative intensity/],
]) {
  test(`${Object.keys(properties)} is a warning`, async () => {
    assert.match(JSON.stringify((await convertOne(subtype, properties)).warnings), words);
  });
}

// A model is Z up, so a Z-up file's coordinates come through as they are.
function aimed(subtype, properties = {}, place = at(0, -5, 0)) {
  const fbx = new Fbx(Z_UP);
  fbx.mesh('floor');
  const subject = add(fbx, subtype, properties, { place });
  const target = fbx.connect(fbx.model('target'), subject.model, 'LookAtProperty');
  return { fbx, target, ...subject };
}

test('a camera looks at its target, level, and a lamp shines at it', () => {
  const place = { ...at(0, -4, 3), 'Lcl Rotation': [20, 50, -70] };
  const [view] = modelOfFbx(aimed('Camera', {}, place).fbx).views;
  assertClose([sightOf(view), view.up], [[0, 0.8, -0.6], [0, 0.6, 0.8]]);
  const [lamp] = modelOfFbx(aimed('Light', { LightType: int32(2) }, place).fbx).lamps;
  assertClose(lamp.direction, [0, 0.8, -0.6]);
});

test('so does one with a child, below a parent that is turned and stretched', () => {
  const fbx = new Fbx(Z_UP);
  const parent = fbx.model('rig', { 'Lcl Rotation': [20, 50, -70], 'Lcl Scaling': [2, -3, 4] });
  const { model } = add(fbx, 'Camera', {}, { parent, place: { 'Lcl Scaling': [-1, 1, 1] } });
  fbx.mesh('hood', {}, { parent: model });
  fbx.connect(fbx.model('target', at(3, 4, 0)), model, 'LookAtProperty');
  assertClose(sightOf(modelOfFbx(fbx).views[0]), [0.6, 0.8, 0]);
});

test('its top follows an up target, an up vector or a roll', () => {
  const { fbx, model } = aimed('Camera');
  fbx.connect(fbx.model('up', at(-7, -5, 0)), model, 'UpVectorProperty');
  const upOf = (file) => modelOfFbx(file).views[0].up;
  assertClose(upOf(fbx), [-1, 0, 0]);
  assertClose(upOf(aimed('Camera', { UpVector: [3, 0, 4] }).fbx), [0.6, 0, 0.8]);
  assertClose(upOf(aimed('Camera', { Roll: 90 }).fbx), [1, 0, 0]);
});

test('a camera follows a target that moves', async () => {
  const { fbx, target } = aimed('Camera');
  const keys = { X: { times: [0, 1], values: [0, 10] } };
  fbx.animate(fbx.take('pan'), target, 'Lcl Translation', keys);
  const { folder } = await convertFbx(fbx);
  folder.run(['model', 'out.glb', 'out.json', '--clip', '0', '--time', '0.5']);
  const [view] = folder.json('out.json').views;
  assertClose([sightOf(view), view.up], [unit([1, 1, 0]), [0, 0, 1]]);
});

test('a target that cannot be followed is a warning', async () => {
  const fbx = new Fbx();
  fbx.connect(fbx.model('target'), fbx.mesh('sign'), 'LookAtProperty');
  assert.match(JSON.stringify((await convertFbx(fbx)).warnings), /does not follow its target/);
});
