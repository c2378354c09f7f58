import assert from 'node:assert/strict';
import { test } from 'node:test';
import { int32 } from './support/fbx-encode.mjs';
import { Fbx, assertTriangle, convertFbx, triangleAt, trianglesAt } from './support/fbx.mjs';
import { worldTriangles } from './support/geometry.mjs';
import { assertClose } from './support/run.mjs';
import { translation } from './support/samples.mjs';

const nodeOf = ({ json }, name) => json.nodes.find((node) => node.name === name);
const scaleOf = (model, name) => nodeOf(model, name).scale ?? [1, 1, 1];
const pivotAt = (...point) => ({ RotationPivot: point, ScalingPivot: point });
const ramp = (from, to) => ({ times: [0, 1], values: [from, to] });
const byX = (triangles) => triangles.sort((a, b) => a[0][0] - b[0][0]);
const wholly = (bone, meshToBone, boneAt) => (
  [{ bone, points: [0, 1, 2], weights: [1, 1, 1], meshToBone, boneAt }]);

test('a door turns on its hinge with no translation keys, and carries its handle', async () => {
  const fbx = new Fbx();
  const door = fbx.mesh('door', pivotAt(4, 0, 0));
  fbx.mesh('handle', { 'Lcl Translation': [5, 0, 0] }, { parent: door });
  fbx.animate(fbx.take('open'), door, 'Lcl Rotation', { Z: ramp(0, 90) });
  const model = await convertFbx(fbx);
  assertClose(nodeOf(model, 'door').translation, [4, 0, 0]);
  assertClose(nodeOf(model, 'handle').translation, [1, 0, 0]);
  assert.deepEqual(model.json.animations[0].channels.map((c) => c.target.path), ['rotation']);
  const [leaf, handle] = await trianglesAt(model, 1);
  assertTriangle(leaf, [[4, -4, 0], [4, -3, 0], [3, -4, 0]]);
  assertTriangle(handle, [[4, 1, 0], [4, 2, 0], [3, 1, 0]]);
});

test('the origin is at T + Roff + Rp, whatever the scale and its own pivot', async () => {
  const fbx = new Fbx();
  fbx.mesh('part', {
    'Lcl Translation': [1, 2, 3], RotationOffset: [0.5, 0, 0], RotationPivot: [-1, 0.5, 2],
    'Lcl Rotation': [20, 50, -70], 'Lcl Scaling': [2, 3, 0.5],
    ScalingOffset: [0.3, 0.2, -0.1], ScalingPivot: [2, -1, 0.5],
  });
  assertClose(nodeOf(await convertFbx(fbx), 'part').translation, [0.5, 2.5, 5]);
});

test('instances with different pivots still share their mesh', async () => {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('left', pivotAt(1, 0, 0), { geometry });
  fbx.mesh('right', { ...pivotAt(0, 1, 0), 'Lcl Translation': [5, 0, 0] }, { geometry });
  const model = await convertFbx(fbx);
  assert.equal(model.json.meshes.length, 1);
  assertClose(nodeOf(model, 'right').translation, [5, 1, 0]);
  const [left, right] = byX(worldTriangles(model));
  assertTriangle(left, triangleAt(0, 0, 0));
  assertTriangle(right, triangleAt(5, 0, 0));
});

test('a skin minds the pivots of its mesh and its bone', async () => {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('body', pivotAt(7, 8, 9), { geometry });
  const bone = fbx.bone('arm', { ...pivotAt(1, 0, 0), 'Lcl Rotation': [0, 0, 90] });
  fbx.skin(geometry, wholly(bone, translation(0, 0, 0), translation(0, 0, 0)));
  assertTriangle(worldTriangles(await convertFbx(fbx))[0], [[1, -1, 0], [1, 0, 0], [0, -1, 0]]);
});

function blenderFile() {
  const fbx = new Fbx({ UnitScaleFactor: 1 });
  fbx.creator = 'Blender (stable FBX IO) - 4.2.0 - 5.12.4';
  return fbx;
}

const scaled = (factor) => ({ 'Lcl Scaling': [factor, factor, factor] });

/** An armature whose one bone is 1 m up. */
function armatureIn(fbx) {
  const armature = fbx.model('Armature', scaled(100));
  return { armature, bone: fbx.bone('Hips', { 'Lcl Translation': [0, 1, 0] }, armature) };
}

function character() {
  const fbx = blenderFile();
  const geometry = fbx.geometry();
  fbx.mesh('body', scaled(100), { geometry });
  const { bone } = armatureIn(fbx);
  fbx.skin(geometry, wholly(bone, translation(0, -1, 0), translation(0, 100, 0)));
  return { fbx, geometry, bone };
}

test('Blender\'s scale of 100 leaves a character, its shapes and its clips', async () => {
  const { fbx, geometry, bone } = character();
  fbx.blendShape(geometry, 'smile', 50, [{ points: [2], offsets: [0, 0, 4] }]);
  fbx.animate(fbx.take('jump'), bone, 'Lcl Translation', { Y: ramp(1, 3) });
  const model = await convertFbx(fbx);
  ['Armature', 'Hips', 'body'].forEach((name) => assertClose(scaleOf(model, name), [1, 1, 1]));
  assertClose(nodeOf(model, 'Hips').translation, [0, 1, 0]);
  assertTriangle((await trianglesAt(model, 0.5))[0], [[0, 1, 0], [1, 1, 0], [0, 2, 2]]);
});

for (const [maker, other] of [
  ['Blender', blenderFile()], ['a program that keeps the 100', new Fbx({ UnitScaleFactor: 1 })],
]) {
  test(`clips are added from ${maker}, with the armature's motion`, async () => {
    const { armature, bone } = armatureIn(other);
    const take = other.take('walk');
    other.animate(take, armature, 'Lcl Translation', { X: ramp(0, 200) });
    other.animate(take, bone, 'Lcl Translation', { Y: ramp(1, 2) });
    const model = await convertFbx(character().fbx, {
      files: { 'walk.fbx': other.toBinary() }, options: ['--add-clips', 'walk.fbx'],
    });
    assertTriangle((await trianglesAt(model, 1))[0], triangleAt(2, 1, 0));
  });
}

test('an object keeps its own scale, stored and animated', async () => {
  const fbx = blenderFile();
  const big = fbx.mesh('big', scaled(300));
  fbx.model('small', scaled(5));
  fbx.model('plain', scaled(100));
  fbx.animate(fbx.take('grow'), big, 'Lcl Scaling', { X: ramp(300, 500) });
  const model = await convertFbx(fbx);
  assertClose([scaleOf(model, 'big'), scaleOf(model, 'small')], [[3, 3, 3], [0.05, 0.05, 0.05]]);
  assertTriangle((await trianglesAt(model, 1))[0], [[0, 0, 0], [5, 0, 0], [0, 3, 0]]);
});

test('after "Apply Transform" only a camera or lamp has the scale to lose', async () => {
  const fbx = blenderFile();
  fbx.mesh('plain');
  fbx.mesh('ground', scaled(20));
  const eye = fbx.model('eye', scaled(100), { subtype: 'Camera' });
  fbx.attribute(eye, 'Camera', { NearPlane: 10, CameraProjectionType: int32(0) });
  const model = await convertFbx(fbx);
  assertClose(['plain', 'ground', 'eye'].map((name) => scaleOf(model, name)[0]), [1, 20, 1]);
  assertClose(model.json.cameras[0].perspective.znear, 0.1);
});

test('a scale of 100 from another program, or in metres, is the author\'s', async () => {
  const inMetres = Object.assign(new Fbx(), { creator: blenderFile().creator });
  for (const fbx of [new Fbx({ UnitScaleFactor: 1 }), inMetres]) {
    fbx.mesh('big', scaled(100));
    assertClose(scaleOf(await convertFbx(fbx), 'big'), [100, 100, 100]);
  }
});
