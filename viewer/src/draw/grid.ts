import {
  type Box3, BufferGeometry, Float32BufferAttribute, LineBasicMaterial, LineSegments, Vector3,
} from 'three';

/** In cells from the middle, where the lines have faded away. */
const MAX_REACH = 60;

/** A floor of lines below the model, on round numbers of the scene's coordinates. */
export class Grid {
  readonly object = new LineSegments(
    new BufferGeometry(),
    new LineBasicMaterial({ vertexColors: true, transparent: true, depthWrite: false }),
  );

  /** The side of a cell, in metres. */
  cell = 1;

  fit(bounds: Box3): void {
    const diagonal = bounds.getSize(new Vector3()).length() || 1;
    this.cell = 10 ** Math.floor(Math.log10(diagonal / 4));
    const middle = bounds.getCenter(new Vector3()).divideScalar(this.cell).round();
    const reach = Math.min(Math.ceil(1.3 * diagonal / this.cell), MAX_REACH);
    this.object.geometry.dispose();
    this.object.geometry = fadingLines(reach, middle);
    this.object.scale.setScalar(this.cell);
    this.object.position.copy(middle).multiplyScalar(this.cell);
    // A little lower, so as not to flicker through a model's own floor.
    this.object.position.y = bounds.min.y - diagonal / 500;
    this.object.renderOrder = -1;
  }
}

function fadingLines(reach: number, middle: Vector3): BufferGeometry {
  const positions: number[] = [];
  const colors: number[] = [];
  const addEnd = (x: number, z: number, line: number): void => {
    const fade = Math.max(1 - Math.hypot(x, z) / reach, 0);
    positions.push(x, 0, z);
    colors.push(1, 1, 1, fade * (line % 10 === 0 ? 0.3 : 0.12));
  };
  for (let across = -reach; across <= reach; across++) {
    for (let along = -reach; along < reach; along++) {
      addEnd(across, along, middle.x + across);
      addEnd(across, along + 1, middle.x + across);
      addEnd(along, across, middle.z + across);
      addEnd(along + 1, across, middle.z + across);
    }
  }
  return new BufferGeometry()
    .setAttribute('position', new Float32BufferAttribute(positions, 3))
    .setAttribute('color', new Float32BufferAttribute(colors, 4));
}
