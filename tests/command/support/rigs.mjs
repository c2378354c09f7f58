// A bar along Y with a chain of three joints, and what the tests of `rig` read from the result.
import assert from 'node:assert/strict';
import { AnimationMixer, Vector3 } from 'three';
import { readAccessor } from './reader.mjs';
import { Folder, assertClose } from './run.mjs';
import { mesh, translation } from './samples.mjs';
import { loadInThree } from './three.mjs';

export const NAMES = ['hip', 'knee', 'foot'];
const [SIDES, RADIUS, STEP] = [8, 0.2, 0.25];

/** A tube from one height to another, which is closed where the whole bar ends, at 0 and 3. */
export function tube(low = 0, high = 3) {
  const [points, indices] = [[], []];
  const rings = (high - low) / STEP + 1;
  for (let i = 0; i < rings * SIDES; i++) {
    const [ring, angle] = [Math.floor(i / SIDES), 2 * Math.PI * (i % SIDES) / SIDES];
    const next = ring * SIDES + (i + 1) % SIDES;
    points.push([RADIUS * Math.sin(angle), low + ring * STEP, RADIUS * Math.cos(angle)]);
    if (ring + 1 < rings) {
      indices.push(i, next, next + SIDES, i, next + SIDES, i + SIDES);
    }
  }
  const top = (rings - 1) * SIDES;
  for (let i = 1; i + 1 < SIDES; i++) {
    indices.push(...(low === 0 ? [0, i + 1, i] : []));
    indices.push(...(high === 3 ? [top, top + i, top + i + 1] : []));
  }
  return { points, indices };
}

/** The bar with no skin. `place` changes each point. */
export function bar(place = (point) => point) {
  const { points, indices } = tube();
  const gltf = mesh(points.flatMap(place), indices);
  gltf.json.nodes[0].name = 'bar';
  return gltf;
}

export function chain(place = (point) => point) {
  const bones = NAMES.map((name, i) => (
    { name, parent: NAMES[i - 1] ?? null, head: place([0, i, 0]), tail: place([0, i + 1, 0]) }));
  return { bones };
}

/** Adds the joints to the scene, `step` apart, and returns their nodes. */
export function addJoints(gltf, { step = 1, root = {} } = {}) {
  const first = gltf.json.nodes.length;
  gltf.addRoot({ name: 'hip', children: [first + 1], ...root });
  gltf.add('nodes', { name: 'knee', translation: [0, step, 0], children: [first + 2] });
  gltf.add('nodes', { name: 'foot', translation: [0, step, 0] });
  return [first, first + 1, first + 2];
}

export function addSkinOf(gltf, joints, binds) {
  return gltf.add('skins', { joints, inverseBindMatrices: gltf.accessor('MAT4', binds.flat()) });
}

/** Adds a mesh whose every vertex follows the one joint that `jointOf` gives for its point. */
export function addSkinnedMesh(gltf, { points, indices }, jointOf = () => 0) {
  const attributes = {
    POSITION: gltf.accessor('VEC3', points.flat()),
    JOINTS_0: gltf.accessor('VEC4', Uint8Array.from(points.flatMap((p) => [jointOf(p), 0, 0, 0]))),
    WEIGHTS_0: gltf.accessor('VEC4', points.flatMap(() => [1, 0, 0, 0])),
  };
  const primitive = { attributes, indices: gltf.accessor('SCALAR', Uint16Array.from(indices)) };
  return gltf.add('meshes', { primitives: [primitive] });
}

export const BINDS = NAMES.map((_, i) => translation(0, -i, 0));

/** Node 0 is the bar, and nodes 1 to 3 are its joints. */
export function skinnedBar({ size = 1, jointOf, root } = {}) {
  const gltf = bar();
  const { points, indices } = tube();
  gltf.json.meshes = [];
  addSkinnedMesh(gltf, { points: points.map((p) => p.map((x) => x * size)), indices }, jointOf);
  const binds = NAMES.map((_, i) => translation(0, -i * size, 0));
  gltf.json.nodes[0].skin = addSkinOf(gltf, addJoints(gltf, { step: size, root }), binds);
  return gltf;
}

/** `skeleton` is a Gltf, the object of a skeleton file, or absent. Returns the valid output. */
export async function rig(gltf, skeleton, ...options) {
  const folder = new Folder({ 'in.glb': gltf });
  if (skeleton) {
    const name = skeleton.bones ? 'bones.json' : 'model.glb';
    folder.write(name, skeleton.bones ? JSON.stringify(skeleton) : skeleton);
    options.push('--skeleton', name);
  }
  const printed = folder.run(['rig', 'in.glb', 'out.glb', '--report', 'report.json', ...options]);
  const report = folder.json('report.json');
  const codes = report.warnings.map(({ code }) => code);
  return { ...(await folder.load('out.glb')), ...printed, folder, report, codes };
}

export const nodeNamed = (model, name) => model.json.nodes.findIndex((node) => node.name === name);

/** For each vertex of a node's first primitive, the weight of each joint of `names`. */
export function weightsOf(model, node = 0, names = NAMES) {
  const { nodes, meshes, skins } = model.json;
  const { attributes } = meshes[nodes[node].mesh].primitives[0];
  const rows = readAccessor(model, attributes.POSITION).map(() => names.map(() => 0));
  for (let set = 0; `JOINTS_${set}` in attributes; set++) {
    const joints = readAccessor(model, attributes[`JOINTS_${set}`]);
    readAccessor(model, attributes[`WEIGHTS_${set}`]).forEach((weights, i) => {
      weights.forEach((weight, k) => {
        const { name } = nodes[skins[nodes[node].skin].joints[joints[i][k]]];
        rows[i][names.indexOf(name)] += weight;
      });
    });
  }
  return rows;
}

/** The middle of each bone's stretch of the bar follows that bone, and each vertex sums to 1. */
export function assertFollowsChain(rows, { points } = tube()) {
  assert.equal(rows.length, points.length);
  rows.forEach((row, i) => {
    const height = points[i][1];
    assertClose(row[0] + row[1] + row[2], 1);
    assert.ok(height % 1 !== 0.5 || row[Math.floor(height)] > 0.7, `${row} at height ${height}`);
  });
}

/** The vertices that three.js shows, as stored or at a time of the first clip. */
export async function pointsInThree(glb, time) {
  const { scene, animations } = await loadInThree(glb);
  if (time !== undefined) {
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(animations[0]).play();
    mixer.setTime(time);
  }
  scene.updateMatrixWorld(true);
  const points = [];
  scene.traverse((object) => {
    for (let i = 0; object.isMesh && i < object.geometry.attributes.position.count; i++) {
      points.push(object.localToWorld(object.getVertexPosition(i, new Vector3())).toArray());
    }
  });
  return points;
}
