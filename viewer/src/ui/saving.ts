import type { Options } from '../server/client';
import type { Session } from '../session';
import { Choice, checkbox, form, note, submitButton } from './controls';
import { openDialog } from './dialog';
import { box, element } from './dom';
import { Message } from './message';
import { WarningList } from './warnings';

const FORMAT_NOTES: Record<string, string | undefined> = {
  glb: 'The whole scene in one binary file: materials, skins, morph targets and clips.',
  gltf: 'The whole scene as JSON, with its data inside.',
  obj: 'Still meshes with their normals and UVs, as text.',
  stl: 'Still triangles alone, as for printing.',
  ply: 'One still mesh, with its vertex colours.',
  gbo: 'One still mesh, in few bytes.',
  usda: 'The scene as a USD layer, in text.',
  usdz: 'The scene with its images, for AR on Apple’s devices.',
  '3mf': 'Still meshes with their colours and units, for printing.',
};

/** Hands a file to the browser, as a download. */
export function offerFile(file: Blob, name: string): void {
  const href = URL.createObjectURL(file);
  element('a', { href, download: name }).click();
  // A browser may not begin to read until the user has chosen a folder.
  setTimeout(() => { URL.revokeObjectURL(href); }, 600_000);
}

/** For a task of the queue: saves a file, and hands it to the browser. */
export async function download(session: Session, options: Options, ending: string): Promise<void> {
  const stem = session.state.name.replace(/\.[^.]*$/, '');
  offerFile(await session.client.save(options), stem + ending);
  await session.readState();
}

export function showSaveDialog(session: Session): void {
  const labels = Object.fromEntries(session.state.formats.map((name) => [name, `.${name}`]));
  const about = note(FORMAT_NOTES.glb);
  const format = new Choice<string>('Format', labels, 'glb', (name) => {
    about.textContent = FORMAT_NOTES[name] ?? '';
  });
  const baked = element('input');
  const message = new Message();
  const warnings = new WarningList();
  const save = (): void => {
    message.clear();
    warnings.show([]);
    session.runJob('Saving', async () => {
      const options = { format: format.value, baked: Number(baked.checked) };
      await download(session, options, `.${format.value}`);
      const found = session.warningsOf('save');
      warnings.show(found);
      if (found.length > 0) {
        message.tell('The file has been saved, with these warnings.');
      } else {
        dialog.close();
      }
    }, (error) => { message.fail(error); });
  };
  const dialog = openDialog('Save a copy', form(
    save,
    format.element,
    about,
    checkbox('Freeze the pose that is shown, with no bones or clips', baked),
    session.state.draft ? note('Bones that you have drawn are saved once they are bound.') : '',
    message.element,
    warnings.element,
    box(
      'actions',
      note('The file that you opened is not changed.'),
      submitButton('Download', 'download'),
    ),
  ));
}
