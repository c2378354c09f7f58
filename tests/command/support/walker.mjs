// An unrigged person, and motions for it on other skeletons, as the guide to rigging names them.
import { SIX, biovision } from './biovision.mjs';
import { Fbx } from './fbx.mjs';
import { CARTOON, figure, puppet } from './people.mjs';

const MIXAMO = {
  chest: 'Spine1', UpperArm: 'Arm', LowerArm: 'ForeArm', UpperLeg: 'UpLeg', LowerLeg: 'Leg',
};
const mixamoName = (name) => name
  .replace(/chest|(Upper|Lower)(Arm|Leg)/, (part) => MIXAMO[part])
  .replace(/^./, (first) => first.toUpperCase());

const { bones } = figure();
const centimetres = (to, from = [0, 0, 0]) => to.map((x, i) => 100 * (x - from[i]));
const offsetOf = ({ head, parent }) => (
  centimetres(head, bones.find(({ name }) => name === parent)?.head));

/** Each motion swings the left leg forward by this many degrees, in one second. */
export const SWING = 40;

/** In an A pose, in centimetres. */
export function statueObj() {
  return figure({ droop: 40 }).parts.flatMap(({ points, indices }) => [
    ...points.map((point) => `\nv ${centimetres(point).join(' ')}`),
    ...indices.map((index, i) => `${i % 3 ? '' : '\nf'} ${index - points.length}`),
  ]).join('');
}

export function swingFbx() {
  const fbx = new Fbx();
  const made = {};
  for (const bone of bones) {
    const place = { 'Lcl Translation': offsetOf(bone) };
    made[bone.name] = fbx.bone(`mixamorig:${mixamoName(bone.name)}`, place, made[bone.parent]);
  }
  const keys = { X: { times: [0, 1], values: [0, -SWING] } };
  fbx.animate(fbx.take('mixamo.com'), made.leftUpperLeg, 'Lcl Rotation', keys);
  return fbx.toBinary();
}

/** `shifts` move the hips in each frame, in centimetres with Y up. */
export function swingBvh({ shifts = Array(3).fill([0, 0, 0]), zUp = false } = {}) {
  const axes = ([x, y, z]) => (zUp ? [x, -z, y] : [x, y, z]);
  const joint = (bone) => {
    const children = bones.filter(({ parent }) => parent === bone.name).map(joint);
    const end = children.length > 0 ? undefined : axes(centimetres(bone.tail, bone.head));
    return { name: mixamoName(bone.name), offset: axes(offsetOf(bone)), children, end };
  };
  const root = { ...joint(bones[0]), offset: [0, 0, 0], channels: SIX };
  const namesIn = ({ name, children }) => [name, ...children.flatMap(namesIn)];
  const steps = shifts.length - 1;
  const frames = shifts.map((shift, frame) => [
    ...axes(offsetOf(bones[0]).map((x, i) => x + shift[i])),
    ...namesIn(root).flatMap((name) => [0, name === 'LeftUpLeg' ? -SWING * frame / steps : 0, 0]),
  ]);
  return biovision([root], frames, { frameTime: 1 / steps });
}

/** A character of another build, with the clips Walking_A and Death. */
export function swingGltf() {
  const cartoon = figure(CARTOON);
  const gltf = puppet(cartoon);
  const node = 1 + cartoon.bones.findIndex(({ name }) => name === 'leftUpperLeg');
  const half = SWING * Math.PI / 360;
  const values = [0, 0, 0, 1, -Math.sin(half), 0, 0, Math.cos(half)];
  for (const name of ['Walking_A', 'Death']) {
    gltf.clip({ name, node, path: 'rotation', values });
  }
  return gltf;
}
