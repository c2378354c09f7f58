import type { Mode } from '../modes/mode';
import { button, iconButton } from './controls';
import { box, element } from './dom';
import { icon } from './icons';

type Command = 'undo' | 'redo' | 'open' | 'openFolder' | 'save' | 'help';
export type Commands = Record<Command, () => void>;

export interface HeaderState {
  name: string;
  isUnsaved: boolean;
  mode: Mode;
  /** What each would take back or do again. */
  undo: string | null;
  redo: string | null;
}

/** The bar along the top: the file, the modes and the commands. */
export class Header {
  readonly element: HTMLElement;
  private readonly name = element('h1');
  private readonly unsaved = element('span', { class: 'tag' }, 'Unsaved');
  private readonly tabs = new Map<Mode, HTMLElement>();
  private readonly undo: HTMLButtonElement;
  private readonly redo: HTMLButtonElement;
  private readonly save: HTMLButtonElement;

  constructor(modes: Mode[], choose: (mode: Mode) => void, commands: Commands) {
    modes.forEach((mode, place) => {
      const { label, symbol } = mode;
      const tab = button(label, () => { choose(mode); }, { style: 'quiet', symbol });
      tab.title = `${label} (${String(place + 1)})`;
      this.tabs.set(mode, tab);
    });
    this.undo = iconButton('undo', 'Undo', commands.undo);
    this.redo = iconButton('redo', 'Redo', commands.redo);
    this.save = button('Save', commands.save, { symbol: 'download' });
    this.save.title = 'Save a copy (Ctrl+S)';
    const open = button('Open', commands.open, { symbol: 'file' });
    open.title = 'Open a model with its side files, or a zip (Ctrl+O)';
    this.element = element(
      'header',
      {},
      box('file', icon('logo'), this.name, this.unsaved),
      element('nav', { 'aria-label': 'Modes' }, ...this.tabs.values()),
      box(
        'commands',
        this.undo,
        this.redo,
        iconButton('help', 'Keyboard shortcuts', commands.help, '?'),
        iconButton('open', 'Open a folder', commands.openFolder),
        open,
        this.save,
      ),
    );
  }

  show({ name, isUnsaved, mode, undo, redo }: HeaderState): void {
    document.title = name ? `${isUnsaved ? '• ' : ''}${name} – Meshwright` : 'Meshwright';
    this.name.textContent = name || 'Meshwright';
    this.name.title = name;
    this.save.disabled = name === '';
    this.unsaved.hidden = !isUnsaved;
    for (const [tabMode, tab] of this.tabs) {
      tab.hidden = name === '';
      tab.setAttribute('aria-current', String(tabMode === mode));
    }
    this.undo.disabled = undo === null;
    this.redo.disabled = redo === null;
    this.undo.title = `Undo ${undo ?? ''} (Ctrl+Z)`;
    this.redo.title = `Redo ${redo ?? ''} (Ctrl+Shift+Z)`;
  }
}
