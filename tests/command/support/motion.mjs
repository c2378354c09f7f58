// Playing a clip in three.js, and measuring how well one rig follows another.
import { AnimationMixer, Box3, LoopOnce, PropertyBinding, Vector3 } from 'three';
import { loadInThree } from './three.mjs';

export const load = loadInThree;

/** The world positions of the named nodes at `count` even times, as `frames[time][name]`. */
export function play({ scene }, clip, names, count) {
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(clip).setLoop(LoopOnce).play();
  const nodes = names.map((name) => scene.getObjectByName(PropertyBinding.sanitizeNodeName(name)));
  const frames = Array.from({ length: count }, (_, i) => {
    action.time = clip.duration * Math.min(i / (count - 1), 1 - 1e-9);
    mixer.update(0);
    return Object.fromEntries(names.map((name, k) =>
      [name, nodes[k].getWorldPosition(new Vector3())]));
  });
  mixer.stopAllAction();
  return frames;
}

/** The named joints in the bind pose, and the height of the meshes. */
export function boundShape({ scene }, names) {
  const [joints, box] = [{}, new Box3()];
  scene.traverse((node) => {
    if (node.isSkinnedMesh) {
      box.union(new Box3().setFromBufferAttribute(node.geometry.attributes.position));
      node.skeleton.bones.forEach((bone, i) => {
        joints[bone.name] =
          new Vector3().setFromMatrixPosition(node.skeleton.boneInverses[i].clone().invert());
      });
    }
  });
  return { box, joints: Object.fromEntries(names.map((name) =>
    [name, joints[PropertyBinding.sanitizeNodeName(name)]])) };
}

export function degreesApart(ours, theirs, [a, b], [c, d] = [a, b]) {
  return ours[b].clone().sub(ours[a]).angleTo(theirs[d].clone().sub(theirs[c])) * 180 / Math.PI;
}
