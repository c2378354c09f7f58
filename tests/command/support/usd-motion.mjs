// Small USD stages that move, and where their triangles are at a time.
import assert from 'node:assert/strict';
import { faceNormal, worldTriangles } from './geometry.mjs';
import { Folder, assertClose } from './run.mjs';
import { convertStage, ops, stage } from './usd.mjs';

export const moved = (points, by) => points.map((point) => point.map((x, k) => x + by[k]));

/** One xformOp, such as op('translate', '(1, 0, 0)'). */
export const op = (name, value) =>
  ops([name.startsWith('rotate') ? 'double' : 'double3', name, value]);

export const Z_UP_AND_DOUBLED = { upAxis: 'Z', metersPerUnit: 2 };

/** Its clip lasts for 4 seconds. */
export const convertClip = (body, metadata) =>
  convertStage(body, { startTimeCode: 0, endTimeCode: 4, ...metadata });

export function refusal(body) {
  const folder = new Folder({ 'in.usda': stage(body) });
  return folder.run(['convert', 'in.usda', 'out.glb'], { status: 1 }).stderr;
}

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
