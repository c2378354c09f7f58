// Usage: retarget_score.mjs SOURCE.glb RESULT.glb SOURCE_RIG RESULT_RIG CLIP...
// Prints how well the result's last clips follow the source's,
// as three.js plays both. A rig is JSON:
// {"arms": [[shoulder, elbow, wrist], ...], "legs": [[hip, knee, ankle, toes], ...], "up": "y"}.
import fs from 'node:fs';
import { boundShape, degreesApart, load, play } from '../tests/command/support/motion.mjs';

const RATE = 60;
const PLANTED = 0.01; // of the height, above where the joint stands
const FLAT = 0.001; // of the height, between the lifts of a flat foot's two joints
const STILL = 0.25; // heights a second
const IN_PLACE = /walk|run|animation_0/i; // clips in which the ground moves under a planted foot

async function open(path, description) {
  const rig = JSON.parse(description);
  const model = await load(fs.readFileSync(path));
  const names = [...rig.arms, ...rig.legs].flat();
  const { box, joints } = boundShape(model, names);
  const bones = [...rig.arms, ...rig.legs].flatMap(([a, b, c]) => [[a, b], [b, c]]);
  const lengths = bones.map(([a, b]) => joints[a].distanceTo(joints[b]));
  return {
    model, names, bones, lengths, feet: rig.legs.map((leg) => leg.slice(2)),
    leg: lengths.slice(4).reduce((a, b) => a + b) / 2,
    height: box.max[rig.up] - box.min[rig.up],
    lift: (frame, name) => frame[name].y - joints[name][rig.up],
  };
}

/** While the source's foot is planted, our foot's drift from its scaled path, at the pivot. */
function scoreFoot(source, result, frames, side, score) {
  let drift = null;
  frames.forEach(([theirs, ours], i) => {
    const [theirsBefore, oursBefore] = frames[Math.max(i - 1, 0)];
    const least = Math.min(...source.feet[side].map((name) => source.lift(theirs, name)));
    const ceiling = Math.min(least + FLAT * source.height, PLANTED * source.height);
    const [pivot] = source.feet[side]
      .map((name, joint) => ({ name, joint, step: theirs[name].clone().sub(theirsBefore[name]) }))
      .filter(({ name }) => source.lift(theirs, name) <= ceiling)
      .sort((a, b) => a.step.length() - b.step.length());
    const fastest = IN_PLACE.test(score.name) ? Infinity : STILL * source.height / RATE;
    if (pivot === undefined || pivot.step.length() > fastest) {
      drift = null;
      return;
    }
    const lowest = Math.min(...result.feet[side].map((name) => result.lift(ours, name)));
    score.sink = Math.max(score.sink, -lowest / result.height);
    const name = result.feet[side][pivot.joint];
    const slip = ours[name].clone().sub(oursBefore[name])
      .addScaledVector(pivot.step, -result.leg / source.leg);
    drift = drift ? [drift[0] + slip.x, drift[1] + slip.z] : [0, 0];
    score.slide = Math.max(score.slide, Math.hypot(...drift) / result.height);
  });
}

const [sourcePath, resultPath, sourceRig, resultRig, ...wanted] = process.argv.slice(2);
const [source, result] = [await open(sourcePath, sourceRig), await open(resultPath, resultRig)];
const added = result.model.animations.slice(-source.model.animations.length);
const scores = [];
source.model.animations.forEach((clip, index) => {
  if (wanted.length > 0 && !wanted.includes(clip.name)) {
    return;
  }
  const count = Math.max(2, Math.round(clip.duration * RATE) + 1);
  const ours = play(result.model, added[index], result.names, count);
  const frames = play(source.model, clip, source.names, count).map((theirs, i) =>
    [theirs, ours[i]]);
  const score = { name: clip.name, arms: 0, legs: 0, stretch: 0, slide: 0, sink: 0 };
  for (const [theirs, frame] of frames) {
    result.bones.forEach((bone, i) => {
      const degrees = degreesApart(frame, theirs, bone, source.bones[i]);
      score[i < 4 ? 'arms' : 'legs'] += degrees / (4 * count);
      score.stretch = Math.max(score.stretch,
        Math.abs(frame[bone[0]].distanceTo(frame[bone[1]]) / result.lengths[i] - 1));
    });
  }
  [0, 1].forEach((side) => scoreFoot(source, result, frames, side, score));
  scores.push(score);
});
console.log(JSON.stringify(scores));
