import type { Vector3 } from 'three';
import { type Segment, bonesOf } from '../draw/bones';
import type { Model } from '../draw/model';
import { itemAt } from '../lists';
import type { SkeletonFile } from '../server/types';
import { Signal } from '../signal';

/** `was` names the model's joint that a bone was copied from, whose clips it keeps. */
export type DraftBone = Readonly<Segment & { parent: number | null; was?: string }>;
type Bones = readonly DraftBone[];

function unusedName(stem: string, firstNumber: number, taken: Set<string>): string {
  let number = firstNumber;
  while (taken.has(`${stem}_${String(number)}`)) {
    number++;
  }
  return `${stem}_${String(number)}`;
}

/** A skeleton that is being drawn, with its own history. The server sees it when it is bound. */
export class Draft {
  readonly changed = new Signal();
  /** Replaced at every change, never altered. */
  bones: Bones = [];
  private past: Bones[] = [];
  private future: Bones[] = [];
  private nextId = 0;
  /** A new bone with the name of a deleted joint would take over its clips. */
  private copiedNames = new Set<string>();

  get isEmpty(): boolean {
    return this.bones.length === 0;
  }

  find(id: number | null): DraftBone | undefined {
    return this.bones.find((bone) => bone.id === id);
  }

  can(step: 'undo' | 'redo'): boolean {
    return (step === 'undo' ? this.past : this.future).length > 0;
  }

  step(step: 'undo' | 'redo'): void {
    const [from, to] = step === 'undo' ? [this.past, this.future] : [this.future, this.past];
    const bones = from.pop();
    if (bones) {
      to.push(this.bones);
      this.replace(bones);
    }
  }

  /** Forgets the bones and their history. */
  reset(): void {
    this.past = [];
    this.future = [];
    this.copiedNames.clear();
    this.replace([]);
  }

  /** Once the model is edited after a draft was discarded, undo applies to that edit. */
  forgetHistoryIfEmpty(): void {
    if (this.isEmpty) {
      this.past = [];
      this.future = [];
    }
  }

  /** Starts a step of the history. */
  checkpoint(): void {
    this.past.push(this.bones);
    this.future = [];
  }

  /** Starts from a model's bones, where they are shown. */
  copy(model: Model): void {
    const names = new Set<string>();
    const bones = bonesOf(model).map((segment, i) => {
      const name = names.has(segment.name) ? unusedName(segment.name, 2, names) : segment.name;
      names.add(name);
      const { node, parent } = itemAt(model.scene.bones, i);
      return { ...segment, name, parent, was: itemAt(model.scene.nodes, node).name ?? '' };
    });
    this.copiedNames = names;
    this.nextId = Math.max(this.nextId, model.scene.nodes.length);
    this.edit(bones);
  }

  toFile(): SkeletonFile {
    const bones = this.bones.map(({ name, parent, head, tail, was }) => ({
      name,
      parent: this.find(parent)?.name ?? null,
      head: head.toArray(),
      tail: tail.toArray(),
      was,
    }));
    return { bones };
  }

  /** Returns the new bone's id. */
  add(parent: number | null, head: Vector3, tail: Vector3): number {
    const id = this.nextId++;
    const taken = new Set([...this.copiedNames, ...this.bones.map((bone) => bone.name)]);
    const name = unusedName('bone', this.bones.length + 1, taken);
    this.edit([...this.bones, { id, parent, name, head, tail }]);
    return id;
  }

  hasName(name: string): boolean {
    return this.bones.some((bone) => bone.name === name);
  }

  rename(id: number, name: string): void {
    this.edit(this.bones.map((bone) => (bone.id === id ? { ...bone, name } : bone)));
  }

  /** Its children go to its parent. */
  remove({ id, parent }: DraftBone): void {
    const others = this.bones.filter((bone) => bone.id !== id);
    this.edit(others.map((bone) => (bone.parent === id ? { ...bone, parent } : bone)));
  }

  removeAll(): void {
    this.edit([]);
  }

  /** Moves every end that was at a joint when `original` was the draft. It makes no checkpoint. */
  moveJoint(original: Bones, joint: Vector3, to: Vector3): void {
    this.replace(original.map((bone) => {
      // Ends that were copied from a model meet only to within rounding.
      const reach = bone.head.distanceTo(bone.tail) / 1000;
      const moved = (end: Vector3): Vector3 => (end.distanceTo(joint) <= reach ? to : end);
      return { ...bone, head: moved(bone.head), tail: moved(bone.tail) };
    }));
  }

  private edit(bones: Bones): void {
    this.checkpoint();
    this.replace(bones);
  }

  private replace(bones: Bones): void {
    this.bones = bones;
    this.changed.emit();
  }
}
