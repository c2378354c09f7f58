// The model that `npx meshwright view FILE` serves beside the site.
import { writePacket } from '../server/packet';
import type { EditorCall } from './calls';

async function download(path: string, token: string): Promise<Response> {
  const response = await fetch(path, { headers: { 'X-Meshwright-Token': token } });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response;
}

/** The call that opens it, if there is one. */
export async function servedModel(token: string): Promise<EditorCall | undefined> {
  const names = await (await download('files', token)).json() as string[];
  const files = await Promise.all(names.map(async (name, index) => {
    const response = await download(`files/${String(index)}`, token);
    return { name, contents: await response.blob() };
  }));
  const [model] = files;
  if (model === undefined) {
    return undefined;
  }
  const named: EditorCall['options'] = [['name', model.name]];
  return files.length === 1
    ? { route: 'open', options: named, body: model.contents }
    : { route: 'open', options: [...named, ['files', '1']], body: writePacket({}, files) };
}
