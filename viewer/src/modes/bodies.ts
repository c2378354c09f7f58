// What each object is in a simulation.
import type { BodyMark, PhysicsDocument } from '../server/types';

export type BodyType = NonNullable<BodyMark['type']>;
export type Shape = NonNullable<BodyMark['shape']>;
export type Body = Omit<BodyMark, 'node'> & { type: BodyType };

export const BODY_TYPES: Record<BodyType, string> = {
  dynamic: 'Dynamic',
  static: 'Static',
  animated: 'Animated',
  off: 'Off',
};
export const SHAPES: Record<Shape, string> = {
  box: 'Box',
  sphere: 'Sphere',
  capsule: 'Capsule',
  cylinder: 'Cylinder',
  hull: 'Convex hull',
  concave: 'Convex pieces',
  mesh: 'Exact mesh',
};

/** The document's marks, by node. An object with none is dynamic. */
export class Bodies {
  private readonly marks: Map<number, BodyMark>;

  constructor(physics: PhysicsDocument | null) {
    this.marks = new Map(physics?.bodies?.map((mark) => [mark.node, mark]));
  }

  of(node: number): Body {
    return { type: 'dynamic', ...this.marks.get(node) };
  }

  /** The values that the nodes have, each once. */
  valuesOf<Key extends keyof Body>(nodes: number[], key: Key): Body[Key][] {
    return [...new Set(nodes.map((node) => this.of(node)[key]))];
  }

  /** All marks, after a change to some. A dynamic body cannot be a mesh, and gets the next best. */
  changed(nodes: number[], change: Partial<Body>): BodyMark[] {
    const marks = new Map(this.marks);
    for (const node of nodes) {
      const body = { ...this.of(node), ...change };
      const shape = body.type === 'dynamic' && body.shape === 'mesh' ? 'concave' : body.shape;
      marks.set(node, { ...body, node, shape });
    }
    return [...marks.values()];
  }
}
