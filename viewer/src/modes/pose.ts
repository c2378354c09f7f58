import { button, note, section } from '../ui/controls';
import { box, svg } from '../ui/dom';
import { Message } from '../ui/message';
import type { Gesture, Pointer } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import { warningsOf } from '../ui/warnings';
import { clipSection } from './clips';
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
  private readonly clips: HTMLElement;

  constructor(private readonly workspace: Workspace) {
    this.poser = new Poser(workspace);
    this.editor = new SkeletonEditor(workspace, this.message);
    this.clips = clipSection(workspace);
    this.poser.panel.append(section(
      'Skeleton',
      note('Change or replace the bones in a draft, and bind the model to it afresh.'),
      box(
        'row',
        button('Edit bones', () => { this.editor.editBones(); }),
        button('Fit a humanoid', () => { this.editor.fitHumanoid(); }),
      ),
      warningsOf(workspace.session, 'rig'),
    ));
    this.panel = box(
      'sections',
      this.poser.panel,
      this.editor.panel,
      this.message.element,
      this.clips,
    );
    workspace.session.edited.on(() => { this.message.clear(); });
  }

  private get tool(): Poser | SkeletonEditor {
    const isRigged = this.workspace.session.model.scene.bones.length > 0;
    return isRigged && !this.editor.hasDraft ? this.poser : this.editor;
  }

  present(): Presentation {
    const { tool } = this;
    this.poser.panel.hidden = tool !== this.poser;
    this.editor.panel.hidden = tool !== this.editor;
    this.clips.hidden = this.editor.hasDraft;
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
}
