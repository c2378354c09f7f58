import type { Warning } from '../server/types';
import type { Session } from '../session';
import { element } from './dom';
import { formatCount } from './format';
import { icon } from './icons';

/** A list that hides itself while it is empty. */
export class WarningList {
  readonly element = element('ul', { class: 'warnings', 'aria-label': 'Warnings', hidden: '' });

  show(warnings: Warning[]): void {
    this.element.hidden = warnings.length === 0;
    this.element.replaceChildren(...warnings.map(({ code, message, count }) => {
      const title = element('strong', {}, count > 1 ? `${code} × ${formatCount(count)}` : code);
      return element('li', {}, icon('warning'), title, element('p', {}, message));
    }));
  }
}

/** Always shows what a route last warned of. It belongs beside the control that calls the route. */
export function warningsOf(session: Session, cause: string): HTMLElement {
  const list = new WarningList();
  session.stateChanged.on(() => { list.show(session.warningsOf(cause)); });
  return list.element;
}
