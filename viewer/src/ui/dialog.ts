import { button, iconButton } from './controls';
import { type Child, box, element } from './dom';

/** Shows a modal dialog, which leaves the page when it closes. */
export function openDialog(title: string, ...children: Child[]): HTMLDialogElement {
  const dialog = element('dialog', { 'aria-label': title });
  const close = iconButton('close', 'Close', () => { dialog.close(); });
  // Last, so that the focus starts on the dialog's own first control.
  dialog.append(element('h1', {}, title), ...children, close);
  dialog.addEventListener('close', () => { dialog.remove(); });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function isDialogOpen(): boolean {
  return document.querySelector('dialog[open]') !== null;
}

export function closeDialog(): void {
  document.querySelector<HTMLDialogElement>('dialog[open]')?.close();
}

/** Runs `action` only if the user agrees. */
export function askFirst(title: string, text: string, agreement: string, action: () => void): void {
  const keep = button('Keep working', () => { dialog.close(); });
  const agree = button(agreement, () => {
    dialog.close();
    action();
  }, { style: 'primary' });
  const dialog = openDialog(title, element('p', {}, text), box('actions', keep, agree));
}
