import { hitsAlong } from '../draw/picking';
import { button, section } from '../ui/controls';
import { box } from '../ui/dom';
import type { Pointer } from '../ui/pointer';
import { showRecipe } from '../ui/recipe';
import type { Shortcut } from '../ui/shortcuts';
import type { TreeSource } from '../ui/tree';
import { MaterialSection } from './inspect-material';
import { clipSection, modelSection, placementSection } from './inspect-model';
import { NodeSection } from './inspect-node';
import type { Mode, Presentation, Workspace } from './mode';
import { morphSection } from './morphs';
import { lazyTree } from './trees';

/** Shows what a model holds, and edits its nodes, clips, materials and place. */
export class InspectMode implements Mode {
  readonly label = 'Inspect';
  readonly symbol = 'inspect';
  readonly panel: HTMLElement;
  readonly shortcuts: Shortcut[] = [
    { keys: 'Delete', label: 'Remove the node', action: () => { this.node.remove(); } },
  ];

  private readonly node: NodeSection;
  private readonly material: MaterialSection;
  private readonly tree: () => TreeSource;

  constructor(private readonly workspace: Workspace) {
    const { session } = workspace;
    this.tree = lazyTree(session, 'nodes');
    this.node = new NodeSection(session);
    this.material = new MaterialSection(session);
    this.panel = box(
      'sections',
      modelSection(session),
      this.node.element,
      clipSection(session),
      morphSection(session),
      placementSection(session),
      this.material.element,
      section('Edits', button('Copy recipe', () => { showRecipe(session); }, { symbol: 'copy' })),
    );
    session.frameChanged.on(() => {
      if (this.panel.isConnected) {
        this.node.measure();
      }
    });
  }

  present(): Presentation {
    this.node.show();
    this.material.show();
    return {
      hint: 'Drag to orbit · Right drag to pan · Click to select',
      tree: this.tree(),
      highlighted: this.workspace.session.selected,
    };
  }

  click({ pixel }: Pointer): void {
    const { session, sceneView } = this.workspace;
    const [hit] = hitsAlong(sceneView.orbit.rayThrough(pixel), session.model.drawables);
    session.select(hit?.drawable.node ?? null);
  }
}
