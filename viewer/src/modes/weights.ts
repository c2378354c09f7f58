import { BoneLayer, bonesOf } from '../draw/bones';
import type { State } from '../server/types';
import { button, emptyState, field, note, section } from '../ui/controls';
import { box, element, svg } from '../ui/dom';
import { Message } from '../ui/message';
import type { Gesture, Pointer } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import type { TreeSource } from '../ui/tree';
import { warningsOf } from '../ui/warnings';
import { Brush } from './brush';
import { clearHeat, heatLegend, heatLook, writeHeat } from './heat-map';
import type { Mode, Presentation, Workspace } from './mode';
import { methodDropdown, rig } from './rigging';
import { lazyTree, selectedBone } from './trees';

/** Shows, paints and computes a bone's weights. */
export class WeightsMode implements Mode {
  readonly label = 'Weights';
  readonly symbol = 'brush';
  readonly panel: HTMLElement;
  readonly drawing: SVGElement;
  readonly captions = heatLegend();
  readonly shortcuts: Shortcut[] = [
    { keys: 'A', label: 'Add', action: () => { this.brush.setMode('add'); } },
    { keys: 'S', label: 'Subtract', action: () => { this.brush.setMode('subtract'); } },
    { keys: 'T', label: 'Set', action: () => { this.brush.setMode('set'); } },
    { keys: 'M', label: 'Smooth', action: () => { this.brush.setMode('smooth'); } },
    { keys: '[', label: 'Smaller brush', action: () => { this.brush.resize(-0.25); } },
    { keys: ']', label: 'Larger brush', action: () => { this.brush.resize(0.25); } },
  ];

  private readonly brush: Brush;
  private readonly layer: BoneLayer;
  private readonly boneName = element('p', { class: 'subject' });
  private readonly method = methodDropdown();
  private readonly message = new Message();
  private readonly unrigged: HTMLElement;
  private readonly tools: HTMLElement;
  private readonly tree: () => TreeSource;
  private hovered: number | null = null;
  /** What the heat map was last read for. */
  private shown: { bone: number | null; state: State } | null = null;

  constructor(private readonly workspace: Workspace) {
    this.brush = new Brush(workspace);
    this.layer = new BoneLayer(workspace.sceneView.orbit);
    this.drawing = svg('g', { class: 'faint' }, this.layer.element, this.brush.drawing);
    this.tree = lazyTree(workspace.session, 'bones');
    this.unrigged = emptyState(
      'brush',
      'No weights to paint yet',
      note('Draw a skeleton and bind the model to it first.'),
      button('Draw a skeleton', () => { workspace.switchTo('Pose'); }),
    );
    this.tools = box(
      'sections',
      section('Bone', this.boneName, note('Choose in the list, or Ctrl-click a bone.')),
      this.brush.panel,
      section(
        'Automatic weights',
        field('Method', this.method),
        button('Compute for all bones', () => { this.compute(); }),
        this.message.element,
        warningsOf(workspace.session, 'rig'),
      ),
    );
    this.panel = box('sections', this.unrigged, this.tools);
    workspace.session.edited.on(() => { this.message.clear(); });
  }

  present(): Presentation {
    const { session } = this.workspace;
    const { model, state } = session;
    const bone = selectedBone(session);
    const isRigged = model.scene.bones.length > 0;
    this.unrigged.hidden = isRigged;
    this.tools.hidden = !isRigged;
    this.captions.hidden = !isRigged;
    this.boneName.textContent = bone === null ? 'Pick a bone' : model.nameOf(bone);
    this.boneName.classList.toggle('absent', bone === null);
    if (this.shown?.bone !== bone || this.shown.state !== state) {
      this.shown = { bone, state };
      session.queue.addNewest('weights', () => this.loadHeat());
    }
    if (!isRigged) {
      return { hint: 'Drag to orbit', tree: this.tree() };
    }
    const hint = bone === null
      ? 'Click a bone to see its weights'
      : 'Drag on the model to paint · Shift smooths · Alt-drag to orbit';
    return { hint, tree: this.tree(), look: heatLook(model) };
  }

  draw(): void {
    const { model, selected } = this.workspace.session;
    this.layer.draw(bonesOf(model), selected, this.hovered);
    this.brush.draw();
  }

  hover(pointer: Pointer | null): void {
    const isPicking = pointer !== null && this.boneToPaint(pointer) === null;
    const hovered = isPicking ? this.layer.pick(pointer.pixel, null) : null;
    this.brush.hover(isPicking ? null : pointer?.pixel ?? null);
    if (hovered !== this.hovered) {
      this.hovered = hovered;
      this.draw();
    }
  }

  press(pointer: Pointer): Gesture | null {
    const bone = this.boneToPaint(pointer);
    return bone === null ? null : this.brush.stroke(bone, pointer);
  }

  click({ pixel }: Pointer): void {
    const bone = this.layer.pick(pixel, null);
    if (bone !== null) {
      this.workspace.session.select(bone);
    }
  }

  private boneToPaint({ control }: Pointer): number | null {
    return control ? null : selectedBone(this.workspace.session);
  }

  private async loadHeat(): Promise<void> {
    const { session, sceneView } = this.workspace;
    const bone = selectedBone(session);
    const weights = bone === null ? null : await session.client.packet('weights', { bone });
    clearHeat(session.model);
    writeHeat(session.model, weights ?? { parts: [] });
    sceneView.invalidate();
  }

  private compute(): void {
    const { session } = this.workspace;
    this.message.clear();
    session.runJob('Computing weights', async () => {
      this.message.tell(await rig(session, this.method.value));
    }, (error) => { this.message.fail(error); });
  }
}
