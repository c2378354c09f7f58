// Scenes of cubes for `simulate`, and three.js to say where their nodes go.
import { AnimationMixer, LoopOnce, Matrix4, Quaternion, Vector3 } from 'three';
import { readAccessor } from './reader.mjs';
import { Folder } from './run.mjs';
import { cube } from './samples.mjs';
import { loadInThree } from './three.mjs';

export const WEIGHTLESS = { gravity: [0, 0, 0], ground: null };

/** A scene of these nodes, in which mesh 0 is the unit cube that starts at the origin. */
export function scene(...nodes) {
  const gltf = cube();
  const children = nodes.flatMap((node) => node.children ?? []);
  gltf.json.nodes = nodes;
  gltf.json.scenes[0].nodes = [...nodes.keys()].filter((index) => !children.includes(index));
  return gltf;
}

export const box = (name, translation, more = {}) => ({ name, mesh: 0, translation, ...more });

export function turn(axis, angle) {
  return new Quaternion().setFromAxisAngle(new Vector3(...axis).normalize(), angle).toArray();
}

export function compose({ translation = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] }) {
  return new Matrix4()
    .compose(new Vector3(...translation), new Quaternion(...rotation), new Vector3(...scale));
}

/** `bodies` is the object of a bodies file, its text, or absent. */
export function prepare(gltf, bodies) {
  const folder = new Folder({ 'in.glb': gltf });
  const words = ['simulate', 'in.glb', 'out.glb', '--report', 'report.json'];
  if (bodies !== undefined) {
    folder.write('bodies.json', typeof bodies === 'string' ? bodies : JSON.stringify(bodies));
    words.push('--bodies', 'bodies.json');
  }
  return { folder, words };
}

/** Loads a GLB, and gives a node at a time of a clip, or as stored if there is no such clip. */
export async function player(glb, clipName = 'simulation') {
  const { scene: root, animations } = await loadInThree(glb);
  const mixer = new AnimationMixer(root);
  const clip = animations.find(({ name }) => name === clipName);
  const action = clip && mixer.clipAction(clip).setLoop(LoopOnce);
  const nodeAt = (name, time = 0) => {
    if (action) {
      action.clampWhenFinished = true;
      action.reset().play();
      mixer.setTime(time);
    }
    root.updateMatrixWorld(true);
    return root.getObjectByName(name);
  };
  const worldAt = (name, time) => nodeAt(name, time).matrixWorld.clone();
  const placeAt = (name, time) => worldAt(name, time).elements.slice(12, 15);
  return { clip, nodeAt, worldAt, placeAt };
}

/** Returns the valid output, with the report and a player. */
export async function simulate(gltf, bodies, ...options) {
  const { folder, words } = prepare(gltf, bodies);
  const printed = folder.run([...words, ...options]);
  const report = folder.json('report.json');
  const codes = report.warnings.map(({ code }) => code);
  const glb = folder.read('out.glb');
  const model = await folder.load('out.glb');
  return { ...model, ...printed, ...(await player(glb)), folder, glb, report, codes };
}

/** The keys of a node's channel in the last clip. */
export function keysOf(model, node, path) {
  const { channels, samplers } = model.json.animations.at(-1);
  const { sampler } = channels.find(({ target }) => target.node === node && target.path === path);
  return readAccessor(model, samplers[sampler].output);
}

/** Where a free ball takes a matrix: it turns steadily about the cube's centre, which drifts. */
export function drifted(start, { velocity = [0, 0, 0], spin = [0, 0, 0] }, time, middle = 0.5) {
  const centre = new Vector3().setScalar(middle).applyMatrix4(start);
  const translation = centre.clone().addScaledVector(new Vector3(...velocity), time).toArray();
  return compose({ translation, rotation: turn(spin, Math.hypot(...spin) * time) })
    .multiply(compose({ translation: centre.negate().toArray() }))
    .multiply(start);
}
