import type { Client } from '../server/client';
import { element } from './dom';
import { icon } from './icons';

/** A banner that shows while the server cannot be reached. */
export function connectionBanner(client: Client): HTMLElement {
  const banner = element(
    'div',
    { class: 'banner', role: 'alert', hidden: '' },
    icon('warning'),
    element('strong', {}, 'The server has stopped.'),
    'Nothing can be changed or saved here. Run “meshwright view” again, and use its new address.',
  );
  client.reached.on((isReached) => { banner.hidden = isReached; });
  return banner;
}
