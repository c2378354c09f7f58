import { type Box3, MathUtils, PerspectiveCamera, Ray, Sphere, Vector2, Vector3 } from 'three';
import { Signal } from '../signal';

const FIELD_OF_VIEW = MathUtils.degToRad(32);
const RADIANS_PER_PIXEL = 0.008;
/** How much of the view's width or height a framed box takes. */
const FILL = 0.88;
const CORNERS = [-1, 1].flatMap((x) => [-1, 1].flatMap((y) => (
  [new Vector3(x, y, -1), new Vector3(x, y, 1)]
)));

/** Yaw and pitch. */
export const VIEWS = {
  corner: [0.6, 0.3],
  front: [0, 0],
  side: [Math.PI / 2, 0],
  top: [0, Math.PI / 2],
} as const;

/** A camera that orbits a target. Pixels are CSS's, from the view's top left corner. */
export class Orbit {
  readonly camera = new PerspectiveCamera(MathUtils.radToDeg(FIELD_OF_VIEW));
  readonly changed = new Signal();
  readonly size = new Vector2(1, 1);
  /** The bounds of the scene, which the near and far planes must not clip. */
  readonly subject = new Sphere(new Vector3(), 1);
  private readonly target = new Vector3();
  private distance = 1;
  private yaw = 0;
  private pitch = 0;

  /** After a resize, whatever fitted in the view still fits. */
  resize(width: number, height: number): void {
    const narrowness = (): number => Math.max(this.size.y / this.size.x, 1);
    const before = narrowness();
    this.size.set(Math.max(width, 1), Math.max(height, 1));
    this.distance *= narrowness() / before;
    this.update();
  }

  /** Fills the view with a box, from the present direction. */
  frame(box: Box3): void {
    const toCamera = this.camera.quaternion.clone().invert();
    const halfSize = box.getSize(new Vector3()).divideScalar(2);
    const slope = FILL * Math.tan(FIELD_OF_VIEW / 2);
    const distances = CORNERS.map((corner) => {
      const { x, y, z } = halfSize.clone().multiply(corner).applyQuaternion(toCamera);
      return z + Math.max(Math.abs(x) / this.camera.aspect, Math.abs(y)) / slope;
    });
    box.getCenter(this.target);
    this.distance = Math.max(...distances) || this.subject.radius;
    this.update();
  }

  lookFrom(view: keyof typeof VIEWS): void {
    [this.yaw, this.pitch] = VIEWS[view];
    this.update();
  }

  turn(pixels: Vector2): void {
    this.yaw -= pixels.x * RADIANS_PER_PIXEL;
    this.pitch += pixels.y * RADIANS_PER_PIXEL;
    this.pitch = MathUtils.clamp(this.pitch, -Math.PI / 2, Math.PI / 2);
    this.update();
  }

  pan(pixels: Vector2): void {
    const step = new Vector3(-pixels.x, pixels.y, 0).applyQuaternion(this.camera.quaternion);
    this.target.addScaledVector(step, this.metresPerPixel(this.distance));
    this.update();
  }

  zoom(factor: number): void {
    const { radius } = this.subject;
    this.distance = MathUtils.clamp(this.distance * factor, radius / 1e4, radius * 100);
    this.update();
  }

  metresPerPixel(depth: number): number {
    return 2 * depth * Math.tan(FIELD_OF_VIEW / 2) / this.size.y;
  }

  rayThrough(pixel: Vector2): Ray {
    const depth = 1 / this.metresPerPixel(1);
    const direction = new Vector3(pixel.x - this.size.x / 2, this.size.y / 2 - pixel.y, -depth);
    direction.normalize().applyQuaternion(this.camera.quaternion);
    return new Ray(this.camera.position.clone(), direction);
  }

  /** Null if the point is behind the camera. */
  pixelOf(point: Vector3): Vector2 | null {
    const seen = point.clone().applyMatrix4(this.camera.matrixWorldInverse);
    if (seen.z > -this.camera.near) {
      return null;
    }
    const { x, y } = seen.applyMatrix4(this.camera.projectionMatrix);
    return new Vector2(1 + x, 1 - y).multiply(this.size).divideScalar(2);
  }

  /** The camera as the `drag` route takes it. */
  describe(): Record<string, number | number[]> {
    return {
      eye: this.camera.position.toArray(),
      orientation: [...this.camera.quaternion],
      size: this.size.toArray(),
      fov: FIELD_OF_VIEW,
    };
  }

  private update(): void {
    const { camera, subject } = this;
    camera.rotation.set(-this.pitch, this.yaw, 0, 'YXZ');
    camera.position.set(0, 0, this.distance).applyQuaternion(camera.quaternion).add(this.target);
    camera.aspect = this.size.x / this.size.y;
    camera.near = this.distance / 50;
    camera.far = camera.position.distanceTo(subject.center) + 50 * subject.radius;
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
    this.changed.emit();
  }
}
