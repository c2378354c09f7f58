import { button, note, section } from '../ui/controls';
import { box, svg } from '../ui/dom';
import { Message } from '../ui/message';
import type { Gesture, Pointer } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import type { Draft } from './draft';
import type { Mode, Presentation, Workspace } from './mode';
import { Poser } from './poser';
import { SkeletonEditor } from './skeleton-editor';

/** Poses a model's bones or, while it has none or a draft is open, draws them. */
export class PoseMode implements Mode {
  readonly label = 'Pose';
  readonly symbol = 'bone';
  readonly panel: HTMLElement;
  readonly drawing = svg('g');
  readonly shortcuts: Shortcut[] = [
    { keys: 'R', label: 'Drags turn', action: () => { this.poser.kind.value = 'turn'; } },
    { keys: 'M', label: 'Drags move', action: () => { this.poser.kind.value = 'move'; } },
    { keys: 'Delete', label: 'Reset or delete the bone', action: () => { this.clearBone(); } },
    { keys: 'Esc', label: 'End a chain of bones', action: () => { this.deselect(); } },
  ];

  private readonly message = new Message();
  private readonly poser: Poser;
  private readonly editor: SkeletonEditor;

  constructor(private readonly workspace: Workspace, private readonly draft: Draft) {
    this.poser = new Poser(workspace);
    this.editor = new SkeletonEditor(workspace, draft, this.message);
    this.poser.panel.append(section(
      'Skeleton',
      note('Change the bones in a draft, and bind the model to it afresh. Drags are reset.'),
      button('Edit bones', () => { this.editBones(); }),
    ));
    this.panel = box('sections', this.poser.panel, this.editor.panel, this.message.element);
    workspace.session.edited.on(() => { this.message.clear(); });
  }

  private get tool(): Poser | SkeletonEditor {
    const isRigged = this.workspace.session.model.scene.bones.length > 0;
    return isRigged && this.draft.isEmpty ? this.poser : this.editor;
  }

  present(): Presentation {
    const { tool } = this;
    this.poser.panel.hidden = tool !== this.poser;
    this.editor.panel.hidden = tool !== this.editor;
    this.drawing.replaceChildren(tool.drawing);
    return tool.present();
  }

  draw(): void {
    this.tool.draw();
  }

  hover(pointer: Pointer | null): void {
    this.tool.hover(pointer);
  }

  press(pointer: Pointer): Gesture | null {
    return this.tool.press(pointer);
  }

  click(pointer: Pointer): void {
    this.tool.click(pointer);
  }

  private clearBone(): void {
    if (this.tool === this.poser) {
      this.poser.resetSelected();
    } else {
      this.editor.deleteSelected();
    }
  }

  private deselect(): void {
    this.editor.select(null);
    this.workspace.session.select(null);
  }

  /** Binding takes the stored pose, so the draft must start from that. */
  private editBones(): void {
    const { session, timeline } = this.workspace;
    this.message.clear();
    timeline.showStoredPose();
    if (session.state.posed_bones.length > 0) {
      session.resetBones();
    }
    session.queue.add(() => { this.draft.copy(session.model); });
  }
}
