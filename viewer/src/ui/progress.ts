import type { Session } from '../session';
import { button } from './controls';
import { element } from './dom';

const POLL_MILLISECONDS = 200;

/** A card that shows how far a job has come, and can cancel it. A short job never shows it. */
export function progressCard(session: Session): HTMLElement {
  const title = element('strong');
  const stage = element('span', { class: 'note' });
  const bar = element('progress', { 'aria-label': 'Progress' });
  // A lost server has its own notice, so the calls here can ignore their failures.
  const cancel = button('Cancel', () => void session.client.cancel().catch(() => undefined));
  const card = element('div', { class: 'progress', role: 'status', hidden: '' });
  card.append(title, stage, bar, cancel);

  const poll = async (): Promise<void> => {
    const progress = await session.client.json('progress').catch(() => null);
    card.hidden = session.job === null;
    stage.textContent = progress?.stage ?? '';
    cancel.disabled = !progress?.stage;
    if (progress?.stage && progress.done > 0) {
      bar.value = progress.done;
    } else {
      bar.removeAttribute('value');
    }
  };

  let timer: number | undefined;
  session.jobChanged.on(() => {
    clearInterval(timer);
    card.hidden = true;
    if (session.job !== null) {
      title.textContent = session.job;
      (document.querySelector('dialog[open]') ?? document.body).append(card);
      timer = setInterval(() => void poll(), POLL_MILLISECONDS);
    }
  });
  return card;
}
