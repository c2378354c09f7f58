import {
  type BufferAttribute, type BufferGeometry, DoubleSide, type Intersection, Matrix3, type Matrix4,
  Mesh, MeshBasicMaterial, type Ray, Raycaster, Vector3,
} from 'three';
import { MeshBVH, acceleratedRaycast } from 'three-mesh-bvh';
import type { Drawable } from './drawable';

export interface Hit {
  drawable: Drawable;
  distance: number;
  point: Vector3;
  /** The triangle's normal, turned towards the ray's origin. */
  normal: Vector3;
  /** Whether the ray meets the triangle's front, as it does on its way into a solid. */
  isFront: boolean;
}

/** A double-sided proxy that takes each geometry in turn, so that back faces are hit too. */
const probe = new Mesh(undefined, new MeshBasicMaterial({ side: DoubleSide }));

/** The version of each geometry's positions that its BVH was fitted to. */
const fittedVersions = new WeakMap<BufferGeometry, number>();

/**
 * Builds or refits BVHs, for a tool that picks at every move of the pointer. For one
 * click, it is quicker to try each triangle than to build a tree.
 */
export function prepareForPicking(drawables: Drawable[]): void {
  for (const { geometry } of drawables.filter((drawable) => drawable.isSurface)) {
    const version = positionsVersion(geometry);
    if (!geometry.boundsTree) {
      geometry.boundsTree = new MeshBVH(geometry, { indirect: true, setBoundingBox: false });
    } else if (fittedVersions.get(geometry) !== version) {
      geometry.boundsTree.refit();
    }
    fittedVersions.set(geometry, version);
  }
}

/** Where a ray meets the visible surfaces, nearest first. */
export function hitsAlong(ray: Ray, drawables: Drawable[]): Hit[] {
  const raycaster = new Raycaster(ray.origin, ray.direction);
  const hits: Hit[] = [];
  for (const drawable of drawables.filter(({ isSurface, object }) => isSurface && object.visible)) {
    for (const matrix of drawable.worldMatrices()) {
      for (const { distance, point, face } of intersect(raycaster, drawable.geometry, matrix)) {
        const normal = (face?.normal.clone() ?? new Vector3())
          .applyNormalMatrix(new Matrix3().getNormalMatrix(matrix));
        const isFront = normal.dot(ray.direction) <= 0;
        normal.multiplyScalar(isFront ? 1 : -1);
        hits.push({ drawable, distance, point, normal, isFront });
      }
    }
  }
  return hits.sort((a, b) => a.distance - b.distance);
}

function positionsVersion(geometry: BufferGeometry): number {
  return (geometry.getAttribute('position') as BufferAttribute).version;
}

function intersect(
  raycaster: Raycaster,
  geometry: BufferGeometry,
  matrix: Matrix4,
): Intersection[] {
  const found: Intersection[] = [];
  probe.geometry = geometry;
  probe.matrixWorld.copy(matrix);
  if (fittedVersions.get(geometry) === positionsVersion(geometry)) {
    acceleratedRaycast.call(probe, raycaster, found);
  } else {
    probe.raycast(raycaster, found);
  }
  return found;
}
