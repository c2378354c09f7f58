import { InstancedBufferAttribute, Matrix4, Quaternion, Vector3 } from 'three';
import { groupBy, itemAt } from '../lists';
import type { Instances } from '../server/types';

/** Instances that one call can draw. Each is at `placement` times its own matrix. */
export interface Batch {
  placement: Matrix4;
  matrices: InstancedBufferAttribute;
}

export function instanceMatrices({ count, translation, rotation, scale }: Instances): Matrix4[] {
  return Array.from({ length: count }, (_, i) => new Matrix4().compose(
    translation ? new Vector3().fromArray(translation, 3 * i) : new Vector3(),
    rotation ? new Quaternion().fromArray(rotation, 4 * i).normalize() : new Quaternion(),
    scale ? new Vector3().fromArray(scale, 3 * i) : new Vector3(1, 1, 1),
  ));
}

/**
 * Mirrored instances get a batch of their own, since a draw call has one winding. Matrices are
 * measured from the batch's first, so that 32 bits hold them however far away they are.
 */
export function batchesOf(all: Matrix4[]): Batch[] {
  const groups = groupBy(all, (matrix) => matrix.determinant() < 0);
  return [...groups].map(([isMirrored, group]) => {
    const placement = new Matrix4().makeScale(isMirrored ? -1 : 1, 1, 1);
    placement.copyPosition(itemAt(group, 0));
    const inverse = placement.clone().invert();
    const values = new Float32Array(16 * group.length);
    group.forEach((matrix, i) => matrix.clone().premultiply(inverse).toArray(values, 16 * i));
    return { placement, matrices: new InstancedBufferAttribute(values, 16) };
  });
}
