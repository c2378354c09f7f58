// A skeleton that is being drawn, as the document holds it. Each change gives a new draft.
import { Vector3 } from 'three';
import { type Segment, bonesOf } from '../draw/bones';
import type { Model } from '../draw/model';
import { itemAt } from '../lists';
import type { DraftBone, DraftDocument as Draft, SkeletonFile, Triple } from '../server/types';

export const NO_BONES: Draft = { bones: [] };

function unusedName(stem: string, firstNumber: number, taken: Set<string>): string {
  let number = firstNumber;
  while (taken.has(`${stem}_${String(number)}`)) {
    number++;
  }
  return `${stem}_${String(number)}`;
}

export function segmentOf({ id, name, head, tail, isControl = false }: DraftBone): Segment {
  return { id, name, head: new Vector3(...head), tail: new Vector3(...tail), isControl };
}

/** A model's bones, where they are shown. */
export function copyOf(model: Model): Draft {
  const names = new Set<string>();
  const bones = bonesOf(model).map(({ id, name: wanted, head, tail, isControl }, i) => {
    const name = names.has(wanted) ? unusedName(wanted, 2, names) : wanted;
    const { parent } = itemAt(model.scene.bones, i);
    const joint = itemAt(model.scene.nodes, id).id;
    names.add(name);
    return { id, name, parent, head: head.toArray(), tail: tail.toArray(), joint, isControl };
  });
  // A new bone with the name of a deleted joint would take over its clips.
  return { bones, reserved: [...names] };
}

export function fromFile({ bones }: SkeletonFile, { scene }: Model): Draft {
  const ids = new Map(bones.map(({ name }, id) => [name, id]));
  const joints = scene.bones.map(({ node }) => itemAt(scene.nodes, node));
  return {
    bones: bones.map(({ parent, was, ...bone }, id) => ({
      ...bone,
      id,
      parent: ids.get(parent ?? '') ?? null,
      joint: joints.find(({ name }) => name === was)?.id,
    })),
  };
}

/** A joint's name is read only now, since it may have been renamed after the draft began. */
export function toFile({ bones }: Draft, { scene }: Model): SkeletonFile {
  const boneNames = new Map(bones.map(({ id, name }) => [id, name]));
  const nodeNames = new Map(scene.nodes.map(({ id, name }) => [id, name ?? '']));
  return {
    bones: bones.map(({ name, parent, head, tail, roll, joint }) => ({
      name,
      parent: boneNames.get(parent ?? -1) ?? null,
      head,
      tail,
      roll,
      was: nodeNames.get(joint ?? -1),
    })),
  };
}

export function nextId({ bones }: Draft): number {
  return bones.reduce((next, { id }) => Math.max(next, id + 1), 0);
}

export function withBone(draft: Draft, parent: number | null, head: Triple, tail: Triple): Draft {
  const { bones, reserved = [] } = draft;
  const taken = new Set([...reserved, ...bones.map((bone) => bone.name)]);
  const bone = {
    id: nextId(draft),
    name: unusedName('bone', bones.length + 1, taken),
    parent: bones.some(({ id }) => id === parent) ? parent : null,
    head,
    tail,
  };
  return { ...draft, bones: [...bones, bone] };
}

export function withName(draft: Draft, id: number, name: string): Draft {
  const bones = draft.bones.map((bone) => (bone.id === id ? { ...bone, name } : bone));
  return { ...draft, bones };
}

/** Its children go to its parent. */
export function withoutBone(draft: Draft, { id, parent }: DraftBone): Draft {
  const others = draft.bones.filter((bone) => bone.id !== id);
  const bones = others.map((bone) => (bone.parent === id ? { ...bone, parent } : bone));
  return { ...draft, bones };
}

/** Moves every end that is at a joint. */
export function withJointMoved(draft: Draft, joint: Vector3, to: Vector3): Draft {
  const bones = draft.bones.map((bone) => {
    const { head, tail } = segmentOf(bone);
    // Ends that were copied from a model meet only to within rounding.
    const reach = head.distanceTo(tail) / 1000;
    const moved = (end: Vector3): Triple => (end.distanceTo(joint) <= reach ? to : end).toArray();
    return { ...bone, head: moved(head), tail: moved(tail) };
  });
  return { ...draft, bones };
}
