import type { Display } from '../draw/display';
import type { Look } from '../draw/model';
import type { SceneView } from '../draw/scene-view';
import type { Session } from '../session';
import type { IconName } from '../ui/icons';
import type { Tool } from '../ui/pointer';
import type { Shortcut } from '../ui/shortcuts';
import type { Timeline } from '../ui/timeline';
import type { TreeSource } from '../ui/tree';

/** What a mode works with. */
export interface Workspace {
  session: Session;
  sceneView: SceneView;
  display: Display;
  timeline: Timeline;
  /** Redraws everything that the current mode shows. */
  refresh(): void;
  /** Goes to the mode with this label. */
  switchTo(label: string): void;
}

/** What the page shows for a mode, as things stand. */
export interface Presentation {
  /** One line on what the pointer does. */
  hint: string;
  tree: TreeSource | null;
  look?: Look;
  highlighted?: number | null;
}

/** One tab of the page: a panel, and a use for the pointer. */
export interface Mode extends Tool {
  readonly label: string;
  readonly symbol: IconName;
  readonly panel: HTMLElement;
  readonly shortcuts?: Shortcut[];
  /** Drawn over the canvas, in its pixels. */
  readonly drawing?: SVGElement;
  readonly captions?: HTMLElement;
  /** Brings the panel up to date. It is called only for the current mode, as is `draw`. */
  present(): Presentation;
  /** Brings the drawing up to date. */
  draw?(): void;
  leave?(): void;
}
