import { Display } from './draw/display';
import { SceneView } from './draw/scene-view';
import { itemAt } from './lists';
import { InspectMode } from './modes/inspect';
import type { Mode, Workspace } from './modes/mode';
import { OptimizeMode } from './modes/optimize';
import { PhysicsMode } from './modes/physics';
import { PoseMode } from './modes/pose';
import { WeightsMode } from './modes/weights';
import { CallError } from './server/client';
import type { Session } from './session';
import { connectionBanner } from './ui/connection';
import { closeDialog, isDialogOpen } from './ui/dialog';
import { box, element } from './ui/dom';
import { type Commands, Header } from './ui/header';
import { type HelpGroup, showHelp } from './ui/help';
import { Opener } from './ui/opener';
import { PointerInput } from './ui/pointer';
import type { ProgressCard } from './ui/progress';
import { showSaveDialog } from './ui/saving';
import { type Shortcut, listenForShortcuts } from './ui/shortcuts';
import { Timeline } from './ui/timeline';
import { Tree } from './ui/tree';
import { Viewport } from './ui/viewport';

/** Puts the page together, and keeps it showing the current mode. */
export class App implements Workspace {
  readonly sceneView = new SceneView();
  readonly display: Display;
  readonly timeline: Timeline;
  private readonly tree = new Tree();
  private readonly panel = element('aside', { class: 'panel' });
  private readonly viewport: Viewport;
  private readonly header: Header;
  private readonly opener: Opener;
  private readonly pointer: PointerInput;
  private readonly modes: Mode[];
  private mode: Mode;

  private readonly commands: Commands = {
    undo: () => { this.session.step('undo'); },
    redo: () => { this.session.step('redo'); },
    open: () => { this.opener.chooseFiles(); },
    openFolder: () => { this.opener.chooseFolder(); },
    save: () => { showSaveDialog(this.session); },
    help: () => { showHelp(this.helpGroups()); },
  };

  constructor(readonly session: Session, private readonly progress: ProgressCard) {
    this.display = new Display(session, this.sceneView);
    this.timeline = new Timeline(session);
    this.viewport = new Viewport(session, this.sceneView, this.display);
    this.modes = [
      new InspectMode(this),
      new PoseMode(this),
      new WeightsMode(this),
      new PhysicsMode(this),
      new OptimizeMode(this),
    ];
    this.mode = itemAt(this.modes, 0);
    this.header = new Header(this.modes, (mode) => { this.enter(mode); }, this.commands);
    this.opener = new Opener(session, this.viewport.message);
    this.pointer = new PointerInput(this.sceneView.canvas, this.sceneView.orbit, () => (
      session.job === null ? this.mode : {}
    ));
  }

  start(): void {
    const { session } = this;
    const centre = box('centre', this.viewport.element, this.timeline.element);
    const main = element('main', { 'aria-busy': 'false' }, this.tree.element, centre, this.panel);
    document.body.replaceChildren(
      this.header.element,
      connectionBanner(session.client),
      main,
      this.opener.element,
    );
    session.queue.busyChanged.on((isBusy) => { main.setAttribute('aria-busy', String(isBusy)); });
    this.viewport.element.append(this.opener.welcome);
    session.opened.on(() => main.classList.toggle('no-file', session.isEmpty));
    this.progress.job = () => session.job;
    session.jobChanged.on(() => {
      main.classList.toggle('working', session.job !== null);
      this.progress.show(false);
    });
    this.listen();
    session.announce();
    this.enter(this.mode);
  }

  refresh(): void {
    const { session, mode } = this;
    const { hint, tree, look, highlighted } = mode.present();
    this.viewport.hint.textContent = hint;
    this.tree.show(tree);
    session.model.setLook(look ?? null);
    this.display.highlight(highlighted ?? null);
    this.header.show({
      name: session.state.name,
      isUnsaved: this.hasUnsavedWork(),
      mode,
      undo: session.state.undo,
      redo: session.state.redo,
    });
    mode.draw?.();
  }

  switchTo(label: string): void {
    this.enter(this.modes.find((mode) => mode.label === label) ?? this.mode);
  }

  private enter(mode: Mode): void {
    this.mode.hover?.(null);
    this.mode.leave?.();
    this.mode = mode;
    this.panel.setAttribute('aria-label', mode.label);
    this.panel.replaceChildren(mode.panel);
    this.panel.scrollTop = 0;
    this.viewport.drawing.replaceChildren(mode.drawing ?? '');
    this.viewport.captions.replaceChildren(mode.captions ?? '');
    this.refresh();
  }

  private listen(): void {
    const { session } = this;
    for (const signal of [session.stateChanged, session.selectionChanged]) {
      signal.on(() => { this.refresh(); });
    }
    session.opened.on(() => {
      this.tree.reset();
      // It was about the file before, which another tab has closed.
      closeDialog();
    });
    // A clip may hide and show nodes.
    session.frameChanged.on(() => { this.tree.markHidden(); });
    session.queue.failed.on((error) => {
      if (!(error instanceof CallError && error.status === 'unreachable')) {
        this.viewport.message.fail(error);
      }
    });
    this.sceneView.drawn.on(() => this.mode.draw?.());
    listenForShortcuts(() => this.availableShortcuts());
    addEventListener('beforeunload', (event) => {
      if (this.hasUnsavedWork()) {
        event.preventDefault();
      }
    });
  }

  private hasUnsavedWork(): boolean {
    return this.session.state.unsaved;
  }

  private generalShortcuts(): Shortcut[] {
    const { commands, session, timeline } = this;
    return [
      ...this.modes.map((mode, place) => (
        { keys: String(place + 1), label: mode.label, action: () => { this.enter(mode); } }
      )),
      { keys: 'Ctrl+O', label: 'Open', action: commands.open },
      { keys: 'Ctrl+S', label: 'Save', action: commands.save },
      { keys: 'Ctrl+Z', label: 'Undo', action: commands.undo },
      { keys: 'Ctrl+Shift+Z', label: 'Redo', action: commands.redo },
      { keys: 'Space', label: 'Play or pause', action: () => { timeline.togglePlay(); } },
      { keys: ',', label: 'Step back', action: () => { timeline.step(-1); } },
      { keys: '.', label: 'Step forward', action: () => { timeline.step(1); } },
      { keys: 'Esc', label: 'Select nothing', action: () => { session.select(null); } },
      { keys: '?', label: 'This sheet', action: commands.help },
    ];
  }

  private availableShortcuts(): Shortcut[] {
    if (isDialogOpen() || this.pointer.isPressed) {
      return [];
    }
    if (this.session.isEmpty) {
      return this.generalShortcuts().filter(({ action }) => action === this.commands.open);
    }
    if (this.session.job !== null) {
      return this.viewport.shortcuts;
    }
    return [...this.mode.shortcuts ?? [], ...this.generalShortcuts(), ...this.viewport.shortcuts];
  }

  private helpGroups(): HelpGroup[] {
    return [
      ['View', this.viewport.shortcuts],
      ['General', this.generalShortcuts()],
      ...this.modes.map(({ label, shortcuts = [] }): HelpGroup => [label, shortcuts]),
    ];
  }
}
