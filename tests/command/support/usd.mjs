// Small USD stages, written as text.
import { Folder } from './run.mjs';

/** A layer in metres with Y up, at one time code a second, unless `metadata` says otherwise. */
export function stage(body, metadata = {}) {
  const all = { metersPerUnit: 1, timeCodesPerSecond: 1, ...metadata };
  const lines = Object.entries(all).filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return `#usda 1.0\n(\n${lines.join('\n')}\n)\n${body}\n`;
}

/** Numbers, or tuples of them, as a USD array. */
export function list(items) {
  return `[${items.map((item) => (Array.isArray(item) ? `(${item})` : item)).join(', ')}]`;
}

export const CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]];

export function mesh(name, points, faces, more = '', scheme = 'none') {
  return `def Mesh "${name}" {
    point3f[] points = ${list(points)}
    int[] faceVertexCounts = ${list(faces.map((face) => face.length))}
    int[] faceVertexIndices = ${list(faces.flat())}
    uniform token subdivisionScheme = "${scheme}"
    ${more}
  }\n`;
}

export const triangle = (name, more) => mesh(name, CORNERS, [[0, 1, 2]], more);

/** An op is its type, its name, and its value or an object of samples. A string is only listed. */
export function ops(...all) {
  const lines = all.filter(Array.isArray).map(([type, name, value]) => {
    if (typeof value !== 'object') return `${type} xformOp:${name} = ${value}`;
    const samples = Object.entries(value).map(([time, sample]) => `${time}: ${sample}`);
    return `${type} xformOp:${name}.timeSamples = { ${samples.join(', ')} }`;
  });
  const order = all.map((op) => `"${Array.isArray(op) ? `xformOp:${op[1]}` : op}"`);
  return `${lines.join('\n')}\nuniform token[] xformOpOrder = [${order.join(', ')}]\n`;
}

/** Returns the valid output, with what was printed. */
export async function convertStage(body, metadata, ...options) {
  const folder = new Folder({ 'in.usda': stage(body, metadata) });
  const { stderr } = folder.run(['convert', 'in.usda', 'out.glb', ...options]);
  return { ...(await folder.load('out.glb')), stderr, folder };
}
