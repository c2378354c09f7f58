import { Vector2 } from 'three';
import type { Orbit } from '../draw/orbit';

/** A press that moves by fewer pixels than this is a click. */
const CLICK_SLOP = 4;
const PIXELS_PER_WHEEL_LINE = 30;

export interface Pointer {
  pixel: Vector2;
  shift: boolean;
  /** Ctrl, or a Mac's Command. */
  control: boolean;
}

/** What happens from a press until its release. */
export interface Gesture {
  move(pointer: Pointer): void;
  end(): void;
}

export interface Tool {
  /** Null leaves the press to the camera, and to `click` if the pointer then stays put. */
  press?(pointer: Pointer): Gesture | null;
  click?(pointer: Pointer): void;
  /** Null when the pointer is elsewhere, or is moving the camera. */
  hover?(pointer: Pointer | null): void;
}

/** Ignores a pointer's jitter until it has moved past the click threshold. */
export function afterSlop(
  start: Pointer,
  move: Gesture['move'],
  end: (hasMoved: boolean) => void,
): Gesture {
  let hasMoved = false;
  return {
    move(pointer: Pointer): void {
      hasMoved ||= pointer.pixel.distanceTo(start.pixel) >= CLICK_SLOP;
      if (hasMoved) {
        move(pointer);
      }
    },
    end(): void {
      end(hasMoved);
    },
  };
}

/** Shares the pointer between the current tool and the camera. */
export class PointerInput {
  private gesture: Gesture | null = null;

  constructor(
    private readonly surface: HTMLElement,
    private readonly orbit: Orbit,
    private readonly tool: () => Tool,
  ) {
    surface.addEventListener('pointerdown', (event) => { this.onDown(event); });
    surface.addEventListener('pointermove', (event) => { this.onMove(event); });
    surface.addEventListener('pointerup', (event) => { this.onUp(event); });
    surface.addEventListener('pointercancel', (event) => { this.onUp(event); });
    surface.addEventListener('pointerleave', () => tool().hover?.(null));
    surface.addEventListener('contextmenu', (event) => { event.preventDefault(); });
    surface.addEventListener('wheel', (event) => { this.onWheel(event); }, { passive: false });
  }

  get isPressed(): boolean {
    return this.gesture !== null;
  }

  private pointerOf(event: MouseEvent): Pointer {
    const { left, top } = this.surface.getBoundingClientRect();
    return {
      pixel: new Vector2(event.clientX - left, event.clientY - top),
      shift: event.shiftKey,
      control: event.ctrlKey || event.metaKey,
    };
  }

  private onDown(event: PointerEvent): void {
    if (this.gesture || !event.isPrimary) {
      return;
    }
    const pointer = this.pointerOf(event);
    const tool = event.button === 0 && !event.altKey ? this.tool() : {};
    const isPan = event.button !== 0 || event.shiftKey;
    this.surface.setPointerCapture(event.pointerId);
    this.gesture = tool.press?.(pointer) ?? this.cameraGesture(pointer, isPan, tool);
  }

  private onMove(event: PointerEvent): void {
    if (!event.isPrimary) {
      return;
    }
    if (this.gesture) {
      this.gesture.move(this.pointerOf(event));
    } else {
      this.tool().hover?.(this.pointerOf(event));
    }
  }

  private onUp(event: PointerEvent): void {
    const { gesture } = this;
    if (event.isPrimary) {
      this.gesture = null;
      gesture?.end();
    }
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    const isInPixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL;
    const pixels = event.deltaY * (isInPixels ? 1 : PIXELS_PER_WHEEL_LINE);
    // A pinch on a trackpad comes as small turns of the wheel with Ctrl down.
    const rate = event.ctrlKey ? 0.01 : 0.0015;
    if (!this.gesture) {
      this.orbit.zoom(Math.exp(pixels * rate));
    }
  }

  private cameraGesture(start: Pointer, isPan: boolean, tool: Tool): Gesture {
    let last = start.pixel;
    const move = ({ pixel }: Pointer): void => {
      const step = pixel.clone().sub(last);
      last = pixel;
      this.tool().hover?.(null);
      this.orbit[isPan ? 'pan' : 'turn'](step);
    };
    return afterSlop(start, move, (hasMoved) => {
      if (!hasMoved) {
        tool.click?.(start);
      }
    });
  }
}
