// Finds the inside of a model under the pointer. A real character is a heap of open, nested and
// overlapping shells, so a ray's hits do not simply go in and out by turns.
import type { Ray, Vector3 } from 'three';
import type { Drawable } from './drawable';
import { type Hit, hitsAlong, prepareForPicking } from './picking';

/** Hits nearer to each other than this share of their distance are at one place. */
const SAME_PLACE = 1e-6;
/** A belt, a plate or a cape is at most this thick, as a share of the body that wears it. */
const WORN_THICKNESS = 0.2;
/** And it lies at most this far from that body, likewise. */
const WORN_GAP = 0.5;

type Wall = Pick<Hit, 'distance' | 'isFront'>;

/** A stretch of a ray. */
interface Span {
  from: number;
  to: number;
}

/** A ray along an edge meets both of its triangles, which are one wall. */
function wallsOf(hits: Hit[]): Wall[] {
  const walls = hits.filter((hit, i) => !hits.slice(0, i).some((earlier) => (
    earlier.isFront === hit.isFront && hit.distance <= earlier.distance * (1 + SAME_PLACE)
  )));
  const isInsideOut = walls[0]?.isFront === false && walls.at(-1)?.isFront === true;
  // Of walls that stand back to back the front comes first, so that they divide nothing.
  const order = ({ distance, isFront }: Wall): number => distance * (isFront ? 1 - SAME_PLACE : 1);
  return walls
    .map(({ distance, isFront }) => ({ distance, isFront: isFront !== isInsideOut }))
    .sort((a, b) => order(a) - order(b));
}

/** Pairs fronts with backs as brackets are, and keeps the outermost. A lone wall is a sheet. */
function solidsOf(walls: Wall[]): Span[] {
  const fronts: number[] = [];
  let solids: Span[] = [];
  for (const { distance, isFront } of walls) {
    const from = isFront ? undefined : fronts.pop();
    if (isFront) {
      fronts.push(distance);
    } else if (from !== undefined) {
      solids = [...solids.filter(({ to }) => to < from), { from, to: distance }];
    }
  }
  return solids;
}

function isWornBy(span: Span, body: Span): boolean {
  const depth = body.to - body.from;
  const gap = Math.max(body.from - span.to, span.from - body.to);
  return span !== body && span.to - span.from <= WORN_THICKNESS * depth && gap <= WORN_GAP * depth;
}

/**
 * Halfway through the body that a ray meets, and not through what that wears. Of several limbs in
 * line it takes the one nearest to `near`, or else the first. A sheet gives a point on it.
 */
export function pointInside(ray: Ray, drawables: Drawable[], near: Vector3 | null): Vector3 | null {
  prepareForPicking(drawables);
  const walls = wallsOf(hitsAlong(ray, drawables));
  const [first, second = first] = walls;
  if (!first || !second) {
    return null;
  }
  const solids = solidsOf(walls);
  const bodies = solids.filter((span) => !solids.some((body) => isWornBy(span, body)));
  // With no solid, the faces' winding tells nothing.
  const spans = bodies.length > 0 ? bodies : [{ from: first.distance, to: second.distance }];
  const middles = spans.map(({ from, to }) => ray.at((from + to) / 2, ray.origin.clone()));
  if (near) {
    middles.sort((a, b) => a.distanceTo(near) - b.distanceTo(near));
  }
  return middles[0] ?? null;
}
