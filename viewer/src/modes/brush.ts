import { Quaternion, type Vector2, Vector3 } from 'three';
import { dot, pointList } from '../draw/bones';
import { type Hit, hitsAlong, prepareForPicking } from '../draw/picking';
import { Choice, Slider, section } from '../ui/controls';
import { svg } from '../ui/dom';
import { formatLength } from '../ui/format';
import type { Gesture, Pointer } from '../ui/pointer';
import { writeHeat } from './heat-map';
import type { Workspace } from './mode';

const DAB_MODES = { add: 'Add', subtract: 'Subtract', set: 'Set', smooth: 'Smooth' };
export type DabMode = keyof typeof DAB_MODES;

/** The spacing of dabs in radii, so that a stroke does not depend on the pointer's speed. */
const SPACING = 0.25;
const MIN_SPACING_PIXELS = 2;
const RING_SIDES = 48;

/** The brush's settings, its ring and its strokes. */
export class Brush {
  readonly panel: HTMLElement;
  readonly drawing = svg('g', { class: 'brush' });
  private readonly mode = new Choice<DabMode>('Brush', DAB_MODES, 'add', (mode) => {
    this.setMode(mode);
  });

  private readonly strength = new Slider('Strength', { min: 0.01, value: 0.5 });
  private readonly target = new Slider('Weight to set', { value: 1 });
  /** log2 of the brush's radius over the model's, so that it suits a model of any size. */
  private readonly size: Slider;
  private under: Hit | undefined;

  constructor(private readonly workspace: Workspace) {
    this.size = new Slider('Radius', {
      min: -7,
      max: 0,
      step: 0.05,
      value: -3.3,
      format: (power) => formatLength(this.radiusFor(power)),
    });
    const sliders = [this.size, this.strength, this.target].map((slider) => slider.element);
    this.panel = section('Brush', this.mode.element, ...sliders);
    this.setMode('add');
    workspace.session.opened.on(() => { this.size.refresh(); });
  }

  setMode(mode: DabMode): void {
    this.mode.value = mode;
    this.target.element.hidden = mode !== 'set';
  }

  resize(powers: number): void {
    this.size.value += powers;
    this.draw();
  }

  hover(pixel: Vector2 | null): void {
    this.under = pixel ? this.hitAt(pixel) : undefined;
    this.draw();
  }

  /** The ring lies on the surface under the pointer. */
  draw(): void {
    const { orbit } = this.workspace.sceneView;
    const { under } = this;
    const centre = under && orbit.pixelOf(under.point);
    if (!centre) {
      this.drawing.replaceChildren();
      return;
    }
    const tilt = new Quaternion().setFromUnitVectors(new Vector3(0, 1, 0), under.normal);
    const ring = Array.from({ length: RING_SIDES }, (_, side) => {
      const angle = 2 * Math.PI * side / RING_SIDES;
      const spoke = new Vector3().setFromCylindricalCoords(this.radius(), angle, 0);
      return orbit.pixelOf(spoke.applyQuaternion(tilt).add(under.point)) ?? [];
    });
    const outline = svg('polygon', { points: pointList(ring.flat()) });
    this.drawing.replaceChildren(outline, dot('aim', centre, 1.5));
  }

  /** Starts a stroke, unless the pointer is off the skin. Shift smooths, whatever the mode. */
  stroke(bone: number, start: Pointer): Gesture | null {
    const { session, sceneView, timeline } = this.workspace;
    const first = this.hitAt(start.pixel);
    if (!first) {
      return null;
    }
    timeline.pause();
    const options = {
      bone,
      mode: start.shift ? 'smooth' : this.mode.value,
      radius: this.radius(),
      strength: this.strength.value,
      value: this.target.value,
    };
    // Dabs queue here while a request is in flight, and the next request sends them all.
    const unsent: number[] = [];
    const dab = ({ point }: Hit): void => {
      unsent.push(...point);
      session.queue.addNewest('paint', async () => {
        writeHeat(session.model, await session.client.paint(options, unsent.splice(0)));
        sceneView.invalidate();
      });
    };
    const spacing = this.spacingAt(first);
    const last = start.pixel.clone();
    dab(first);
    return {
      move: ({ pixel }: Pointer): void => {
        while (last.distanceTo(pixel) >= spacing) {
          last.add(pixel.clone().sub(last).setLength(spacing));
          const hit = this.hitAt(last);
          if (hit) {
            dab(hit);
          }
        }
        this.hover(pixel);
      },
      end: (): void => { session.step('commit'); },
    };
  }

  private radiusFor(power: number): number {
    return this.workspace.sceneView.orbit.subject.radius * 2 ** power;
  }

  private radius(): number {
    return this.radiusFor(this.size.value);
  }

  private spacingAt({ distance }: Hit): number {
    const metresPerPixel = this.workspace.sceneView.orbit.metresPerPixel(distance);
    return Math.max(SPACING * this.radius() / metresPerPixel, MIN_SPACING_PIXELS);
  }

  private hitAt(pixel: Vector2): Hit | undefined {
    const { session: { model }, sceneView } = this.workspace;
    const skinned = model.drawables.filter((drawable) => model.isSkinned(drawable));
    prepareForPicking(skinned);
    return hitsAlong(sceneView.orbit.rayThrough(pixel), skinned)[0];
  }
}
