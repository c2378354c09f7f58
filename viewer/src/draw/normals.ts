import { Matrix3, Triangle, Vector3 } from 'three';
import type { Drawable } from './drawable';

/** More lines would hide the model, so a larger model shows an even sample of its normals. */
const MAX_LINES = 30_000;

/** A line along each vertex's normal, or each triangle's where there are none, from an origin. */
export function normalLines(drawables: Drawable[], origin: Vector3, length: number): Float32Array {
  const surfaces = drawables.filter(({ isSurface, object }) => isSurface && object.visible);
  const total = surfaces.reduce((sum, drawable) => (
    sum + normalCount(drawable) * (drawable.source.instances?.count ?? 1)
  ), 0);
  const stride = Math.ceil(total / MAX_LINES);
  const ends: number[] = [];
  let next = 0;
  for (const drawable of surfaces) {
    const count = normalCount(drawable);
    for (const matrix of drawable.worldMatrices()) {
      const normalMatrix = new Matrix3().getNormalMatrix(matrix);
      for (; next < count; next += stride) {
        const [point, normal] = normalAt(drawable, next);
        ends.push(...point.applyMatrix4(matrix).sub(origin));
        ends.push(...point.addScaledVector(normal.applyNormalMatrix(normalMatrix), length));
      }
      next -= count;
    }
  }
  return Float32Array.from(ends);
}

function normalCount({ geometry }: Drawable): number {
  const vertices = geometry.getAttribute('position').count;
  return geometry.hasAttribute('normal') ? vertices : (geometry.index?.count ?? vertices) / 3;
}

function normalAt({ geometry }: Drawable, index: number): [Vector3, Vector3] {
  const read = (name: string, vertex: number): Vector3 => (
    new Vector3().fromBufferAttribute(geometry.getAttribute(name), vertex)
  );
  if (geometry.hasAttribute('normal')) {
    return [read('position', index), read('normal', index)];
  }
  const corners = [0, 1, 2].map((corner) => 3 * index + corner)
    .map((corner) => read('position', geometry.index?.getX(corner) ?? corner));
  const triangle = new Triangle(...corners);
  return [triangle.getMidpoint(new Vector3()), triangle.getNormal(new Vector3())];
}
