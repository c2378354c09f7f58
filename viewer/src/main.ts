import { App } from './app';
import { Client } from './server/client';
import { connect } from './server/transport';
import { Watcher } from './server/watcher';
import { Session } from './session';
import { emptyState, note } from './ui/controls';
import { ProgressCard } from './ui/progress';

async function start(): Promise<void> {
  const reason = note();
  document.body.replaceChildren(emptyState('logo', 'Loading the model…', reason));
  try {
    const client = new Client(await connect());
    const watcher = new Watcher(client);
    // The model cannot be read during a job, which may have begun before a reload.
    const card = new ProgressCard(client, watcher, () => watcher.otherJob);
    watcher.polled.on(() => {
      reason.textContent = watcher.otherJob && 'It is shown when the work in hand has ended.';
    });
    new App(await Session.start(client, watcher), card).start();
  } catch (error) {
    const failure = emptyState(
      'warning',
      'The viewer could not start',
      note(error instanceof Error ? error.message : String(error)),
      note('It needs WebGL 2, and the whole address that “meshwright view” printed.'),
    );
    failure.setAttribute('role', 'alert');
    document.body.replaceChildren(failure);
  }
}

void start();
