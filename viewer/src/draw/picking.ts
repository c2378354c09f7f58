import {
  type BufferAttribute, type BufferGeometry, DoubleSide, type Intersection, Matrix3, type Matrix4,
  Mesh, MeshBasicMaterial, type Ray, Raycaster, Vector3,
} from 'three';
import { MeshBVH, acceleratedRaycast } from 'three-mesh-bvh';
import type { Piece } from './piece';

export interface Hit {
  piece: Piece;
  distance: number;
  point: Vector3;
  /** Of the triangle, on the ray's side. */
  normal: Vector3;
}

/** Stands in for each piece in turn, so that both sides count whatever its material. */
const probe = new Mesh(undefined, new MeshBasicMaterial({ side: DoubleSide }));

/** The version of each geometry's positions that its tree fits. */
const fittedVersions = new WeakMap<BufferGeometry, number>();

/**
 * Builds or refits trees of boxes, for a tool that picks at every move of the pointer. For one
 * click, it is quicker to try each triangle than to build a tree.
 */
export function prepareForPicking(pieces: Piece[]): void {
  for (const { geometry } of pieces.filter((piece) => piece.isSurface)) {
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
export function hitsAlong(ray: Ray, pieces: Piece[]): Hit[] {
  const raycaster = new Raycaster(ray.origin, ray.direction);
  const hits: Hit[] = [];
  for (const piece of pieces.filter(({ isSurface, object }) => isSurface && object.visible)) {
    for (const matrix of piece.worldMatrices()) {
      for (const { distance, point, face } of intersect(raycaster, piece.geometry, matrix)) {
        const normal = (face?.normal.clone() ?? new Vector3())
          .applyNormalMatrix(new Matrix3().getNormalMatrix(matrix));
        normal.multiplyScalar(normal.dot(ray.direction) > 0 ? -1 : 1);
        hits.push({ piece, distance, point, normal });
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
