// Small models as text, for the tests of folders and depfiles.
import fs from 'node:fs';
import { png } from './samples.mjs';

/** An OBJ of one triangle, whose size tells it from others. */
export const triangle = (size = 1) => `v 0 0 0\nv ${size} 0 0\nv 0 1 0\nf 1 2 3\n`;

/** The files of an OBJ with a material and a texture. `place` is empty, or ends in a slash. */
export function textured(place, image = 'wood.png') {
  return {
    [`${place}box.obj`]:
      'mtllib box.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl wood\nf 1/1 2/1 3/1\n',
    [`${place}box.mtl`]: `newmtl wood\nmap_Kd ${image}\n`,
    [`${place}${image}`]: png(),
  };
}

/** Every file below a folder that has no links, in order. */
export function tree(folder, top) {
  return fs.readdirSync(folder.path(top), { withFileTypes: true }).flatMap((entry) => (
    entry.isDirectory()
      ? tree(folder, `${top}/${entry.name}`).map((name) => `${entry.name}/${name}`)
      : [entry.name])).sort();
}

export const timeOf = (folder, name) => fs.statSync(folder.path(name), { bigint: true }).mtimeNs;

/** Makes a file newer than `other`, however coarse the clock is. */
export function touch(folder, name, other) {
  do {
    folder.write(name, folder.read(name));
  } while (timeOf(folder, name) <= timeOf(folder, other));
}
