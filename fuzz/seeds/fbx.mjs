import { Fbx, Z_UP, doubles, integers, layer } from '../../tests/command/support/fbx.mjs';
import { IDENTITY, repeat } from '../../tests/command/support/samples.mjs';
import { IMAGES } from './images.mjs';

function house() {
  const fbx = new Fbx(Z_UP);
  const points = [0, 0, 0, 2, 0, 0, 2, 1, 0, 1, 0.5, 0, 0, 1, 0, 1, 0, 1];
  const geometry = fbx.geometry(points, [[0, 1, 2, 3, 4], [1, 0, 5]], [
    layer('Normal', 'ByPolygonVertex', 'Direct', [doubles('Normals', repeat([0, 0, 1], 8))]),
    layer('UV', 'ByVertice', 'IndexToDirect',
      [doubles('UV', [0, 0, 1, 1]), integers('UVIndex', [0, 1, 0, 1, 0, 1])]),
    layer('Color', 'AllSame', 'Direct', [doubles('Colors', [1, 0, 0, 1])]),
    layer('Material', 'ByPolygon', 'IndexToDirect', [integers('Materials', [0, 1])]),
  ]);
  const placing = { GeometricScaling: [1, 2, 1], RotationPivot: [1, 0, 0], PreRotation: [0, 9, 0] };
  const model = fbx.mesh('house', placing, { geometry });
  const wall = fbx.material(model, 'wall', { DiffuseColor: [1, 0.5, 0], Shininess: 20 });
  fbx.texture(wall, { relative: 'a.tga', content: IMAGES['a.tga'] });
  fbx.texture(wall, { relative: 'a.png', content: IMAGES['a.png'], input: 'TransparentColor' });
  fbx.material(model, 'roof', { Opacity: 0.5 });
  fbx.attribute(fbx.model('lamp', {}, { subtype: 'Light' }), 'Light', { Intensity: 50 });
  fbx.attribute(fbx.model('eye', {}, { subtype: 'Camera' }), 'Camera', { FieldOfView: 40 });
  return fbx;
}

function character() {
  const fbx = new Fbx();
  const geometry = fbx.geometry();
  fbx.mesh('body', {}, { geometry });
  const hip = fbx.bone('hip');
  const knee = fbx.bone('knee', { 'Lcl Translation': [0, 1, 0] }, hip);
  fbx.skin(geometry, [hip, knee].map((bone, i) => (
    { bone, points: [i, 2], weights: [1, 0.5], meshToBone: IDENTITY, boneAt: IDENTITY })));
  const shapes = [50, 100].map((fullAt) => ({ points: [0], offsets: [0, 0, 1], fullAt }));
  const smile = fbx.blendShape(geometry, 'smile', 25, shapes);
  const take = fbx.take('walk', 0, 0.25);
  const keys = { times: [0, 0.25], values: [0, 90] };
  fbx.animate(take, knee, 'Lcl Rotation', { X: { ...keys, kind: 'cubic', slopes: [1, 2] } });
  fbx.animate(take, smile, 'DeformPercent', { DeformPercent: keys });
  fbx.animate(fbx.addLayer(take.stack, { Weight: 50 }), hip, 'Lcl Translation', { Y: keys });
  return fbx;
}

export const fbxSeeds = [house(), character()].flatMap((fbx) => [
  fbx.toAscii(),
  fbx.toBinary(),
  fbx.toBinary({ version: 7500, deflate: true }),
  fbx.toBinary({ bigEndian: true }),
]);
