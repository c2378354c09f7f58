// Usage: retarget_score.mjs SOURCE.glb RESULT.glb SOURCE_RIG RESULT_RIG CLIP...
// Prints how well the result's last clips follow the source's,
  as three.js plays both. A rig is JSON:
// {"arms": [[shoulder, elbow, wrist], ...], "legs": [[hip, knee, ankle, toes], ...], "up": "y"}.
import fs from 'node:fs';
import { boundShape, degreesApart, load, play } from '../tests/command/support/motion.mjs';

const RATE = 60;
const PLANTED = 0.01; // of the height, above where the joint stands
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

/** While the source's foot is down, the drift of its lower joint from the source's scaled path. */
function scoreFoot(source, result, frames, side, score) {
  let drift = null;
  frames.forEach(([theirs, ours], i) => {
    const lifts = source.feet[side].map((name) => source.lift(theirs, name));
    const joint = lifts[0] < lifts[1] ? 0 : 1;
    const step = (k, rig) => frames[i][k][rig.feet[side][joint]].clone().sub(frames[Math.max(i - 1,
      0)][k][rig.feet[side][joint]]);
    const isDragged = !IN_PLACE.test(score.name) &&
      step(0, source).length() * RATE > STILL * source.height;
    if (Math.min(...lifts) > PLANTED * source.height || isDragged) {
      drift = null;
      return;
    }
    const lowest = Math.min(...result.feet[side].map((name) => result.lift(ours, name)));
    score.sink = Math.max(score.sink, -lowest / result.height);
    const slip = drift &&
      step(1, result).addScaledVector(step(0, source), -result.leg / source.leg);
    drift = slip ? [drift[0] + slip.x, drift[1] + slip.z] : [0, 0];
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
      score[i < 4 ? 'arms' : 'legs'] += degreesApart(frame, theirs, bone,
        source.bones[i]) / (4 * count);
      score.stretch = Math.max(score.stretch,
        Math.abs(frame[bone[0]].distanceTo(frame[bone[1]]) / result.lengths[i] - 1));
    });
  }
  [0, 1].forEach((side) => scoreFoot(source, result, frames, side, score));
  scores.push(score);
});
console.log(JSON.stringify(scores));
