// What the tests of OBJ, STL, PLY and GBO share.
import { readAccessor } from './reader.mjs';
import { Folder } from './run.mjs';
import { addMorph, addSkin, cube, mesh } from './samples.mjs';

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

/** A triangle at SURVEYED, with the large part of its place in the node. */
export function surveyedMesh() {
  const translation = [500000, 5000000, 0];
  const gltf = mesh(SURVEYED.flatMap((point) => point.map((value, k) => value - translation[k])));
  gltf.json.nodes[0].translation = translation;
  return gltf;
}

/** A cube that is skinned and morphed, and two copies of another: one turned, and one mirrored. */
export function posedScene() {
  const gltf = addSkin(addMorph(cube(), 'lift', [0, 2, 0]), { translation: [0, 0, 3] });
  const { indices, attributes: { POSITION, NORMAL } } = gltf.primitive;
  const plain = gltf.add('meshes', { primitives: [{ indices, attributes: { POSITION, NORMAL } }] });
  gltf.json.meshes[0].weights = [0.5];
  const child = gltf.add('nodes', { mesh: plain, scale: [-1, 2, 1], translation: [-2, 0, 0] });
  gltf.addRoot({ mesh: plain, rotation: [0, 0.6, 0, 0.8], children: [child] });
  return gltf;
}

/** Converts a Gltf to the file `name`, and returns its folder and bytes with what was printed. */
export function writeAs(name, gltf, { status = 0 } = {}) {
  const folder = new Folder({ 'in.glb': gltf });
  const { stderr } = folder.run(['convert', 'in.glb', name], { status });
  return { folder, stderr, bytes: status === 0 ? folder.read(name) : undefined };
}

/** Our own reading of a file of a Folder. */
export function readBack(folder, name) {
  folder.run(['convert', name, 'back.glb']);
  return folder.load('back.glb');
}
