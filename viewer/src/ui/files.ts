// Opening and saving.
import type { Options } from '../server/client';
import type { Session } from '../session';
import { Choice, checkbox, emptyState, form, note, submitButton } from './controls';
import { askFirst, isDialogOpen, openDialog } from './dialog';
import { box, element } from './dom';
import { Message } from './message';

const FORMAT_NOTES: Record<string, string | undefined> = {
  glb: 'The whole scene in one binary file: materials, skins, morph targets and clips.',
  gltf: 'The whole scene as JSON, with its data inside.',
  obj: 'Still meshes with their normals and UVs, as text.',
  stl: 'Still triangles alone, as for printing.',
  ply: 'One still mesh, with its vertex colours.',
  gbo: 'One still mesh, in few bytes.',
};

/** For a task of the queue: saves a file, and hands it to the browser. */
export async function download(session: Session, options: Options, ending: string): Promise<void> {
  const file = await session.client.save(options);
  const stem = session.state.name.replace(/\.[^.]*$/, '');
  const href = URL.createObjectURL(file);
  element('a', { href, download: stem + ending }).click();
  // A browser may not begin to read until the user has chosen a folder.
  setTimeout(() => { URL.revokeObjectURL(href); }, 600_000);
  session.refreshState();
}

export function showSaveDialog(session: Session, hasDraft: boolean): void {
  const labels = Object.fromEntries(session.state.formats.map((name) => [name, `.${name}`]));
  const about = note(FORMAT_NOTES.glb);
  const format = new Choice<string>('Format', labels, 'glb', (name) => {
    about.textContent = FORMAT_NOTES[name] ?? '';
  });
  const baked = element('input');
  const message = new Message();
  const save = (): void => {
    message.clear();
    session.runJob('Saving', async () => {
      const options = { format: format.value, baked: Number(baked.checked) };
      await download(session, options, `.${format.value}`);
      dialog.close();
    }, (error) => { message.fail(error); });
  };
  const dialog = openDialog('Save a copy', form(
    save,
    format.element,
    about,
    checkbox('Freeze the pose that is shown, with no bones or clips', baked),
    hasDraft ? note('The bones that you have drawn are saved only once they are bound.') : '',
    message.element,
    box(
      'actions',
      note('The file that you opened is not changed.'),
      submitButton('Download', 'download'),
    ),
  ));
}

/** Opens the files that are chosen or dropped, asking first if work would be lost. */
export class Opener {
  readonly element = box('drop-target', emptyState('open', 'Drop a model to open it'));
  private readonly picker = element('input', {
    type: 'file', hidden: '', 'aria-label': 'Files to open',
  });

  constructor(
    private readonly session: Session,
    private readonly message: Message,
    private readonly hasUnsavedWork: () => boolean,
  ) {
    this.element.hidden = true;
    this.element.append(this.picker);
    this.picker.addEventListener('change', () => {
      this.offer(this.picker.files?.[0]);
      this.picker.value = '';
    });
    addEventListener('dragover', (event) => {
      event.preventDefault();
      this.element.hidden = !event.dataTransfer?.types.includes('Files');
    });
    this.element.addEventListener('dragleave', () => { this.element.hidden = true; });
    addEventListener('drop', (event) => {
      event.preventDefault();
      this.element.hidden = true;
      this.offer(event.dataTransfer?.files[0]);
    });
  }

  choose(): void {
    this.picker.click();
  }

  private offer(file: File | undefined): void {
    if (!file || isDialogOpen()) {
      return;
    }
    if (this.session.job !== null) {
      this.message.fail(`Wait for the work in hand, or cancel it, before opening ${file.name}.`);
    } else if (this.hasUnsavedWork()) {
      const text = `Opening ${file.name} discards your changes to ${this.session.state.name}.`;
      askFirst('Discard unsaved work?', text, 'Discard and open', () => { this.open(file); });
    } else {
      this.open(file);
    }
  }

  private open(file: File): void {
    this.message.clear();
    this.session.runJob(`Opening ${file.name}`, async () => {
      await this.session.edit('open', { name: file.name }, file);
    }, (error) => { this.message.fail(error, 'That file could not be opened. '); });
  }
}
