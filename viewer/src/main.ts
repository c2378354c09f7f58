import { App } from './app';
import { Client } from './server/client';
import { connect } from './server/transport';
import { Session } from './session';
import { emptyState, note } from './ui/controls';

async function start(): Promise<void> {
  document.body.replaceChildren(emptyState('logo', 'Loading the model…'));
  try {
    new App(await Session.start(new Client(await connect()))).start();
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
