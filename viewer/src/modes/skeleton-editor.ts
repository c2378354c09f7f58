import { Plane, type Vector2, Vector3 } from 'three';
import { BoneLayer, GRIP, dot, pointList } from '../draw/bones';
import { hitsAlong, prepareForPicking } from '../draw/picking';
import { itemAt } from '../lists';
import {
  button, checkbox, emptyState, field, form, note, section, submitButton,
} from '../ui/controls';
import { box, element, svg } from '../ui/dom';
import type { Message } from '../ui/message';
import { type Gesture, type Pointer, afterSlop } from '../ui/pointer';
import type { TreeSource } from '../ui/tree';
import type { Draft } from './draft';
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
  private readonly intro = emptyState('bone', 'Draw a skeleton', note(
    'Click on the model where a limb begins, and then at each of its joints. '
    + 'They are placed in the middle of the mesh.',
  ));

  private readonly nameInput = element('input', { type: 'text', spellcheck: 'false' });
  private readonly keepInside = element('input', { checked: '' });
  private readonly method = methodDropdown();
  private readonly boneSection: HTMLElement;
  private readonly draftSections: HTMLElement;
  private selected: number | null = null;
  /** Where the next bone starts, if that is not the selected bone's tail. */
  private start: Vector3 | null = null;
  private pointer: Vector2 | null = null;
  private tree: TreeSource | null = null;

  constructor(
    private readonly workspace: Workspace,
    private readonly draft: Draft,
    private readonly message: Message,
  ) {
    this.layer = new BoneLayer(workspace.sceneView.orbit);
    this.drawing = svg('g', {}, this.layer.element, this.guide);
    this.boneSection = section(
      'Bone',
      field('Name', this.nameInput),
      button('Delete bone', () => { this.deleteSelected(); }),
    );
    this.draftSections = box(
      'sections',
      section(
        'Draft skeleton',
        note('Click a joint to branch from it, or drag it to move it. Esc ends a chain.'),
        checkbox('Keep dragged joints inside', this.keepInside),
        button('Discard draft', () => { draft.removeAll(); }),
      ),
      this.boneSection,
      section('Bind', form(
        () => { this.bind(); },
        field('Method', this.method),
        submitButton('Bind to the model', 'check'),
      )),
    );
    this.panel = box('sections', this.intro, this.draftSections);
    this.nameInput.addEventListener('change', () => { this.rename(); });
    draft.changed.on(() => {
      this.tree = null;
      this.start = null;
    });
  }

  present(): Presentation {
    // Binding takes the stored pose, so that is where the bones must be drawn.
    this.workspace.timeline.showStoredPose();
    const bone = this.draft.find(this.selected);
    this.intro.hidden = !this.draft.isEmpty;
    this.draftSections.hidden = this.draft.isEmpty;
    this.boneSection.hidden = !bone;
    this.nameInput.value = bone?.name ?? '';
    this.tree ??= {
      title: 'Draft bones',
      emptyText: 'The bones that you draw are listed here.',
      items: this.draft.bones.map((item) => ({ ...item, symbol: 'bone' })),
      selected: () => this.selected,
      select: (id) => { this.select(id); },
    };
    const hint = this.nextHead()
      ? 'Click to place the next joint · Esc ends the chain'
      : 'Click on the model to start a chain of bones';
    return { hint, tree: this.tree };
  }

  draw(): void {
    const { pointer, selected } = this;
    const hovered = pointer && this.layer.pick(pointer, selected);
    const head = this.nextHead();
    const from = head && this.workspace.sceneView.orbit.pixelOf(head);
    this.layer.draw([...this.draft.bones], selected, hovered);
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
    const original = this.draft.bones;
    const move = ({ pixel }: Pointer): void => {
      if (this.draft.bones === original) {
        this.draft.checkpoint();
      }
      const inside = this.keepInside.checked ? this.pointInside(pixel, joint.point) : null;
      this.pointer = null;
      this.draft.moveJoint(original, joint.point, inside ?? this.pointBeside(pixel, joint.point));
    };
    return afterSlop(pointer, move, (hasMoved) => {
      if (!hasMoved) {
        this.select(joint.bone, joint.point);
      }
    });
  }

  click({ pixel }: Pointer): void {
    const picked = this.layer.pick(pixel, null);
    const head = this.nextHead();
    const point = picked === null ? this.pointInside(pixel, head) : null;
    this.message.clear();
    if (!point) {
      this.select(picked);
    } else if (!head) {
      this.select(null, point);
    } else if (!point.equals(head)) {
      this.select(this.draft.add(this.draft.find(this.selected)?.id ?? null, head, point));
    }
  }

  select(id: number | null, start: Vector3 | null = null): void {
    this.selected = id;
    this.start = start;
    this.workspace.refresh();
  }

  deleteSelected(): void {
    const bone = this.draft.find(this.selected);
    if (bone) {
      this.selected = bone.parent;
      this.draft.remove(bone);
    }
  }

  private nextHead(): Vector3 | null {
    return this.start ?? this.draft.find(this.selected)?.tail ?? null;
  }

  /** The nearest in reach. Where bones meet, it is the tail of the one that ends there. */
  private jointAt(pixel: Vector2): Joint | undefined {
    const { orbit } = this.workspace.sceneView;
    const joints = (['tail', 'head'] as const).flatMap((end) => this.draft.bones.map((bone) => ({
      bone: bone.id,
      point: bone[end],
      distance: Math.round(orbit.pixelOf(bone[end])?.distanceTo(pixel) ?? Infinity),
    })));
    return joints.sort((a, b) => a.distance - b.distance).find(({ distance }) => distance < GRIP);
  }

  /**
   * Halfway through the model under a pixel. Of several limbs in line it takes the one nearest to
   * `near`, or else the first. An open surface has no inside, and gives a point on it.
   */
  private pointInside(pixel: Vector2, near: Vector3 | null): Vector3 | null {
    const { session, sceneView } = this.workspace;
    prepareForPicking(session.model.drawables);
    const hits = hitsAlong(sceneView.orbit.rayThrough(pixel), session.model.drawables);
    const middles: Vector3[] = [];
    for (const drawable of new Set(hits.map((hit) => hit.drawable))) {
      // A ray along an edge meets both of its triangles at one place.
      const own = hits.filter((hit) => hit.drawable === drawable);
      const walls = own.filter(({ distance }, i, all) => (
        distance > (all[i - 1]?.distance ?? 0) * (1 + 1e-6)
      ));
      for (let i = 0; i < walls.length; i += 2) {
        const entry = itemAt(walls, i).point;
        middles.push(entry.clone().lerp(walls[i + 1]?.point ?? entry, 0.5));
      }
    }
    if (near) {
      middles.sort((a, b) => a.distanceTo(near) - b.distanceTo(near));
    }
    return middles[0] ?? null;
  }

  /** Under a pixel, and as far from the camera as another point. */
  private pointBeside(pixel: Vector2, other: Vector3): Vector3 {
    const { orbit } = this.workspace.sceneView;
    const forward = orbit.camera.getWorldDirection(new Vector3());
    const plane = new Plane().setFromNormalAndCoplanarPoint(forward, other);
    return orbit.rayThrough(pixel).intersectPlane(plane, new Vector3()) ?? other;
  }

  private rename(): void {
    const bone = this.draft.find(this.selected);
    const name = this.nameInput.value.trim();
    this.message.clear();
    if (!bone || name === bone.name) {
      return;
    }
    if (name === '' || this.draft.hasName(name)) {
      this.message.fail('Each bone needs a name of its own.');
      this.nameInput.value = bone.name;
    } else {
      this.draft.rename(bone.id, name);
    }
  }

  private bind(): void {
    const { session } = this.workspace;
    this.message.clear();
    session.runJob('Binding', async () => {
      const outcome = await rig(session, this.method.value, JSON.stringify(this.draft.toFile()));
      this.draft.reset();
      this.message.tell(outcome);
    }, (error) => { this.message.fail(error); });
  }
}
