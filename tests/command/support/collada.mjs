// Pieces of Collada files, as text.
import assert from 'node:assert/strict';
import { faceNormal } from './geometry.mjs';
import { Folder } from './run.mjs';

export function source(id, values, stride = 1, array = 'float_array') {
  const flat = values.flat();
  const layout = `source="#${id}-array" count="${flat.length / stride}" stride="${stride}"`;
  return `<source id="${id}"><${array} id="${id}-array">${flat.join(' ')}</${array}>
<technique_common><accessor ${layout}/></technique_common></source>`;
}

export const names = (id, values) => source(id, values, 1, 'Name_array');

export function input(semantic, id, offset, set) {
  const numbers = Object.entries({ offset, set }).filter(([, value]) => value !== undefined);
  const attributes = numbers.map(([key, value]) => `${key}="${value}"`).join(' ');
  return `<input semantic="${semantic}" source="#${id}" ${attributes}/>`;
}

export const TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]];

export function geometry(id, options = {}) {
  const {
    points = TRIANGLE,
    kind = 'triangles',
    body = '<p>0 1 2</p>',
    sources = '',
    byPoint = '',
  } = options;
  return `<geometry id="${id}"><mesh>
${source(`${id}-points`, points, 3)}${sources}
<vertices id="${id}-vertices">${input('POSITION', `${id}-points`)}${byPoint}</vertices>
<${kind} material="paint">${input('VERTEX', `${id}-vertices`, 0)}${body}</${kind}>
</mesh></geometry>`;
}

export const node = (id, ...contents) => `<node id="${id}">${contents.join('\n')}</node>`;
export const SHOW = '<instance_geometry url="#mesh"/>';

/** Any other key of the options is a library, such as `cameras`. */
export function collada({ asset = '', scene = node('top', SHOW), ...others } = {}) {
  const libraries = Object.entries({ geometries: geometry('mesh'), ...others }).map(
    ([name, contents]) => `<library_${name}>${[contents].flat().join('\n')}</library_${name}>`,
  );
  return `<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>${asset}</asset>
${libraries.join('\n')}
<library_visual_scenes><visual_scene id="stage">${scene}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#stage"/></scene>
</COLLADA>
`;
}

export const madeBy = (tool) =>
  `<contributor><authoring_tool>${tool}</authoring_tool></contributor>`;
export const Z_UP_CENTIMETRES = '<unit meter="0.01"/><up_axis>Z_UP</up_axis>';

/** A point of such a file, in glTF's frame. */
export const fromZUp = ([x, y, z]) => [x / 100, z / 100, -y / 100];

export function animation(id, target, times, values, { kind = 'LINEAR', tangents } = {}) {
  const sources = { INPUT: source(`${id}-INPUT`, times) };
  const add = (semantic, rows) => {
    sources[semantic] = source(`${id}-${semantic}`, rows, rows.flat().length / times.length);
  };
  add('OUTPUT', values);
  tangents?.forEach((rows, i) => add(['IN_TANGENT', 'OUT_TANGENT'][i], rows));
  sources.INTERPOLATION = names(
    `${id}-INTERPOLATION`,
    times.map(() => kind),
  );
  const inputs = Object.keys(sources).map((semantic) => input(semantic, `${id}-${semantic}`));
  return `<animation id="${id}">${Object.values(sources).join('\n')}
<sampler id="${id}-sampler">${inputs.join('')}</sampler>
<channel source="#${id}-sampler" target="${target}"/></animation>`;
}

/** Converts a file, or the options for one, and returns the valid GLB with its warnings. */
export async function convertCollada(file, files = {}) {
  const contents = typeof file === 'string' || Buffer.isBuffer(file) ? file : collada(file);
  const folder = new Folder({ 'in.dae': contents, ...files });
  folder.run(['convert', 'in.dae', 'out.glb', '--report', 'report.json']);
  const { warnings } = folder.json('report.json');
  return {
    ...(await folder.load('out.glb')),
    warnings,
    codes: warnings.map(({ code }) => code),
    folder,
  };
}

export function assertRefused(file, pattern) {
  const folder = new Folder({ 'in.dae': typeof file === 'string' ? file : collada(file) });
  assert.match(folder.run(['convert', 'in.dae', 'out.glb'], { status: 1 }).stderr, pattern);
}

/** Of triangles in the XY plane: the area that faces +Z, and the area that faces away. */
export function areas(triangles) {
  const signed = triangles.map((triangle) => faceNormal(triangle)[2] / 2);
  return [1, -1].map((sign) => signed.reduce((sum, area) => sum + Math.max(sign * area, 0), 0));
}
