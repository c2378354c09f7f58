// What each object is in a simulation.
import type { Model } from '../draw/model';
import type { BodyMark, PhysicsDocument } from '../server/types';

export type BodyType = NonNullable<BodyMark['type']>;
export type Shape = NonNullable<BodyMark['shape']>;
/** What a ragdoll carries, such as its helmet, is no body until it is marked. */
export type Role = BodyType | 'carried';
export type Body = Omit<BodyMark, 'node' | 'type'> & { type: Role };
export type BodyChange = Omit<BodyMark, 'node'>;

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

/** The document's marks, by node. An object with none is dynamic, or carried. */
export class Bodies {
  private readonly marks: Map<number, BodyMark>;
  private readonly carried: Set<number>;

  constructor(physics: PhysicsDocument | null, model: Model) {
    const joints = physics?.settings?.ragdoll ? model.scene.bones.map(({ node }) => node) : [];
    const isRigid = (node: number): boolean => model.scene.nodes[node]?.skin === null;
    this.marks = new Map(physics?.bodies?.map((mark) => [mark.node, mark]));
    this.carried = new Set(model.descendants(joints).filter(isRigid));
  }

  of(node: number): Body {
    const mark = this.marks.get(node);
    const isCarried = this.carried.has(node) && (!mark || mark.type === 'off');
    return isCarried ? { type: 'carried' } : { type: 'dynamic', ...mark };
  }

  /** A change to a whole character is not meant to make it drop what it carries. */
  bodiesAmong(nodes: number[]): number[] {
    const bodies = nodes.filter((node) => this.of(node).type !== 'carried');
    return bodies.length > 0 ? bodies : nodes;
  }

  /** The values that the nodes have, each once. */
  valuesOf<Key extends keyof Body>(nodes: number[], key: Key): Body[Key][] {
    return [...new Set(nodes.map((node) => this.of(node)[key]))];
  }

  /** All marks, after a change to some. A dynamic body cannot be a mesh, and gets the next best. */
  changed(nodes: number[], change: BodyChange): BodyMark[] {
    const marks = new Map(this.marks);
    for (const node of nodes) {
      const body: BodyChange = { type: 'dynamic', ...marks.get(node), ...change };
      const shape = body.type === 'dynamic' && body.shape === 'mesh' ? 'concave' : body.shape;
      marks.set(node, { ...body, node, shape });
    }
    return [...marks.values()];
  }
}
