// A person of tapered tubes, facing +Z on the ground, whose joints are known and named as in VRM.
import { mesh, translation } from './samples.mjs';

const SIDES = 10;
const along = (p, v, t) => p.map((x, i) => x + v[i] * t);
const cross = (a, b) => [0, 1, 2].map((i) =>
  a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);
const unit = (v) => v.map((x) => x / Math.hypot(...v));

/** Lengths in metres, and `droop` in degrees below a T pose. `girth` scales every radius. */
export const ADULT = {
  leg: 0.92, trunk: 0.52, head: 0.24, arm: 0.54, hand: 0.18, girth: 1, droop: 0, fingers: false,
};
export const CARTOON = {
  ...ADULT, leg: 0.45, trunk: 0.4, head: 0.6, arm: 0.36, hand: 0.13, girth: 1.2,
};

/** A closed tube through `rings`, each `[share of the way, radius]`, `depth` as deep as wide. */
export function limb(from, to, rings, depth = 1) {
  const line = along(to, from, -1);
  const u = unit(cross(line, Math.abs(unit(line)[2]) > 0.9 ? [0, 1, 0] : [0, 0, 1]));
  const v = unit(cross(line, u));
  const points = rings.flatMap(([t, radius]) => Array.from({ length: SIDES }, (_, i) => {
    const angle = 2 * Math.PI * i / SIDES;
    const side = along(along(from, line, t), u, radius * Math.cos(angle));
    return along(side, v, depth * radius * Math.sin(angle));
  }));
  const [indices, top] = [[], points.length - SIDES];
  for (let i = 0; i < top; i++) {
    const next = i - i % SIDES + (i + 1) % SIDES;
    indices.push(i, next, next + SIDES, i, next + SIDES, i + SIDES);
  }
  for (let i = 1; i + 1 < SIDES; i++) {
    indices.push(0, i + 1, i, top, top + i, top + i + 1);
  }
  return { points, indices };
}

const taper = (a, b) => [[-0.04, a], [0.5, (a + b) / 2], [1.04, b]];
const BALL = [[0, 0.2], [0.15, 0.36], [0.5, 0.45], [0.85, 0.36], [1, 0.1]];

function addArm(add, side, x, { leg, trunk, arm, hand, girth, droop, fingers }) {
  const angle = droop * Math.PI / 180;
  const shoulder = [x * 0.18 * girth, leg + trunk - 0.06, 0];
  const outwards = [x * Math.cos(angle), -Math.sin(angle), 0];
  const at = (t, z = 0) => along(along(shoulder, outwards, t), [0, 0, 1], z);
  const radii = (a, b) => taper(a * girth, b * girth);
  add(`${side}Shoulder`, 'chest', [x * 0.03, shoulder[1], 0], shoulder, radii(0.05, 0.05));
  add(`${side}UpperArm`, `${side}Shoulder`, shoulder, at(0.52 * arm), radii(0.052, 0.04));
  add(`${side}LowerArm`, `${side}UpperArm`, at(0.52 * arm), at(arm), radii(0.042, 0.026));
  const knuckles = arm + (fingers ? 0.5 : 1) * hand;
  add(`${side}Hand`, `${side}LowerArm`, at(arm), at(knuckles),
    [[0, 0.014], [0.3, 0.02], [1, 0.016]], 2.6);
  if (fingers) {
    ['Index', 'Middle', 'Ring', 'Little'].forEach((name, i) => {
      const z = 0.036 - 0.024 * i;
      add(`${side}${name}Proximal`, `${side}Hand`, at(knuckles, z), at(arm + hand, 1.3 * z),
        taper(0.008, 0.007));
    });
    add(`${side}ThumbMetacarpal`, `${side}Hand`, at(arm + 0.15 * hand, 0.02),
      at(arm + 0.5 * hand, 0.1), taper(0.012, 0.008));
  }
}

function addLeg(add, side, x, { leg, girth }) {
  const at = (y, z = 0) => [x * 0.095 * girth, y, z];
  const radii = (a, b) => taper(a * girth, b * girth);
  add(`${side}UpperLeg`, 'hips', at(leg), at(leg / 2 + 0.04), radii(0.08, 0.052));
  add(`${side}LowerLeg`, `${side}UpperLeg`, at(leg / 2 + 0.04), at(0.08), radii(0.056, 0.035));
  add(`${side}Foot`, `${side}LowerLeg`, at(0.08), at(0.02, 0.12), null);
  return limb(at(0.04, -0.06), at(0.04, 0.18), [[0, 0.04], [0.5, 0.04], [1, 0.03]]);
}

/** Returns `bones`, as in a skeleton file, and `parts`, each with points, indices and a bone. */
export function figure(build = {}) {
  const shape = { ...ADULT, ...build };
  const { leg, trunk, head, girth } = shape;
  const [bones, parts] = [[], []];
  const add = (name, parent, from, to, rings, depth) => {
    bones.push({ name, parent, head: from, tail: to });
    parts.push(...(rings ? [{ bone: name, ...limb(from, to, rings, depth) }] : []));
  };
  const at = (share, more = 0) => [0, leg + share * trunk + more, 0];
  add('hips', null, at(0), at(0.25),
    [[-0.6, 0.13 * girth], [0, 0.17 * girth], [1, 0.14 * girth]], 0.7);
  add('spine', 'hips', at(0.25), at(0.55), taper(0.14 * girth, 0.145 * girth), 0.7);
  add('chest', 'spine', at(0.55), at(1), taper(0.145 * girth, 0.16 * girth), 0.7);
  add('neck', 'chest', at(1), at(1, 0.07), [[0, 0.05 * girth], [1.3, 0.05 * girth]]);
  add('head', 'neck', at(1, 0.07), at(1, 0.07 + head), BALL.map(([t, r]) => [t, r * head]));
  for (const [side, x] of [['left', 1], ['right', -1]]) {
    addArm(add, side, x, shape);
    parts.push({ bone: `${side}Foot`, ...addLeg(add, side, x, shape) });
  }
  return { bones, parts };
}

/** The parts as one mesh with no skin. `place` changes each point. */
export function statue({ parts }, place = (point) => point) {
  const [points, indices] = [[], []];
  for (const part of parts) {
    indices.push(...part.indices.map((i) => i + points.length));
    points.push(...part.points);
  }
  return mesh(points.flatMap((point) => place(point)), indices);
}

/** Node 0 is the mesh, and node 1 + i is bone i, not turned. Each part follows its bone rigidly. */
export function puppet({ bones, parts }, rename = (name) => name) {
  const gltf = statue({ parts });
  const indexOf = (name) => bones.findIndex((bone) => bone.name === name);
  for (const { name, parent, head } of bones) {
    const origin = bones[indexOf(parent)]?.head ?? [0, 0, 0];
    const node = { name: rename(name), translation: along(head, origin, -1) };
    if (parent === null) {
      gltf.addRoot(node);
    } else {
      (gltf.json.nodes[1 + indexOf(parent)].children ??= []).push(gltf.add('nodes', node));
    }
  }
  const owners = parts.flatMap(({ bone, points }) => points.map(() => indexOf(bone)));
  gltf.attribute('JOINTS_0', 'VEC4', Uint8Array.from(owners.flatMap((joint) => [joint, 0, 0, 0])));
  gltf.attribute('WEIGHTS_0', 'VEC4', owners.flatMap(() => [1, 0, 0, 0]));
  const binds = bones.flatMap(({ head }) => translation(...head.map((x) => -x)));
  gltf.json.nodes[0].skin = gltf.add('skins', {
    joints: bones.map((_, i) => 1 + i),
    inverseBindMatrices: gltf.accessor('MAT4', binds),
  });
  return gltf;
}
