import { Box3, Group, NeutralToneMapping, Scene, Vector3, WebGLRenderer } from 'three';
import { Signal } from '../signal';
import { Grid } from './grid';
import type { Model } from './model';
import { Orbit } from './orbit';
import { studio } from './studio';

const BACKGROUND = '#272b32';

/** The canvas, which is drawn only when something has changed. */
export class SceneView {
  readonly orbit = new Orbit();
  readonly grid = new Grid();
  /** Lines that are drawn with the first model only. */
  readonly overlays = new Group();
  readonly drawn = new Signal();
  private readonly renderer = new WebGLRenderer({ antialias: true });
  private readonly scene = new Scene();
  private models: Model[] = [];
  private isDrawPending = false;

  constructor() {
    this.renderer.toneMapping = NeutralToneMapping;
    this.renderer.setClearColor(BACKGROUND);
    this.renderer.setScissorTest(true);
    this.light();
    this.scene.matrixAutoUpdate = false;
    this.scene.add(this.grid.object, this.overlays);
    this.orbit.changed.on(() => { this.invalidate(); });
    this.canvas.addEventListener('webglcontextrestored', () => { this.light(); });
    new ResizeObserver(() => { this.resize(); }).observe(this.canvas);
  }

  get canvas(): HTMLCanvasElement {
    return this.renderer.domElement;
  }

  /** Several models stand side by side, each seen by the same camera. */
  show(...models: Model[]): void {
    for (const { root } of this.models) {
      root.removeFromParent();
    }
    this.models = models;
    this.scene.add(...models.map(({ root }) => root));
    this.orbit.resize(this.canvas.clientWidth / models.length, this.canvas.clientHeight);
  }

  /** Sets the floor and the camera for a new file. */
  setUpFor(model: Model): void {
    const measured = model.extent();
    const hasSize = measured.getSize(new Vector3()).length() > 0;
    const centre = measured.getCenter(new Vector3());
    const bounds = hasSize ? measured : new Box3(centre.clone(), centre).expandByScalar(0.5);
    this.grid.fit(bounds);
    bounds.getBoundingSphere(this.orbit.subject);
    this.orbit.lookFrom('corner');
    this.orbit.frame(bounds);
  }

  invalidate(): void {
    if (!this.isDrawPending) {
      this.isDrawPending = true;
      requestAnimationFrame(() => {
        this.isDrawPending = false;
        this.draw();
      });
    }
  }

  private light(): void {
    this.scene.environment = studio(this.renderer);
    this.invalidate();
  }

  private resize(): void {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, 2));
    this.orbit.resize(width / Math.max(this.models.length, 1), height);
  }

  private draw(): void {
    const { x: width, y: height } = this.orbit.size;
    this.scene.environmentRotation.copy(this.orbit.camera.rotation);
    this.models.forEach((shown, place) => {
      for (const model of this.models) {
        model.root.visible = model === shown;
      }
      this.overlays.visible = place === 0;
      this.renderer.setViewport(place * width, 0, width, height);
      this.renderer.setScissor(place * width, 0, width, height);
      this.renderer.render(this.scene, this.orbit.camera);
    });
    this.drawn.emit();
  }
}
