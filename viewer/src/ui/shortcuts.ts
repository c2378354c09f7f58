import { TypeAhead } from './type-ahead';

export interface Shortcut {
  /** Such as "F", "Arrows" or "Ctrl+Shift+Z". Ctrl also stands for a Mac's Command. */
  keys: string;
  label: string;
  /** `key` is the event's, which tells the arrows apart. */
  action: (key: string) => void;
}

const KEY_NAMES: Record<string, string | undefined> = {
  ' ': 'Space',
  Escape: 'Esc',
  Backspace: 'Delete',
  '+': 'Plus',
  '=': 'Plus',
  '-': 'Minus',
  ArrowLeft: 'Arrows',
  ArrowRight: 'Arrows',
  ArrowUp: 'Arrows',
  ArrowDown: 'Arrows',
};

/** The keys of an event, written as a shortcut's are. */
function keysOf(event: KeyboardEvent): string {
  const isLetter = /^[a-z]$/i.test(event.key);
  // On other keys, Shift and Alt are how the character is typed.
  const takesModifiers = isLetter || event.key.startsWith('Arrow');
  return [
    ...(event.ctrlKey || event.metaKey ? ['Ctrl'] : []),
    ...(event.altKey && takesModifiers ? ['Alt'] : []),
    ...(event.shiftKey && takesModifiers ? ['Shift'] : []),
    isLetter ? event.key.toUpperCase() : KEY_NAMES[event.key] ?? event.key,
  ].join('+');
}

/** Whether the element with the focus has its own use for the keys. */
function isTaken(keys: string, event: KeyboardEvent, typing: TypeAhead): boolean {
  const { target } = event;
  if (!(target instanceof Element)) {
    return false;
  }
  if (target.matches('input[type=text], input[type=search], input[type=number], textarea')) {
    return keys !== 'Ctrl+S' && keys !== 'Ctrl+O';
  }
  if (target.matches('select, option') && typing.take(event) !== null) {
    return true;
  }
  if (keys.endsWith('Arrows')) {
    return target.matches('select, option, input[type=range], input[type=radio], [role=tree]');
  }
  return keys === 'Space' && target.matches('button, summary, input[type=checkbox]');
}

/** Of the shortcuts that are available when a key goes down, the first that has it runs. */
export function listenForShortcuts(available: () => Shortcut[]): void {
  const typing = new TypeAhead();
  // A button that the pointer has pressed must not go on taking Space.
  addEventListener('click', ({ detail: clicks, target }) => {
    if (clicks > 0 && target instanceof Element) {
      target.closest('button')?.blur();
    }
  });
  addEventListener('keydown', (event) => {
    const keys = keysOf(event);
    if (event.defaultPrevented || isTaken(keys, event, typing)) {
      return;
    }
    const shortcut = available().find((candidate) => candidate.keys === keys);
    if (shortcut) {
      event.preventDefault();
      shortcut.action(event.key);
    }
  });
}
