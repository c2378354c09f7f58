import { Vector2 } from 'three';
import type { Aid, Display } from '../draw/display';
import type { SceneView } from '../draw/scene-view';
import type { Session } from '../session';
import { emptyState, iconButton, note } from './controls';
import { box, element, svg } from './dom';
import { formatLength } from './format';
import type { IconName } from './icons';
import { Message } from './message';
import type { Shortcut } from './shortcuts';

const AIDS: { aid: Aid; symbol: IconName; label: string; keys: string }[] = [
  { aid: 'wireframe', symbol: 'wireframe', label: 'Wireframe', keys: 'W' },
  { aid: 'edges', symbol: 'mesh', label: 'Sharp edges', keys: 'E' },
  { aid: 'normals', symbol: 'normals', label: 'Normals', keys: 'N' },
  { aid: 'grid', symbol: 'grid', label: 'Grid', keys: 'G' },
];

/** An arrow key does what a drag of this many pixels does. */
const ARROW_PIXELS = 24;
const ZOOM_STEP = 1.2;

function dragOf(arrow: string): Vector2 {
  const along = (more: string, less: string): number => (
    ARROW_PIXELS * (Number(arrow === more) - Number(arrow === less))
  );
  return new Vector2(along('ArrowRight', 'ArrowLeft'), along('ArrowDown', 'ArrowUp'));
}

/** The canvas, and what floats over it. */
export class Viewport {
  readonly element: HTMLElement;
  /** For what a mode draws in the canvas's pixels. */
  readonly drawing = svg('svg', { class: 'drawing', 'aria-hidden': 'true' });
  /** For a mode's legend or captions. */
  readonly captions = box('captions');
  readonly hint = element('span', { class: 'hint' });
  /** For failures that belong to no panel. */
  readonly message = new Message();
  readonly shortcuts: Shortcut[];

  constructor(session: Session, sceneView: SceneView, display: Display) {
    const { orbit, canvas } = sceneView;
    const frame = (): void => { display.frameSelection(); };
    this.shortcuts = [
      { keys: 'Arrows', label: 'Orbit', action: (key) => { orbit.turn(dragOf(key)); } },
      { keys: 'Shift+Arrows', label: 'Pan', action: (key) => { orbit.pan(dragOf(key)); } },
      { keys: 'Plus', label: 'Zoom in', action: () => { orbit.zoom(1 / ZOOM_STEP); } },
      { keys: 'Minus', label: 'Zoom out', action: () => { orbit.zoom(ZOOM_STEP); } },
      { keys: 'F', label: 'Frame the selection, or all', action: frame },
      { keys: 'Z', label: 'Look from the front', action: () => { orbit.lookFrom('front'); } },
      { keys: 'X', label: 'Look from the side', action: () => { orbit.lookFrom('side'); } },
      { keys: 'Y', label: 'Look from above', action: () => { orbit.lookFrom('top'); } },
      ...AIDS.map(({ aid, label, keys }) => (
        { keys, label, action: () => { display.toggle(aid); } }
      )),
    ];
    // A click or Tab takes the focus out of a field or a list, so that the shortcuts work again.
    canvas.tabIndex = 0;
    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', 'The model');

    const tools = element('div', { class: 'view-tools', role: 'group', 'aria-label': 'View' });
    tools.append(iconButton('frame', 'Frame', frame, 'F'), element('hr'), ...aidButtons(display));
    const scale = element('span');
    const advice = note('Any bones are shown in Pose. To open another model, drop it here.');
    const nothing = emptyState('mesh', 'This file has no meshes', advice);
    const dismiss = iconButton('close', 'Dismiss', () => { this.message.clear(); });
    this.element = box(
      'viewport', canvas, this.drawing, nothing, this.captions, tools,
      box('status', this.hint, scale), box('toast', this.message.element, dismiss),
    );
    session.stateChanged.on(() => {
      nothing.hidden = session.isEmpty || session.model.drawables.length > 0;
      scale.textContent = `Grid ${formatLength(sceneView.grid.cell)}`;
    });
  }
}

function aidButtons(display: Display): HTMLElement[] {
  return AIDS.map(({ aid, symbol, label, keys }) => {
    const toggle = iconButton(symbol, label, () => { display.toggle(aid); }, keys);
    const refresh = (): void => { toggle.setAttribute('aria-pressed', String(display.has(aid))); };
    display.changed.on(refresh);
    refresh();
    return toggle;
  });
}
