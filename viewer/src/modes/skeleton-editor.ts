import { Plane, type Vector2, Vector3 } from 'three';
import { BoneLayer, GRIP, type Segment, dot, pointList } from '../draw/bones';
import { pointInside } from '../draw/inside';
import type { DraftBone, DraftDocument as Draft } from '../server/types';
import {
  button, checkbox, emptyState, field, form, note, section, submitButton,
} from '../ui/controls';
import { box, element, svg } from '../ui/dom';
import type { Message } from '../ui/message';
import { type Gesture, type Pointer, afterSlop } from '../ui/pointer';
import type { TreeSource } from '../ui/tree';
import { DocumentPart } from './document-part';
import {
  NO_BONES, copyOf, fromFile, nextId, segmentOf, toFile, withBone, withJointMoved, withName,
  withoutBone,
} from './draft';
import { Entry } from './entry';
import type { Presentation, Workspace } from './mode';
import { methodDropdown, rig } from './rigging';

/** An end of a bone. */
interface Joint {
  bone: number;
  point: Vector3;
}

/** Draws a draft skeleton inside the model, and binds the model to it. */
export class SkeletonEditor {
  readonly panel: HTMLElement;
  readonly drawing: SVGElement;
  private readonly layer: BoneLayer;
  private readonly guide = svg('g', { class: 'guide' });
  private readonly intro = emptyState(
    'bone',
    'Draw a skeleton',
    note('Click on the model where a limb begins, and then at each of its joints. '
      + 'They are placed in the middle of the mesh.'),
    note('A person in a T or an A pose needs no drawing:'),
    button('Fit a humanoid', () => { this.fitHumanoid(); }),
  );

  private readonly name = new Entry({ type: 'text', spellcheck: 'false' }, (name) => {
    this.rename(name);
  });

  private readonly keepInside = element('input', { checked: '' });
  private readonly method = methodDropdown();
  private readonly bindButton = submitButton('Bind to the model', 'check');
  private readonly boneSection: HTMLElement;
  private readonly draftSections: HTMLElement;
  private readonly part: DocumentPart<'draft'>;
  private selected: number | null = null;
  /** Where the next bone starts, if that is not the selected bone's tail. */
  private start: Vector3 | null = null;
  private pointer: Vector2 | null = null;
  /** The draft as a drag has it, which the document gets when the drag ends. */
  private dragged: Draft | null = null;
  private listed: { draft: Draft; tree: TreeSource } | null = null;

  constructor(private readonly workspace: Workspace, private readonly message: Message) {
    const { session, sceneView } = workspace;
    this.part = new DocumentPart(session, 'draft');
    this.layer = new BoneLayer(sceneView.orbit);
    this.drawing = svg('g', {}, this.layer.element, this.guide);
    this.boneSection = section(
      'Bone',
      field('Name', this.name.input),
      button('Delete bone', () => { this.deleteSelected(); }),
    );
    this.draftSections = box(
      'sections',
      section(
        'Draft skeleton',
        note('Click a joint to branch from it, or drag it to move it. Esc ends a chain.'),
        checkbox('Keep dragged joints inside', this.keepInside),
        button('Discard draft', () => { this.discard(); }),
      ),
      this.boneSection,
      section('Bind', form(() => { this.bind(); }, field('Method', this.method), this.bindButton)),
    );
    this.panel = box('sections', this.intro, this.draftSections);
    this.part.changed.on(() => { workspace.refresh(); });
    session.modelChanged.on(() => {
      this.selected = null;
      this.start = null;
    });
  }

  get hasDraft(): boolean {
    return this.part.value !== null;
  }

  private get draft(): Draft {
    return this.dragged ?? this.part.value ?? NO_BONES;
  }

  private get selectedBone(): DraftBone | undefined {
    return this.draft.bones.find(({ id }) => id === this.selected);
  }

  present(): Presentation {
    const { selectedBone: bone } = this;
    // Binding takes the stored pose, so that is where the bones must be drawn. A tab in the
    // background leaves the pose to the one that is in use.
    if (this.hasDraft && document.hasFocus()) {
      this.workspace.timeline.showStoredPose();
    }
    this.intro.hidden = this.hasDraft;
    this.draftSections.hidden = !this.hasDraft;
    this.boneSection.hidden = !bone;
    this.bindButton.disabled = this.draft.bones.length === 0;
    this.name.show(bone?.name);
    const hint = this.nextHead()
      ? 'Click to place the next joint · Esc ends the chain'
      : 'Click on the model to start a chain of bones';
    return { hint, tree: this.tree() };
  }

  draw(): void {
    const { pointer, selected } = this;
    const hovered = pointer && this.layer.pick(pointer, selected);
    const head = this.nextHead();
    const from = head && this.workspace.sceneView.orbit.pixelOf(head);
    this.layer.draw(this.segments(), selected, hovered);
    this.guide.replaceChildren(
      from && pointer ? svg('polyline', { points: pointList([from, pointer]) }) : '',
      from ? dot('next', from, 5) : '',
    );
  }

  hover(pointer: Pointer | null): void {
    this.pointer = pointer?.pixel ?? null;
    this.draw();
  }

  press(pointer: Pointer): Gesture | null {
    const joint = this.jointAt(pointer.pixel);
    if (!joint) {
      return null;
    }
    const original = this.draft;
    let to = joint.point;
    const move = ({ pixel }: Pointer): void => {
      const inside = this.keepInside.checked ? this.pointInside(pixel, joint.point) : null;
      to = inside ?? this.pointBeside(pixel, joint.point);
      this.pointer = null;
      this.start = null;
      this.dragged = withJointMoved(original, joint.point, to);
      this.draw();
    };
    return afterSlop(pointer, move, (hasMoved) => {
      this.dragged = null;
      if (hasMoved) {
        this.edit('move joint', (draft) => withJointMoved(draft, joint.point, to));
      } else {
        this.select(joint.bone, joint.point);
      }
    });
  }

  click({ pixel }: Pointer): void {
    if (this.workspace.session.pose.clip !== null) {
      // What was clicked is elsewhere in the stored pose.
      this.workspace.timeline.showStoredPose();
      return;
    }
    const picked = this.layer.pick(pixel, null);
    const head = this.nextHead();
    const point = picked === null ? this.pointInside(pixel, head) : null;
    this.message.clear();
    if (!point) {
      this.select(picked);
    } else if (!head) {
      this.select(null, point);
    } else if (!point.equals(head)) {
      const parent = this.selected;
      this.selected = nextId(this.draft);
      this.start = null;
      this.edit('draw bone', (draft) => withBone(draft, parent, head.toArray(), point.toArray()));
    }
  }

  select(id: number | null, start: Vector3 | null = null): void {
    this.selected = id;
    this.start = start;
    this.workspace.refresh();
  }

  deleteSelected(): void {
    const { selectedBone: bone } = this;
    if (bone) {
      this.selected = bone.parent;
      this.start = null;
      this.edit('delete bone', (draft) => withoutBone(draft, bone));
    }
  }

  /** Starts a draft from the model's own bones. */
  editBones(): void {
    const { session } = this.workspace;
    const frame = this.frameToResume();
    // Only once there is a draft are the drags set aside, and the stored bones there to copy.
    this.begin('edit bones', { bones: [], frame });
    this.workspace.timeline.showStoredPose();
    const copy = (): Draft => ({ ...copyOf(session.model), frame });
    session.changePart('draft', 'edit bones', copy, { merge: true });
    session.step('commit');
  }

  fitHumanoid(): void {
    const { session } = this.workspace;
    this.message.clear();
    session.runJob('Fitting a humanoid', async () => {
      const fitted = fromFile(await session.client.json('humanoid'), session.model);
      this.begin('fit humanoid', { ...fitted, frame: this.frameToResume() });
    }, (error) => { this.message.fail(error); });
  }

  private begin(label: string, draft: Draft): void {
    this.selected = null;
    this.start = null;
    this.part.change(label, () => draft);
  }

  private frameToResume(): Draft['frame'] {
    const { clip, time } = this.workspace.session.pose;
    return clip === null ? undefined : { clip, time };
  }

  /** The drags come back, on the frame that they were made on. */
  private discard(): void {
    const { session } = this.workspace;
    const { frame } = this.draft;
    this.selected = null;
    this.start = null;
    this.part.change('discard draft', () => null);
    if (frame && frame.clip < session.model.scene.clips.length) {
      session.queue.add(() => { session.setPose(frame); });
    }
  }

  private edit(label: string, change: (draft: Draft) => Draft): void {
    const isRigged = this.workspace.session.model.scene.bones.length > 0;
    this.part.change(label, (draft) => {
      const changed = change(draft ?? NO_BONES);
      return isRigged || changed.bones.length > 0 ? changed : null;
    });
  }

  private tree(): TreeSource {
    const { draft } = this;
    if (this.listed?.draft !== draft) {
      const tree: TreeSource = {
        title: 'Draft bones',
        emptyText: 'The bones that you draw are listed here.',
        items: draft.bones.map((bone) => ({ ...bone, symbol: 'bone' })),
        selected: () => this.selected,
        select: (id) => { this.select(id); },
      };
      this.listed = { draft, tree };
    }
    return this.listed.tree;
  }

  private segments(): Segment[] {
    return this.draft.bones.map(segmentOf);
  }

  private nextHead(): Vector3 | null {
    const { selectedBone: bone } = this;
    return this.start ?? (bone ? new Vector3(...bone.tail) : null);
  }

  /** The nearest in reach, with controls last. Where bones meet, the one that ends there has it. */
  private jointAt(pixel: Vector2): Joint | undefined {
    const { orbit } = this.workspace.sceneView;
    const bones = this.segments();
    const joints = (['tail', 'head'] as const).flatMap((end) => bones.map((bone) => ({
      bone: bone.id,
      point: bone[end],
      rank: Number(bone.isControl && bone.id !== this.selected),
      distance: Math.round(orbit.pixelOf(bone[end])?.distanceTo(pixel) ?? Infinity),
    })));
    return joints
      .sort((a, b) => a.rank - b.rank || a.distance - b.distance)
      .find(({ distance }) => distance < GRIP);
  }

  private pointInside(pixel: Vector2, near: Vector3 | null): Vector3 | null {
    const { session, sceneView } = this.workspace;
    return pointInside(sceneView.orbit.rayThrough(pixel), session.model.drawables, near);
  }

  /** Under a pixel, and as far from the camera as another point. */
  private pointBeside(pixel: Vector2, other: Vector3): Vector3 {
    const { orbit } = this.workspace.sceneView;
    const forward = orbit.camera.getWorldDirection(new Vector3());
    const plane = new Plane().setFromNormalAndCoplanarPoint(forward, other);
    return orbit.rayThrough(pixel).intersectPlane(plane, new Vector3()) ?? other;
  }

  private rename(name: string): void {
    const { selectedBone: bone } = this;
    this.message.clear();
    if (!bone || name === bone.name) {
      return;
    }
    if (name === '' || this.draft.bones.some((other) => other.name === name)) {
      this.message.fail('Each bone needs a name of its own.');
      this.name.show(bone.name);
    } else {
      this.edit('rename bone', (draft) => withName(draft, bone.id, name));
    }
  }

  private bind(): void {
    const { session } = this.workspace;
    this.message.clear();
    session.runJob('Binding', async () => {
      const skeleton = JSON.stringify(toFile(this.draft, session.model));
      this.message.tell(await rig(session, this.method.value, skeleton));
    }, (error) => { this.message.fail(error); });
  }
}
