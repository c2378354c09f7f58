import type { Client } from '../server/client';
import type { Watcher } from '../server/watcher';
import { button } from './controls';
import { element } from './dom';

/** Shows how far a job has come, and can cancel it. A short job never shows it. */
export class ProgressCard {
  readonly element = element('div', { class: 'progress', role: 'status', hidden: '' });

  /** `job` gives the name of the work that is running. */
  constructor(client: Client, watcher: Watcher, public job: () => string | null) {
    const title = element('strong');
    const stage = element('span', { class: 'note' });
    const bar = element('progress', { 'aria-label': 'Progress' });
    // A lost server has its own notice.
    const cancel = button('Cancel', () => void client.cancel().catch(() => undefined));
    this.element.append(title, stage, bar, cancel);
    watcher.polled.on((progress) => {
      title.textContent = this.job();
      stage.textContent = progress.stage;
      cancel.disabled = !progress.stage;
      if (progress.stage && progress.done > 0) {
        bar.value = progress.done;
      } else {
        bar.removeAttribute('value');
      }
      this.show(this.job() !== null);
    });
  }

  show(isShown: boolean): void {
    // A modal dialog makes all outside it inert.
    const parent = document.querySelector('dialog[open]') ?? document.body;
    if (isShown && this.element.parentElement !== parent) {
      parent.append(this.element);
    }
    this.element.hidden = !isShown;
  }
}
