// People rigged in the ways that exporters differ in, and a walk whose every joint is known.
import { Euler, Matrix4, Quaternion, Vector3 } from 'three';
import { puppet } from './people.mjs';

const about = (x, y, z) => new Quaternion().setFromEuler(new Euler(x, y, z));
const ONE = new Vector3(1, 1, 1);
export const KEYS = 13;

/** Each bone's rotation in the world, from a T pose. The left leg stands on a flat foot. */
function turnOf(name, t) {
  const sign = name.startsWith('right') ? -1 : 1;
  const swing = 0.8 * (t - 0.5);
  const turns = {
    hips: about(0, 0.4 * swing, 0),
    spine: about(0.1, 0, 0),
    chest: about(0.2, -swing, 0),
    leftUpperLeg: about(swing - 0.3, 0, 0),
    leftLowerLeg: about(swing + 0.3, 0, 0),
    leftFoot: about(0, 0, 0),
    rightUpperLeg: about(-swing - 0.7, 0, 0),
    rightLowerLeg: about(1.2 - swing, 0, 0),
    UpperArm: about(-sign * swing, 0, -sign * 1.2),
    LowerArm: about(-sign * swing - 0.6, 0, -sign * 1.2),
  };
  return turns[name] ?? turns[name.replace(/^(left|right)/, '')];
}

/** World matrices by name at a time of the walk, in which the left ankle stays where it rests. */
function walking(bones, t, turns) {
  const posed = {};
  for (const { name, parent, head } of bones) {
    const [above, rest] = [posed[parent], new Vector3(...head)];
    const at =
      above ? rest.clone().sub(above.rest).applyQuaternion(above.turn).add(above.at) : rest.clone();
    const turn = name in turns ? about(...turns[name]) : turnOf(name, t);
    posed[name] = { rest, at, turn: turn ?? above.turn };
  }
  const shift = posed.leftFoot.rest.clone().sub(posed.leftFoot.at);
  return Object.fromEntries(Object.entries(posed).map(([name, { at, turn }]) =>
    [name, new Matrix4().compose(at.clone().add(shift), turn, ONE)]));
}

function split(matrix) {
  const parts = [new Vector3(), new Quaternion(), new Vector3()];
  matrix.decompose(...parts);
  return { translation: parts[0].toArray(), rotation: parts[1].normalize().toArray(),
    scale: parts[2].toArray() };
}

/**
 * `axes` seeds a rotation of each bone's own; `place` moves the whole; `unit` is the armature's
 * scale; `hang` gives bones other parents; `stored` is a time of the walk to store as the pose;
 * `turns` holds bones at other angles in the walk.
 */
export function rigged(person, options = {}) {
  const { axes = 0, unit = 1, place = new Matrix4(), hang = {} } = options;
  const { rename, stored, walks, bare, keys = KEYS, turns = {} } = options;
  const bones = person.bones.map((bone) =>
    ({ ...bone, parent: bone.name in hang ? hang[bone.name] : bone.parent }));
  const indexOf = (name) => bones.findIndex((bone) => bone.name === name);
  const gltf =
    puppet({ ...person, bones: bones.map((bone) => ({ ...bone, parent: null })) }, rename);
  const armature = new Matrix4().compose(new Vector3(), about(axes && Math.PI / 2, 0, 0),
    ONE.clone().multiplyScalar(unit));
  const own = (i) => new Matrix4().compose(new Vector3(), about(axes * i, axes * 2 * i, axes),
    ONE.clone().multiplyScalar(unit));
  const frames = (t) => {
    const posed = t === undefined ? {} : walking(person.bones, t, turns);
    return bones.map(({ name, head }, i) =>
      (posed[name] ?? new Matrix4().setPosition(...head)).multiply(own(i)));
  };
  const locals = (t) => frames(t).map((frame, i, all) =>
    split((all[indexOf(bones[i].parent)] ?? armature).clone().invert().multiply(frame)));
  const childrenOf = (name) => bones.flatMap(({ parent }, i) => (parent === name ? [1 + i] : []));
  locals(stored).forEach(({ translation, rotation }, i) => {
    const children = childrenOf(bones[i].name);
    Object.assign(gltf.json.nodes[1 + i], { translation, rotation },
      children.length > 0 && { children });
  });
  const top = gltf.add('nodes',
    { name: 'Armature', ...split(place.clone().multiply(armature)), children: childrenOf(null) });
  gltf.json.scenes[0].nodes = [0, top];
  gltf.json.skins[0].inverseBindMatrices =
    gltf.accessor('MAT4', frames().flatMap((frame) => frame.invert().toArray()));
  if (walks) {
    const times = Array.from({ length: keys }, (_, i) => i / (KEYS - 1));
    const [input, poses] = [gltf.accessor('SCALAR', times), times.map(locals)];
    const targets = bones.flatMap((_, i) =>
      ['rotation', 'translation'].map((path) => ({ node: 1 + i, path })));
    gltf.add('animations', {
      name: 'walk',
      channels: targets.map((target, sampler) => ({ sampler, target })),
      samplers: targets.map(({ node, path }) =>
        ({ input, output: gltf.accessor(path === 'rotation' ? 'VEC4' : 'VEC3',
          poses.flatMap((pose) => pose[node - 1][path])) })),
    });
  }
  if (bare) {
    gltf.json.nodes[0] = {};
    delete gltf.json.skins;
  }
  return gltf;
}

/** Adds a joint a share of the way from a bone's parent to it. */
export function withJointAbove({ bones, parts }, below, name, share = 0.5) {
  const at = bones.findIndex((bone) => bone.name === below);
  const { parent, head } = bones[at];
  const from = bones.find((bone) => bone.name === parent).head;
  const added = { name, parent, head: from.map((x, i) => x + share * (head[i] - x)) };
  return { parts, bones: bones.toSpliced(at, 1, added, { ...bones[at], parent: name }) };
}
