import { CallError } from '../server/client';
import { element } from './dom';
import { icon } from './icons';

/** How some work turned out, shown beside the control that started it. */
export class Message {
  readonly element = element('div', { class: 'message', hidden: '' });

  clear(): void {
    this.element.hidden = true;
    this.element.replaceChildren();
  }

  tell(text: string): void {
    this.show('status', text);
  }

  fail(error: unknown, lead = ''): void {
    if (error instanceof CallError && error.status === 'cancelled') {
      this.tell('Cancelled. Nothing has changed.');
    } else {
      this.show('alert', lead + (error instanceof Error ? error.message : String(error)));
    }
  }

  private show(role: 'status' | 'alert', text: string): void {
    this.element.setAttribute('role', role);
    this.element.hidden = false;
    const symbol = icon(role === 'alert' ? 'warning' : 'check');
    this.element.replaceChildren(symbol, element('p', {}, text));
    this.element.scrollIntoView({ block: 'nearest' });
  }
}
