import type { Material } from 'three';
import { shadesOfClay } from '../draw/clay';
import { hitsAlong } from '../draw/picking';
import { groupBy, itemAt } from '../lists';
import type { SimulateResult } from '../server/types';
import {
  Choice, Slider, checkbox, field, form, note, numberInput, section, submitButton, withUnit,
} from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted, formatCount } from '../ui/format';
import { Message } from '../ui/message';
import type { Pointer } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import type { TreeSource } from '../ui/tree';
import { BODY_TYPES, Bodies, type Body, type BodyType, SHAPES, type Shape } from './bodies';
import type { Mode, Presentation, Workspace } from './mode';
import { lazyTree } from './trees';

const COLORS: Record<BodyType, string> = {
  dynamic: '#68b5f0',
  static: '#a3a9b4',
  animated: '#62c79a',
  off: '#474c56',
};

const CLAYS = new Map(Object.entries(COLORS).map(([type, color]) => [type, shadesOfClay(color)]));

function swatch(type: BodyType): HTMLElement {
  const made = element('span', { class: 'swatch' });
  made.style.background = COLORS[type];
  return made;
}

/** Marks objects as bodies, and simulates them into a clip. */
export class PhysicsMode implements Mode {
  readonly label = 'Physics';
  readonly symbol = 'physics';
  readonly panel: HTMLElement;
  readonly captions = box('legend keys');
  readonly shortcuts: Shortcut[] = [
    { keys: 'D', label: 'Mark as dynamic', action: () => { this.mark({ type: 'dynamic' }); } },
    { keys: 'S', label: 'Mark as static', action: () => { this.mark({ type: 'static' }); } },
    { keys: 'R', label: 'Run', action: () => { this.settings.requestSubmit(); } },
  ];

  private readonly bodies = new Bodies();
  private readonly subject = element('p', { class: 'subject' });
  private readonly type = new Choice<BodyType>('Type', BODY_TYPES, 'dynamic', (type) => {
    this.mark({ type });
  });

  private readonly shape = new Choice<Shape>('Shape', SHAPES, 'box', (shape) => {
    this.mark({ shape });
  });

  private readonly isColored = element('input', { checked: '' });
  private readonly seconds = numberInput(5, 0.1, 600);
  private readonly ground = element('input', { checked: '' });
  private readonly friction = new Slider('Friction', { max: 1.5, value: 0.5 });
  private readonly bounce = new Slider('Bounce', { value: 0 });
  private readonly message = new Message();
  private readonly settings: HTMLFormElement;
  private readonly tree: () => TreeSource;

  constructor(private readonly workspace: Workspace) {
    const { session } = workspace;
    this.tree = lazyTree(session, 'nodes', (node) => this.badge(node));
    this.settings = form(
      () => { this.run(); },
      field('Duration', withUnit(this.seconds, 's')),
      this.friction.element,
      this.bounce.element,
      checkbox('Floor at the lowest point', this.ground),
      submitButton('Run simulation', 'play'),
    );
    this.panel = box(
      'sections',
      section(
        'Bodies',
        this.subject,
        this.type.element,
        this.shape.element,
        note('Animated bodies follow the first clip. A dynamic one cannot be a mesh.'),
        checkbox('Colour by type', this.isColored),
      ),
      section('Simulation', this.settings, this.message.element),
    );
    this.isColored.addEventListener('change', () => { workspace.refresh(); });
    session.opened.on(() => { this.bodies.clear(); });
    session.edited.on(() => { this.message.clear(); });
  }

  present(): Presentation {
    const { model, selected } = this.workspace.session;
    const chosen = this.objectsBelow(selected);
    const objects = counted(chosen.length, 'object');
    const name = selected === null ? 'Everything' : model.nameOf(selected);
    this.subject.textContent = chosen.length === 1 ? name : `${name} (${objects})`;
    this.type.show(this.bodies.shared(chosen, 'type'));
    this.shape.show(this.bodies.shared(chosen, 'shape'));
    const groups = groupBy(this.objectsBelow(null), (node) => this.bodies.of(node).type);
    this.captions.hidden = groups.size === 0;
    this.captions.replaceChildren(...[...groups].sort().map(([type, nodes]) => (
      element('span', {}, swatch(type), `${formatCount(nodes.length)} ${type}`)
    )));
    return {
      hint: 'Click an object to select it, and again to swap dynamic and static',
      tree: this.tree(),
      highlighted: selected,
      look: this.isColored.checked ? ({ node }) => this.clayOf(node) : undefined,
    };
  }

  click({ pixel }: Pointer): void {
    const { session, sceneView } = this.workspace;
    const [hit] = hitsAlong(sceneView.orbit.rayThrough(pixel), session.model.drawables);
    const node = hit?.drawable.node;
    if (node === session.selected) {
      this.swapType(node);
    }
    session.select(node ?? null);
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

  private mark(change: Partial<Body>): void {
    this.bodies.change(this.objectsBelow(this.workspace.session.selected), change);
    this.workspace.refresh();
  }

  private swapType(node: number): void {
    const type = this.bodies.of(node).type === 'dynamic' ? 'static' : 'dynamic';
    this.bodies.change([node], { type });
  }

  /** A click on the tag bubbles up and selects its row, which refreshes the page. */
  private badge(node: number): HTMLElement | null {
    if (itemAt(this.workspace.session.model.scene.nodes, node).geometry === null) {
      return null;
    }
    const { type } = this.bodies.of(node);
    const attributes = { class: 'tag', tabindex: -1, title: 'Swap dynamic and static' };
    const badge = element('button', attributes, swatch(type), type);
    badge.addEventListener('click', () => { this.swapType(node); });
    return badge;
  }

  private run(): void {
    const { session, timeline } = this.workspace;
    const objects = this.objectsBelow(null);
    if (!objects.some((node) => this.bodies.of(node).type === 'dynamic')) {
      this.message.fail('Nothing would move. Mark at least one object as dynamic.');
      return;
    }
    const options = {
      seconds: this.seconds.valueAsNumber,
      ground: Number(this.ground.checked),
      friction: this.friction.value,
      restitution: this.bounce.value,
    };
    this.message.clear();
    session.runJob('Simulating', async () => {
      const body = this.bodies.encode(objects);
      const { frames, settled } = await session.edit('simulate', options, body) as SimulateResult;
      const ending = settled ? 'All has come to rest.' : 'Some bodies are still moving at its end.';
      this.message.tell(`The clip “simulation” has ${counted(frames, 'frame')}. ${ending}`);
      timeline.play();
    }, (error) => { this.message.fail(error); });
  }
}
