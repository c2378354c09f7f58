// Small USD stages that move, and where their triangles are at a time.
import assert from 'node:assert/strict';
import { faceNormal, worldTriangles } from './geometry.mjs';
import { Folder, assertClose } from './run.mjs';

export const TRIANGLE = [[0, 0, 0], [1, 0, 0], [0, 1, 0]];

export const tuples = (rows) => `[${rows.map((row) => `(${row.join(', ')})`).join(', ')}]`;

export const moved = (points, by) => points.map((point) => point.map((x, k) => x + by[k]));

export const FACE = `
  uniform token subdivisionScheme = "none"
  int[] faceVertexCounts = [3]
  int[] faceVertexIndices = [0, 1, 2]`;

export const triangle = (name, more = '') =>
  `def Mesh "${name}" {${FACE}\n point3f[] points = ${tuples(TRIANGLE)}\n ${more}\n}\n`;

/** One xformOp, such as op('translate', '(1, 0, 0)'). */
export const op = (name, value) => `
  ${name.startsWith('rotate') ? 'double' : 'double3'} xformOp:${name} = ${value}
  uniform token[] xformOpOrder = ["xformOp:${name}"]\n`;

/** A time code is a second, and the clip lasts for 4. */
export const stageText = (body, frame = 'metersPerUnit = 1') =>
  `#usda 1.0\n(${frame}; startTimeCode = 0; endTimeCode = 4; timeCodesPerSecond = 1)\n${body}\n`;

export async function convertStage(body, frame) {
  const folder = new Folder({ 'in.usda': stageText(body, frame) });
  const { stderr } = folder.run(['convert', 'in.usda', 'out.glb']);
  return { ...(await folder.load('out.glb')), stderr, folder };
}

export function refusal(body) {
  const folder = new Folder({ 'in.usda': stageText(body) });
  return folder.run(['convert', 'in.usda', 'out.glb'], { status: 1 }).stderr;
}

/** The triangles that show at a time, with each one's corners from its least, in order. */
export async function trianglesAt({ folder }, time, input = 'out.glb') {
  folder.run(['pose', input, 'posed.glb', '--clip', '0', '--time', `${time}`]);
  return worldTriangles(await folder.load('posed.glb'));
}

const rank = ([x, y, z]) => x + y / Math.PI + z / 17;

function canonical(triangles) {
  const seen = triangles.filter((corners) => Math.hypot(...faceNormal(corners)) > 0);
  const turned = seen.map((corners) => {
    const first = corners.map(rank).indexOf(Math.min(...corners.map(rank)));
    return [0, 1, 2].map((k) => corners[(first + k) % 3]);
  });
  return turned.sort((a, b) => rank(a[0]) - rank(b[0]));
}

/** The same triangles, facing the same way, in any order. */
export function assertTriangles(actual, expected) {
  const [found, wanted] = [actual, expected].map(canonical);
  assert.equal(found.length, wanted.length, 'how many triangles there are');
  assertClose(found, wanted, 1e-5);
}
