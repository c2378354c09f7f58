import { Vector2, Vector3 } from 'three';
import { svg } from '../ui/dom';
import type { Model } from './model';
import type { Orbit } from './orbit';

/** How near, in pixels, the pointer must come to take hold of something. */
export const GRIP = 10;

/** A bone in the world. */
export interface Segment {
  id: number;
  name: string;
  head: Vector3;
  tail: Vector3;
  /** It moves no vertex, as an IK target or a socket does not. */
  isControl: boolean;
}

interface Drawn {
  segment: Segment;
  head: Vector2;
  tail: Vector2;
}

/** The joints that deform the model, or that carry one that does or a mesh. */
function workingJoints({ scene, drawables }: Model): Set<number> {
  const deforming = scene.bones.filter(({ deforms }) => deforms);
  const found = new Set([...deforming, ...drawables].map(({ node }) => node));
  // A set's iterator also visits what is added on the way.
  for (const node of found) {
    found.add(scene.nodes[node]?.parent ?? node);
  }
  return found;
}

export function bonesOf(model: Model): Segment[] {
  const working = workingJoints(model);
  // In a file of bones alone, none is a control.
  const hasControls = model.scene.bones.some(({ deforms }) => deforms);
  return model.scene.bones.map(({ node, tail }) => {
    const matrix = model.matrixOf(node);
    return {
      id: node,
      name: model.nameOf(node),
      head: new Vector3().applyMatrix4(matrix),
      tail: new Vector3(...tail).applyMatrix4(matrix),
      isControl: hasControls && !working.has(node),
    };
  });
}

export function pointList(points: Vector2[]): string {
  return points.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(' ');
}

export function dot(className: string, { x, y }: Vector2, radius: number): SVGElement {
  return svg('circle', { class: className, cx: x, cy: y, r: radius });
}

/** Bones are drawn and picked on the screen, over the model, so that none is ever hidden. */
export class BoneLayer {
  readonly element = svg('g', { class: 'bones' });
  private drawn: Drawn[] = [];

  constructor(private readonly orbit: Orbit) {}

  draw(segments: Segment[], selected: number | null, hovered: number | null): void {
    this.drawn = segments.flatMap((segment) => {
      const head = this.orbit.pixelOf(segment.head);
      const tail = this.orbit.pixelOf(segment.tail);
      return head && tail ? [{ segment, head, tail }] : [];
    });
    const rank = ({ segment }: Drawn): number => (
      segment.id === selected ? 2 : Number(!segment.isControl)
    );
    const ordered = [...this.drawn].sort((a, b) => rank(a) - rank(b));
    this.element.replaceChildren(...ordered.map((bone) => {
      const shape = shapeOf(bone);
      shape.classList.toggle('selected', bone.segment.id === selected);
      shape.classList.toggle('hovered', bone.segment.id === hovered);
      return shape;
    }));
    const named = this.drawn.find(({ segment }) => segment.id === hovered);
    if (named) {
      const { x, y } = named.head.clone().lerp(named.tail, 0.5);
      this.element.append(svg('text', { x: x + 14, y: y - 10 }, named.segment.name));
    }
  }

  /**
   * The bone under a pixel. Where several overlap, the one selected in the list wins, and a control
   * is taken only if no other is in reach.
   */
  pick(pixel: Vector2, favourite: number | null): number | null {
    let best: number | null = null;
    let bestScore = Infinity;
    for (const bone of this.drawn) {
      const distance = distanceTo(bone, pixel);
      const isFavourite = bone.segment.id === favourite && distance < GRIP / 2;
      const score = isFavourite ? -1 : distance + (bone.segment.isControl ? GRIP : 0);
      if (distance < GRIP && score < bestScore) {
        best = bone.segment.id;
        bestScore = score;
      }
    }
    return best;
  }
}

function distanceTo({ head, tail }: Drawn, pixel: Vector2): number {
  const along = tail.clone().sub(head);
  const share = pixel.clone().sub(head).dot(along) / (along.lengthSq() || 1);
  // A press on a joint picks the bone that ends there, since dragging its tail turns it.
  return head.clone().addScaledVector(along, Math.min(Math.max(share, 0.05), 1)).distanceTo(pixel);
}

function shapeOf({ segment, head, tail }: Drawn): SVGElement {
  const along = tail.clone().sub(head);
  const halfWidth = Math.min(Math.max(along.length() / 10, 1.5), 7);
  const across = new Vector2(-along.y, along.x).setLength(halfWidth);
  const shoulder = head.clone().addScaledVector(along, 0.2);
  const outline = [head, shoulder.clone().add(across), tail, shoulder.clone().sub(across)];
  const radius = Math.min(halfWidth + 0.5, 4);
  return svg(
    'g',
    { class: segment.isControl ? 'bone control' : 'bone', 'data-name': segment.name },
    svg('polygon', { points: pointList(outline) }),
    dot('tail', tail, 0.75 * radius),
    dot('head', head, radius),
  );
}
