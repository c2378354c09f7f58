import type { Material } from 'three';
import { shadesOfClay } from '../draw/clay';
import { hitsAlong } from '../draw/picking';
import { groupBy, itemAt } from '../lists';
import { Choice, checkbox, dropdown, field, section, withUnit } from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted, formatCount } from '../ui/format';
import type { Pointer } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import type { TreeSource } from '../ui/tree';
import {
  BODY_TYPES, Bodies, type BodyChange, type BodyType, type Role, SHAPES, type Shape,
} from './bodies';
import { DocumentPart } from './document-part';
import { numberEntry } from './entry';
import { Joints } from './joints';
import type { Mode, Presentation, Workspace } from './mode';
import { Simulation } from './simulation';
import { lazyTree } from './trees';

const COLORS: Record<Role, string> = {
  dynamic: '#68b5f0',
  static: '#a3a9b4',
  animated: '#62c79a',
  off: '#474c56',
  carried: '#b79be8',
};

const CLAYS = new Map(Object.entries(COLORS).map(([type, color]) => [type, shadesOfClay(color)]));

function swatch(type: Role): HTMLElement {
  const made = element('span', { class: 'swatch' });
  made.style.background = COLORS[type];
  return made;
}

/** Marks objects as bodies, joins them, and simulates them into a clip. */
export class PhysicsMode implements Mode {
  readonly label = 'Physics';
  readonly symbol = 'physics';
  readonly panel: HTMLElement;
  readonly drawing: SVGElement;
  readonly captions = box('legend keys');
  readonly shortcuts: Shortcut[] = [
    { keys: 'D', label: 'Mark as dynamic', action: () => { this.mark({ type: 'dynamic' }); } },
    { keys: 'S', label: 'Mark as static', action: () => { this.mark({ type: 'static' }); } },
    { keys: 'J', label: 'Add a joint', action: () => { this.joints.add(); } },
    { keys: 'Delete', label: 'Delete the joint', action: () => { this.joints.removeChosen(); } },
    { keys: 'R', label: 'Run', action: () => { this.simulation.form.requestSubmit(); } },
    { keys: 'Esc', label: 'Choose no joint', action: () => { this.deselect(); } },
  ];

  private readonly subject = element('p', { class: 'subject' });
  private readonly type = new Choice<BodyType>('Type', BODY_TYPES, 'dynamic', (type) => {
    this.mark({ type });
  });

  private readonly shape = dropdown('Shape', { '': 'Automatic', ...SHAPES });
  private readonly mass = numberEntry({ min: 1e-6 }, (mass) => { this.mark({ mass }); });
  private readonly isColored = element('input', { checked: '' });
  private readonly part: DocumentPart<'physics'>;
  private readonly simulation: Simulation;
  private readonly joints: Joints;
  private readonly tree: () => TreeSource;
  private bodies: Bodies;

  constructor(private readonly workspace: Workspace) {
    this.part = new DocumentPart(workspace.session, 'physics');
    this.bodies = new Bodies(this.part.value, workspace.session.model);
    this.simulation = new Simulation(workspace, this.part, () => (
      this.bodies.valuesOf(this.objectsBelow(null), 'type').includes('dynamic')
    ));
    this.joints = new Joints(workspace, this.part, this.simulation);
    this.drawing = this.joints.drawing;
    this.tree = lazyTree(workspace.session, 'nodes', (node) => this.badge(node));
    this.panel = box(
      'sections',
      section(
        'Bodies',
        this.subject,
        this.type.element,
        field('Shape', this.shape),
        field('Mass', withUnit(this.mass.input, 'kg')),
        checkbox('Colour by type', this.isColored),
      ),
      this.joints.element,
      this.simulation.element,
    );
    this.shape.addEventListener('change', () => {
      this.mark({ shape: this.shape.value === '' ? undefined : this.shape.value as Shape });
    });
    this.isColored.addEventListener('change', () => { workspace.refresh(); });
    this.part.changed.on(() => { workspace.refresh(); });
  }

  present(): Presentation {
    const { model, selected } = this.workspace.session;
    this.bodies = new Bodies(this.part.value, model);
    this.presentSelection();
    this.joints.present();
    this.simulation.present();
    const groups = groupBy(this.objectsBelow(null), (node) => this.bodies.of(node).type);
    this.captions.hidden = groups.size === 0;
    this.captions.replaceChildren(...[...groups].sort().map(([type, nodes]) => (
      element('span', {}, swatch(type), `${formatCount(nodes.length)} ${type}`)
    )));
    return {
      hint: this.joints.isPlacing
        ? 'Click on the model where the pivot is'
        : 'Click an object to select it, and again to swap dynamic and static',
      tree: this.tree(),
      highlighted: selected,
      look: this.isColored.checked ? ({ node }) => this.clayOf(node) : undefined,
    };
  }

  draw(): void {
    this.joints.draw();
  }

  click({ pixel }: Pointer): void {
    if (this.joints.click(pixel)) {
      return;
    }
    const { session, sceneView } = this.workspace;
    const [hit] = hitsAlong(sceneView.orbit.rayThrough(pixel), session.model.drawables);
    const node = hit?.drawable.node;
    if (node === session.selected) {
      this.swapType(node);
    }
    session.select(node ?? null);
  }

  private presentSelection(): void {
    const { model, selected } = this.workspace.session;
    const chosen = this.chosenObjects();
    const objects = counted(chosen.length, 'object');
    const name = selected === null ? 'Everything' : model.nameOf(selected);
    const types = this.bodies.valuesOf(chosen, 'type');
    const shapes = this.bodies.valuesOf(chosen, 'shape');
    const masses = this.bodies.valuesOf(chosen, 'mass');
    this.subject.textContent = chosen.length === 1 ? name : `${name} (${objects})`;
    this.type.show(types.length > 1 || types[0] === 'carried' ? null : types[0] ?? null);
    // No option has the value `mixed`, so the list then shows none.
    this.shape.value = shapes.length > 1 ? 'mixed' : shapes[0] ?? '';
    for (const option of this.shape.options) {
      option.disabled = option.value === 'mesh' && types.includes('dynamic');
    }
    this.mass.show(masses.length > 1 ? null : masses[0]);
    this.mass.input.placeholder = masses.length > 1 ? 'mixed' : 'by its volume';
  }

  private deselect(): void {
    this.joints.choose(null);
    this.workspace.session.select(null);
  }

  private clayOf(node: number): Material | null {
    const shades = CLAYS.get(this.bodies.of(node).type) ?? [];
    return shades[node % shades.length] ?? null;
  }

  /** The nodes with meshes at or below a node, or in the whole scene. */
  private objectsBelow(node: number | null): number[] {
    const { model } = this.workspace.session;
    const drawables = node === null ? model.drawables : model.drawablesBelow(node);
    return [...new Set(drawables.map((drawable) => drawable.node))];
  }

  private chosenObjects(): number[] {
    return this.bodies.bodiesAmong(this.objectsBelow(this.workspace.session.selected));
  }

  private mark(change: BodyChange, nodes = this.chosenObjects()): void {
    const { model } = this.workspace.session;
    if (nodes.length > 0) {
      this.part.change('mark', (physics) => (
        { ...physics, bodies: new Bodies(physics, model).changed(nodes, change) }
      ));
    }
  }

  private swapType(node: number): void {
    this.mark({ type: this.bodies.of(node).type === 'dynamic' ? 'static' : 'dynamic' }, [node]);
  }

  /** One letter, which leaves a deep row room for its name. */
  private badge(node: number): HTMLElement | null {
    if (itemAt(this.workspace.session.model.scene.nodes, node).geometry === null) {
      return null;
    }
    const { type } = this.bodies.of(node);
    const title = `It is ${type}. Click to make it ${type === 'dynamic' ? 'static' : 'dynamic'}.`;
    const attributes = { class: `tag body ${type}`, tabindex: -1, title, 'aria-label': type };
    const badge = element('button', attributes, type.charAt(0).toUpperCase());
    badge.style.background = COLORS[type];
    badge.addEventListener('click', () => { this.swapType(node); });
    return badge;
  }
}
