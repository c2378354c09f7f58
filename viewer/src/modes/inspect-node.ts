import type { Drawable } from '../draw/drawable';
import type { Model } from '../draw/model';
import { itemAt } from '../lists';
import type { NodeBounds } from '../server/types';
import type { Session } from '../session';
import { button, figures, note, section } from '../ui/controls';
import { box } from '../ui/dom';
import { formatCount, formatLength } from '../ui/format';
import { NameField } from '../ui/name-field';
import { StepRunner, numbered } from './step-runner';

/** The selected node: its name, its figures in the frame that is shown, and its removal. */
export class NodeSection {
  readonly element: HTMLElement;
  private readonly name: NameField;
  private readonly facts = box('stack');
  private readonly controls: HTMLElement;
  private readonly advice = note('Click the model, or a row of the outline.');
  private readonly steps: StepRunner;

  constructor(private readonly session: Session) {
    this.steps = new StepRunner(session);
    this.name = new NameField('Node name', (id, name) => {
      this.steps.edit('rename', () => ({ step: 'rename', name: `node:${this.find(id)}=${name}` }));
    });
    const remove = button('Remove node', () => { this.remove(); }, { symbol: 'remove' });
    remove.title = 'With all below it (Delete)';
    this.controls = box('stack', this.name.element, this.facts, remove);
    this.element = section('Selection', this.advice, this.controls, this.steps.element);
  }

  show(): void {
    const { model, selected } = this.session;
    this.advice.hidden = selected !== null;
    this.controls.hidden = selected === null;
    if (selected !== null) {
      this.name.show(itemAt(model.scene.nodes, selected).id, model.nameOf(selected));
      this.measure();
    }
  }

  /** The editor measures the posed vertices. A box that is turned with its node is too large. */
  measure(): void {
    const { session } = this;
    if (session.selected === null) {
      return;
    }
    session.queue.addNewest('bounds', async () => {
      const node = session.selected;
      if (node !== null) {
        const bounds = await session.client.json('bounds', { node });
        this.facts.replaceChildren(figures(nodeRows(session.model, node, bounds)));
      }
    });
  }

  remove(): void {
    const { model, selected } = this.session;
    if (selected !== null) {
      const { id } = itemAt(model.scene.nodes, selected);
      this.steps.editAsJob('removal', () => ({ step: 'remove-nodes', nodes: this.find(id) }));
    }
  }

  private find(id: number): string {
    const node = this.session.model.scene.nodes.findIndex((each) => each.id === id);
    if (node < 0) {
      throw new Error('That node is no longer in the model.');
    }
    return numbered(node);
  }
}

function triangleCount({ part, isSurface, source }: Drawable): number {
  const corners = part.indices?.length ?? part.positions.length / 3;
  return isSurface ? corners / 3 * (source.instances?.count ?? 1) : 0;
}

function nodeRows(model: Model, node: number, bounds: NodeBounds): [string, string][] {
  const { position, min, max } = bounds;
  const drawables = model.drawablesBelow(node);
  const rows: [string, string][] = [
    ['Position', position.map((metres) => String(Number(metres.toFixed(3)))).join(', ')],
  ];
  if (min && max) {
    rows.push(['Size', formatLength(...max.map((high, axis) => high - itemAt(min, axis)))]);
  }
  if (drawables.length > 0) {
    const materials = [...new Set(drawables.flatMap(({ part }) => part.material ?? []))];
    const only = materials.length === 1 && model.scene.materials[materials[0] ?? 0]?.name;
    rows.push(
      ['Triangles', formatCount(drawables.reduce((sum, each) => sum + triangleCount(each), 0))],
      only ? ['Material', only] : ['Materials', formatCount(materials.length)],
    );
  }
  if (model.isHidden(node)) {
    rows.push(['Visibility', 'Hidden']);
  }
  return rows;
}
