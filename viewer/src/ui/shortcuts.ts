export interface Shortcut {
  /** Such as "F" or "Ctrl+Shift+Z". Ctrl also stands for a Mac's Command. */
  keys: string;
  label: string;
  action: () => void;
}

const KEY_NAMES: Record<string, string | undefined> = {
  ' ': 'Space',
  Escape: 'Esc',
  Backspace: 'Delete',
};

/** The keys of an event, written as a shortcut's are. */
function keysOf(event: KeyboardEvent): string {
  const isLetter = /^[a-z]$/i.test(event.key);
  return [
    ...(event.ctrlKey || event.metaKey ? ['Ctrl'] : []),
    ...(event.altKey && isLetter ? ['Alt'] : []),
    ...(event.shiftKey && isLetter ? ['Shift'] : []),
    isLetter ? event.key.toUpperCase() : KEY_NAMES[event.key] ?? event.key,
  ].join('+');
}

/** Whether the element with the focus has its own use for the keys. */
function isTaken(keys: string, target: EventTarget | null): boolean {
  if (!(target instanceof Element)) {
    return false;
  }
  if (target.matches('input[type=text], input[type=search], input[type=number]')) {
    return keys !== 'Ctrl+S' && keys !== 'Ctrl+O';
  }
  return keys === 'Space' && target.matches('button, input[type=checkbox]');
}

/** Of the shortcuts that are available when a key goes down, the first that has it runs. */
export function listenForShortcuts(available: () => Shortcut[]): void {
  // A button that the pointer has pressed must not go on taking Space.
  addEventListener('click', ({ detail: clicks, target }) => {
    if (clicks > 0 && target instanceof Element) {
      target.closest('button')?.blur();
    }
  });
  addEventListener('keydown', (event) => {
    const keys = keysOf(event);
    if (event.defaultPrevented || isTaken(keys, event.target)) {
      return;
    }
    const shortcut = available().find((candidate) => candidate.keys === keys);
    if (shortcut) {
      event.preventDefault();
      shortcut.action();
    }
  });
}
