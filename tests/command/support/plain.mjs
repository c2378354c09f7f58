// What the tests of STL and PLY share.
import { readAccessor } from './reader.mjs';
import { Folder } from './run.mjs';

/** Converts the first of `files`, and returns the valid output with what was printed. */
export async function convertFiles(files) {
  const folder = new Folder(files);
  const { stderr } = folder.run(['convert', Object.keys(files)[0], 'out.glb']);
  return { ...(await folder.load('out.glb')), stderr };
}

/** The message with which a file is refused. */
export function refusal(name, contents) {
  return new Folder({ [name]: contents }).run(['convert', name, 'out.glb'], { status: 1 }).stderr;
}

/** An attribute at each corner of a primitive of the first mesh. */
export function atCorners(model, name, primitive = 0) {
  const { attributes, indices } = model.json.meshes[0].primitives[primitive];
  const values = readAccessor(model, attributes[name]);
  return indices === undefined ? values : readAccessor(model, indices).map(([i]) => values[i]);
}

/** Ways to save the same text. */
export const SPELLINGS = {
  'a byte-order mark': (text) => `\ufeff${text}`,
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'CRLF': (text) => text.replaceAll('\n', '\r\n'),
  'CR': (text) => text.replaceAll('\n', '\r'),
  'tabs': (text) => text.replaceAll(' ', '\t'),
  'upper case': (text) => text.toUpperCase(),
  'blank lines': (text) => text.replaceAll('\n', ' \n\n'),
  'no last line ending': (text) => text.trimEnd(),
};

export const SURVEYED = [
  [500000.001, 5000000.002, 10.003],
  [500020.004, 5000000.005, 10.006],
  [500000.007, 5000030.008, 19.009],
];
