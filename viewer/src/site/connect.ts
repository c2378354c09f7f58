// Starts the static site: its engine, and the document as the last visit left it.
import { messageOf } from '../../../bindings/npm/src/error';
import type { Transport } from '../server/transport';
import { button, emptyState, note } from '../ui/controls';
import { element } from '../ui/dom';
import { icon } from '../ui/icons';
import { messageIn, startsAfresh } from './calls';
import { Jobs } from './jobs';
import { type Entry, Journal } from './journal';
import { Replica } from './replica';
import { Run } from './served';
import { SharedDocument } from './shared-document';
import { WorkerTransport } from './transport';

const RUN_PREFIX = 'run ';

/** Gives a function that says why the work is not being kept, or with null takes that back. */
function storageBanner(): (reason: string | null) => void {
  const cause = element('span');
  const banner = element('div', { class: 'banner', role: 'alert' }, icon('warning'),
    element('strong', {}, 'What you do in this tab will not survive a reload.'), cause);
  // The page replaces the body's children as it starts.
  const keeper = new MutationObserver(() => {
    if (!banner.isConnected) {
      document.body.prepend(banner);
    }
  });
  return (reason) => {
    cause.textContent = reason;
    if (reason === null) {
      keeper.disconnect();
      banner.remove();
    } else {
      keeper.observe(document.body, { childList: true });
      document.body.prepend(banner);
    }
  };
}

async function openServedModel(replica: Replica, run: Run): Promise<void> {
  const call = await run.opening();
  const response = call && await replica.change(call);
  if (response?.ok === false) {
    throw new Error(await messageIn(response));
  }
}

/** Long jobs take as long as they first did, so there is a way out. */
async function restore(shared: SharedDocument, entries: Entry[]): Promise<void> {
  const skipping = new AbortController();
  const bar = element('progress', { max: entries.length, 'aria-label': 'Progress' });
  const stage = note();
  const before = [...document.body.children];
  document.body.replaceChildren(emptyState('logo', 'Restoring your work…', bar, stage,
    button('Go on without it', () => { skipping.abort(); })));
  await shared.repeat(entries, (index) => {
    bar.value = index;
    return {
      signal: skipping.signal,
      onProgress: (progress) => { stage.textContent = progress.stage; },
    };
  });
  document.body.replaceChildren(...before);
}

/** Each site has its own document, and so has each run of `npx meshwright view`. */
export async function connectToWorker(token: string): Promise<Transport> {
  const run = await Run.find(token);
  const name = run ? RUN_PREFIX + run.token : new URL('.', location.href).pathname;
  const tell = storageBanner();
  const replica = new Replica();
  const jobs = new Jobs(name);
  await replica.start();

  let shared: SharedDocument | undefined;
  let entries: Entry[] = [];
  try {
    const journal = await Journal.open(name);
    if (run) {
      await journal.removeOthers(RUN_PREFIX);
    }
    ({ entries } = await journal.after(0));
    shared = new SharedDocument(replica, journal, jobs);
    shared.detached.on(tell);
  } catch (error) {
    tell(`The browser cannot store your work: ${messageOf(error)}`);
  }
  if (run && !entries.some(({ call }) => startsAfresh(call))) {
    await openServedModel(replica, run);
  }
  if (shared && entries.length > 0) {
    await restore(shared, entries);
  }
  return new WorkerTransport(replica, jobs, shared);
}
