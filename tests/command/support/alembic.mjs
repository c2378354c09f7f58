// Builds Alembic objects, and runs the program on them.
import { encodeArchive } from './alembic-encode.mjs';
import { faceNormal, worldTriangles } from './geometry.mjs';
import { Folder } from './run.mjs';

export const OPS = {
  scale: 0x00, translate: 0x10, rotate: 0x20, matrix: 0x30, x: 0x40, y: 0x50, z: 0x60,
};

/** As it is stored, clockwise, it faces +Z. */
export const CLOCKWISE = [0, 0, 0, 0, 1, 0, 1, 0, 0];

export const shifted = (x) => CLOCKWISE.map((value, i) => (i % 3 === 0 ? value + x : value));

export const scalar = (pod, samples, more = {}) => (
  { pod, samples: samples.map((sample) => [sample].flat()), ...more });

export const array = (pod, extent, samples, more = {}) => (
  { pod, extent, samples, isArray: true, ...more });

/** A geom param of one sample. */
export function param(geoScope, extent, values, { pod = 'f32', indices, ...metadata } = {}) {
  const plain = array(pod, extent, [values]);
  const indexed = { members: { '.vals': plain, '.indices': array('u32', 1, [indices]) } };
  return { ...(indices ? indexed : plain), metadata: { geoScope, ...metadata } };
}

export function object(name, schema, members, { children = [], visible } = {}) {
  const compound = { Xform_v3: '.xform', FaceSet_v1: '.faceset' }[schema] ?? '.geom';
  const flag = visible && { visible: scalar('i8', visible) };
  const properties = { [compound]: { members }, ...flag };
  return { name, metadata: { schema: `AbcGeom_${schema}` }, properties, children };
}

/** The properties of a mesh. Each sample is its points and its faces. */
export function polygons(...samples) {
  return {
    'P': array('f32', 3, samples.map(([points]) => points)),
    '.faceCounts': array('i32', 1, samples.map(([, faces]) => faces.map(({ length }) => length))),
    '.faceIndices': array('i32', 1, samples.map(([, faces]) => faces.flat())),
  };
}

/** One triangle, unless `members` say otherwise. */
export function mesh(members = {}, { name = 'shape', ...more } = {}) {
  return object(name, 'PolyMesh_v1', { ...polygons([CLOCKWISE, [[0, 1, 2]]]), ...members }, more);
}

export function xform(name, operations, samples, { sampling, inherits = [1], ...more } = {}) {
  const channels = samples[0].length > 256 ? array('f64', 1, samples) : scalar('f64', samples);
  return object(name, 'Xform_v3', {
    '.ops': scalar('u8', samples.map(() => operations)),
    '.vals': { ...channels, sampling },
    '.inherits': scalar('bool', inherits),
  }, { children: [mesh()], ...more });
}

/** An Xform that is at each of `places` along X in turn. */
export function slider(name, places, more = {}) {
  return xform(name, [OPS.translate], places.map((x) => [x, 0, 0]), more);
}

export function link(name, path) {
  const source = scalar('string', [[...Buffer.from(path), 0]]);
  return { name, metadata: { isInstance: 1 }, properties: { '.instanceSource': source } };
}

/** Returns the valid output, with its folder and what was printed. */
export async function convertCache(objects, { samplings, options = [] } = {}) {
  const folder = new Folder({ 'in.abc': encodeArchive(objects, samplings) });
  const { stderr } = folder.run(['convert', 'in.abc', 'out.glb', ...options]);
  return { ...(await folder.load('out.glb')), stderr, folder };
}

/** Without those that are scaled to nothing. */
export function drawn(model) {
  return worldTriangles(model).filter((triangle) => Math.hypot(...faceNormal(triangle)) > 0);
}

/** The least X of each triangle, in order. */
export function leftEdges(model) {
  return drawn(model).map((corners) => Math.min(...corners.map(([x]) => x))).sort((a, b) => a - b);
}

export function pose(folder, input, time, ...options) {
  folder.run(['pose', input, 'posed.glb', '--clip', '0', '--time', `${time}`, ...options]);
  return folder.load('posed.glb');
}
