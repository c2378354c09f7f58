import {
  Box3, BufferAttribute, BufferGeometry, DoubleSide, LineBasicMaterial, LineSegments, type Material,
  MeshBasicMaterial, ShaderMaterial, Sphere, Vector3,
} from 'three';
import type { Session } from '../session';
import { Signal } from '../signal';
import type { Model } from './model';
import { normalLines } from './normals';
import type { Drawable } from './drawable';
import type { SceneView } from './scene-view';

export type Aid = 'wireframe' | 'edges' | 'normals' | 'grid';

/** An edit that moves the model's outline by this share of its radius frames it again. */
const REFRAMING_SHIFT = 0.25;

/** Draws a material a little nearer to the eye, so that the surface it lies on does not cut it. */
function overSurface(material: Material): Material {
  material.onBeforeCompile = (shader): void => {
    shader.vertexShader = shader.vertexShader.replace(
      '#include <project_vertex>',
      '$&\n gl_Position = projectionMatrix * vec4(0.999 * mvPosition.xyz, 1.0);',
    );
  };
  return Object.assign(material, { transparent: true, depthWrite: false, toneMapped: false });
}

const WIREFRAME = overSurface(
  new MeshBasicMaterial({ color: '#1d2735', opacity: 0.45, wireframe: true }),
);
const HIGHLIGHT = overSurface(new ShaderMaterial({
  side: DoubleSide,
  vertexShader: `
    void main() {
      #include <begin_vertex>
      #include <project_vertex>
    }`,
  // Hatching, since a tint would muddy the colour that says what kind of body it is.
  fragmentShader: `
    void main() {
      bool isStripe = mod(gl_FragCoord.x - gl_FragCoord.y, 10.0) < 2.0;
      gl_FragColor = vec4(1.0, 0.7, 0.27, isStripe ? 0.85 : 0.08);
    }`,
}));

function lines(color: string): LineSegments {
  const material = overSurface(new LineBasicMaterial({ color }));
  const made = new LineSegments(new BufferGeometry(), material);
  made.renderOrder = 2;
  return made;
}

function setLines(object: LineSegments, origin: Vector3, ends: Float32Array): void {
  object.geometry.dispose();
  object.geometry = new BufferGeometry().setAttribute('position', new BufferAttribute(ends, 3));
  object.position.copy(origin);
}

/** Keeps the canvas showing the session's model, with the overlays that are switched on. */
export class Display {
  readonly changed = new Signal();
  private readonly aids = new Set<Aid>(['grid']);
  private readonly edges = lines('#ff6b5e');
  private readonly normals = lines('#62c9f5');
  private comparison: Model | null = null;
  private storedBox: Box3 | null = null;

  constructor(private readonly session: Session, private readonly sceneView: SceneView) {
    sceneView.overlays.add(this.edges, this.normals);
    session.opened.on(() => { sceneView.setUpFor(session.model); });
    session.modelChanged.on(() => {
      this.compareWith(null);
      this.followPlacement();
    });
    session.frameChanged.on(() => { this.updateLines(); });
  }

  has(aid: Aid): boolean {
    return this.aids.has(aid);
  }

  toggle(aid: Aid): void {
    if (!this.aids.delete(aid)) {
      this.aids.add(aid);
    }
    this.sceneView.grid.object.visible = this.has('grid');
    this.updateWireframe();
    this.updateLines();
    this.changed.emit();
  }

  /** Shows a second model to the right of the session's, or none. */
  compareWith(model: Model | null): void {
    this.comparison = model;
    this.sceneView.show(...this.models());
    this.updateWireframe();
  }

  /** Hatches the surfaces at and below a node, and no others. */
  highlight(node: number | null): void {
    const { model } = this.session;
    const chosen = new Set<Drawable>(node === null ? [] : model.drawablesBelow(node));
    for (const drawable of model.drawables) {
      drawable.setOverlay(HIGHLIGHT, drawable.isSurface && chosen.has(drawable));
    }
    this.sceneView.invalidate();
  }

  /** Frames the selected node's meshes or, if it has none, the whole model. */
  frameSelection(): void {
    const { model, selected } = this.session;
    const chosen = model.bounds(selected === null ? [] : model.drawablesBelow(selected));
    const bounds = chosen.isEmpty() ? model.extent() : chosen;
    if (!bounds.isEmpty()) {
      this.sceneView.orbit.frame(bounds);
    }
  }

  /** The floor follows a model that has been moved or scaled, and the camera if it must. */
  private followPlacement(): void {
    const { orbit, grid } = this.sceneView;
    const { bounds } = this.session.model.scene.info;
    if (!bounds) {
      return;
    }
    const box = new Box3(new Vector3(...bounds.min), new Vector3(...bounds.max));
    const before = this.storedBox;
    this.storedBox = box;
    const { center, radius } = box.getBoundingSphere(new Sphere());
    if (!before || before.equals(box) || radius === 0) {
      return;
    }
    const old = before.getBoundingSphere(new Sphere());
    const shift = center.distanceTo(old.center) + Math.abs(radius - old.radius);
    grid.fit(box);
    orbit.subject.set(center, radius);
    if (shift > REFRAMING_SHIFT * old.radius) {
      orbit.frame(box);
    }
  }

  private models(): Model[] {
    return this.comparison ? [this.session.model, this.comparison] : [this.session.model];
  }

  private updateWireframe(): void {
    for (const drawable of this.models().flatMap(({ drawables }) => drawables)) {
      drawable.setOverlay(WIREFRAME, drawable.isSurface && this.has('wireframe'));
    }
  }

  private updateLines(): void {
    const { session, sceneView } = this;
    this.normals.visible = this.has('normals');
    if (this.has('normals')) {
      const { center, radius } = sceneView.orbit.subject;
      setLines(this.normals, center, normalLines(session.model.drawables, center, radius / 40));
    }
    if (this.has('edges')) {
      session.queue.addNewest('edges', () => this.loadEdges());
    } else {
      this.edges.visible = false;
    }
    sceneView.invalidate();
  }

  private async loadEdges(): Promise<void> {
    const { origin, positions } = await this.session.client.packet('edges');
    setLines(this.edges, new Vector3(...origin), positions);
    this.edges.visible = this.has('edges');
    this.sceneView.invalidate();
  }
}
