// A BVH states no up axis, floor or start, so --add-clips finds them in its motion.
import { test } from 'node:test';
import { AnimationMixer, Vector3 } from 'three';
import { ADULT, figure, puppet } from './support/people.mjs';
import { Folder, assertClose } from './support/run.mjs';
import { loadInThree } from './support/three.mjs';
import { SWING, swingBvh } from './support/walker.mjs';

const shiftsBy = (shiftAt) => Array.from({ length: 31 }, (_, frame) => shiftAt(frame));

/** Halfway, the same person stands on the right foot at the origin, with the left leg swung. */
async function assertStandsAtOrigin(capture) {
  const folder = new Folder({ 'in.glb': puppet(figure()), 'take.bvh': swingBvh(capture) });
  folder.run(['convert', 'in.glb', 'out.glb', '--add-clips', 'take.bvh']);
  const { scene, animations } = await loadInThree(folder.read('out.glb'));
  const mixer = new AnimationMixer(scene);
  mixer.clipAction(animations[0]).play();
  mixer.setTime(0.5);
  const places = ['hips', 'rightFoot', 'leftFoot'].map(
    (name) => scene.getObjectByName(name).getWorldPosition(new Vector3()).toArray());
  const [angle, reach] = [SWING / 2 * Math.PI / 180, ADULT.leg - 0.08];
  const swung = [0.095, ADULT.leg - reach * Math.cos(angle), reach * Math.sin(angle)];
  assertClose(places, [[0, ADULT.leg, 0], [-0.095, 0.08, 0], swung], 0.01);
}

test('a capture with Z up stands upright', () => assertStandsAtOrigin({ zUp: true }));

test('a capture starts where the model stands', () => (
  assertStandsAtOrigin({ shifts: shiftsBy(() => [200, 30, -300]) })));

test('a first frame below the take is not the floor', () => (
  assertStandsAtOrigin({ shifts: shiftsBy((frame) => [0, frame === 0 ? -7 : 0, 0]) })));
