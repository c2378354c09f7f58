import { BoneLayer, bonesOf } from '../draw/bones';
import type { Skinning } from '../server/types';
import { Choice, button, dropdown, field, note, section } from '../ui/controls';
import { box, element } from '../ui/dom';
import { type Gesture, type Pointer, afterSlop } from '../ui/pointer';
import type { TreeSource } from '../ui/tree';
import type { Presentation, Workspace } from './mode';
import { lazyTree, selectedBone } from './trees';

const DRAG_KINDS = { turn: 'Turn', move: 'Move' };
const SKINNINGS: Record<Skinning, string> = {
  'as-marked': 'As in the file',
  linear: 'Linear',
  'dual-quaternion': 'Dual quaternion',
};

/** Drags the bones of a rigged model. */
export class Poser {
  readonly panel: HTMLElement;
  readonly drawing: SVGElement;
  readonly kind = new Choice<'turn' | 'move'>('A drag will', DRAG_KINDS, 'turn');
  private readonly layer: BoneLayer;
  private readonly boneName = element('p', { class: 'subject' });
  private readonly skinning = dropdown('Skinning', SKINNINGS);
  private readonly resetOne = button('Reset bone', () => { this.resetSelected(); });
  private readonly resetAll = button('Reset all', () => { this.workspace.session.resetBones(); });
  private readonly tree: () => TreeSource;
  private hovered: number | null = null;

  constructor(private readonly workspace: Workspace) {
    const { session, sceneView } = workspace;
    this.layer = new BoneLayer(sceneView.orbit);
    this.drawing = this.layer.element;
    this.tree = lazyTree(session, 'bones', (node) => (
      session.state.posed_bones.includes(node) ? element('span', { class: 'tag' }, 'posed') : null
    ));
    this.skinning.addEventListener('change', () => {
      session.setPose({ skinning: this.skinning.value as Skinning });
    });
    this.panel = box(
      'sections',
      section('Bone', this.boneName, this.kind.element, box('row', this.resetOne, this.resetAll)),
      section(
        'Deformation',
        field('Skinning', this.skinning),
        note('Dual quaternions keep a twisted limb’s volume. glTF viewers skin linearly.'),
      ),
    );
  }

  present(): Presentation {
    const { session } = this.workspace;
    const bone = selectedBone(session);
    const posed = session.state.posed_bones;
    this.boneName.textContent = bone === null ? 'Pick a bone' : session.model.nameOf(bone);
    this.boneName.classList.toggle('absent', bone === null);
    this.resetOne.disabled = bone === null || !posed.includes(bone);
    this.resetAll.disabled = posed.length === 0;
    this.skinning.value = session.pose.skinning;
    return { hint: 'Drag a bone to pose it · Shift swaps turning and moving', tree: this.tree() };
  }

  draw(): void {
    const { model, selected } = this.workspace.session;
    this.layer.draw(bonesOf(model), selected, this.hovered);
  }

  hover(pointer: Pointer | null): void {
    const hovered = pointer && this.layer.pick(pointer.pixel, this.workspace.session.selected);
    if (hovered !== this.hovered) {
      this.hovered = hovered;
      this.draw();
    }
  }

  press(start: Pointer): Gesture | null {
    const { session, sceneView, timeline } = this.workspace;
    const bone = this.layer.pick(start.pixel, session.selected);
    if (bone === null) {
      return null;
    }
    timeline.pause();
    session.select(bone);
    const kind = (this.kind.value === 'turn') === start.shift ? 'move' : 'turn';
    const drag = { ...sceneView.orbit.describe(), bone, kind, from: start.pixel.toArray() };
    const move = ({ pixel }: Pointer): void => {
      session.changeFrame('drag', { ...drag, to: pixel.toArray() });
    };
    return afterSlop(start, move, (hasMoved) => {
      if (hasMoved) {
        session.step('commit');
      }
    });
  }

  click(): void {
    this.workspace.session.select(null);
  }

  resetSelected(): void {
    const { session } = this.workspace;
    const bone = selectedBone(session);
    if (bone !== null) {
      session.resetBones(bone);
    }
  }
}
