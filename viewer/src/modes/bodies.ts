// What each object is in a simulation.

/** In the order of the `simulate` route's numbers. `off` takes no part. */
export const BODY_TYPES = {
  dynamic: 'Dynamic',
  static: 'Static',
  animated: 'Animated',
  off: 'Off',
};
export const SHAPES = { box: 'Box', sphere: 'Sphere', hull: 'Hull', mesh: 'Mesh' };

export type BodyType = keyof typeof BODY_TYPES;
export type Shape = keyof typeof SHAPES;

export interface Body {
  type: BodyType;
  shape: Shape;
}

const DEFAULT_BODY: Body = { type: 'dynamic', shape: 'box' };

export class Bodies {
  private readonly marks = new Map<number, Body>();

  of(node: number): Body {
    return this.marks.get(node) ?? DEFAULT_BODY;
  }

  clear(): void {
    this.marks.clear();
  }

  /** A dynamic body cannot be a mesh, and gets the nearest shape that it can be. */
  change(nodes: number[], change: Partial<Body>): void {
    for (const node of nodes) {
      const { type, shape } = { ...this.of(node), ...change };
      const needsHull = type === 'dynamic' && shape === 'mesh';
      this.marks.set(node, { type, shape: needsHull ? 'hull' : shape });
    }
  }

  /** What all the nodes have, or null if they differ. */
  shared<Key extends keyof Body>(nodes: number[], key: Key): Body[Key] | null {
    const [first = null, ...others] = new Set(nodes.map((node) => this.of(node)[key]));
    return others.length > 0 ? null : first;
  }

  /** The body of a call to `simulate`. */
  encode(nodes: number[]): Float64Array<ArrayBuffer> {
    return Float64Array.from(nodes.flatMap((node) => {
      const { type, shape } = this.of(node);
      const numbers = [Object.keys(BODY_TYPES).indexOf(type), Object.keys(SHAPES).indexOf(shape)];
      return type === 'off' ? [] : [node, ...numbers];
    }));
  }
}
