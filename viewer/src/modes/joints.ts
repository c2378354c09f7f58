import { type Vector2, Vector3 } from 'three';
import { GRIP, dot, pointList } from '../draw/bones';
import { pointInside } from '../draw/inside';
import type { Model } from '../draw/model';
import type { JointMark, Triple } from '../server/types';
import { button, dropdown, note, section } from '../ui/controls';
import { box, svg } from '../ui/dom';
import type { DocumentPart } from './document-part';
import { JOINT_TYPES, JointForm } from './joint-form';
import type { Workspace } from './mode';
import type { Simulation } from './simulation';

/** How far an axis is drawn to each side of its pivot, when it lies across the view. */
const AXIS_PIXELS = 36;

/** The middle of a node's own mesh, or a bone's head. */
function middleOf(model: Model, node: number): Vector3 {
  const bounds = model.bounds(model.drawables.filter((drawable) => drawable.node === node));
  return bounds.isEmpty() ? originOf(model, node) : bounds.getCenter(new Vector3());
}

function originOf(model: Model, node: number): Vector3 {
  return new Vector3().setFromMatrixPosition(model.matrixOf(node));
}

function pivotOf(model: Model, { at, body }: JointMark): Vector3 {
  return at ? new Vector3(...at) : originOf(model, body);
}

/** Drops the noise of a ray's arithmetic, which would fill the fields with digits. */
function rounded(point: Vector3, sceneRadius: number): Triple {
  const scale = 10 ** Math.ceil(3 - Math.log10(sceneRadius));
  return point.clone().multiplyScalar(scale).round().divideScalar(scale).toArray();
}

function describe(model: Model, { type, body, to }: JointMark, index: number): string {
  const holder = to === undefined ? 'the world' : model.nameOf(to);
  return `${String(index + 1)}. ${JOINT_TYPES[type]}: ${model.nameOf(body)} to ${holder}`;
}

/** Lists, draws and edits the joints between bodies. */
export class Joints {
  readonly element: HTMLElement;
  readonly drawing = svg('g');
  /** The next click in the view places the chosen joint's pivot. */
  isPlacing = false;
  private readonly list = dropdown('Joint', {});
  private readonly advice = note('Select an object to hinge it or hang it.');
  private readonly addButton = button('Add joint', () => { this.add(); });
  private readonly form = new JointForm(
    (change) => { this.editChosen('edit joint', (joint) => [change(joint)]); },
    () => { this.setPlacing(!this.isPlacing); },
    () => { this.removeChosen(); },
  );

  private chosen: number | null = null;

  constructor(
    private readonly workspace: Workspace,
    private readonly part: DocumentPart<'physics'>,
    private readonly simulation: Simulation,
  ) {
    const controls = box('row joint-list', this.list, this.addButton);
    this.element = section('Joints', this.advice, controls, this.form.element);
    this.list.addEventListener('change', () => {
      this.choose(this.list.value === '' ? null : Number(this.list.value));
    });
    workspace.session.opened.on(() => { this.chosen = null; });
  }

  private get joints(): JointMark[] {
    return this.part.value?.joints ?? [];
  }

  present(): void {
    const { model } = this.workspace.session;
    const { joints } = this;
    const joint = joints[this.chosen ?? -1];
    const options = joints.map((each, i) => new Option(describe(model, each, i), String(i)));
    this.list.replaceChildren(new Option('Choose a joint', ''), ...options);
    this.list.value = joint ? String(this.chosen) : '';
    this.list.hidden = joints.length === 0;
    this.addButton.disabled = this.joinableNode() === null;
    this.advice.hidden = joints.length > 0 || !this.addButton.disabled;
    this.isPlacing &&= joint !== undefined;
    this.form.placeButton.setAttribute('aria-pressed', String(this.isPlacing));
    this.form.element.hidden = !joint;
    if (joint) {
      this.form.show(joint, model);
    }
  }

  draw(): void {
    const shown = this.simulation.isStartShown ? this.joints : [];
    const shapes = shown.map((joint, i) => this.shapeOf(joint, i === this.chosen));
    this.drawing.replaceChildren(...shapes);
  }

  /** Whether the click was for a joint. */
  click(pixel: Vector2): boolean {
    if (this.isPlacing) {
      this.place(pixel);
      return true;
    }
    const { session, sceneView } = this.workspace;
    const picked = this.joints.findIndex((joint) => (
      (sceneView.orbit.pixelOf(pivotOf(session.model, joint))?.distanceTo(pixel) ?? GRIP) < GRIP
    ));
    if (picked < 0 || picked === this.chosen || !this.simulation.isStartShown) {
      return false;
    }
    this.choose(picked);
    return true;
  }

  choose(index: number | null): void {
    this.chosen = index;
    this.isPlacing = false;
    if (index !== null && !this.simulation.isStartShown) {
      this.simulation.showStart();
    }
    this.workspace.refresh();
  }

  /** A hinge, at the node's origin if the author has put that on the mesh. */
  add(): void {
    const { session, sceneView } = this.workspace;
    const body = this.joinableNode();
    if (body === null) {
      return;
    }
    this.simulation.showStart();
    session.queue.add(() => {
      const { model } = session;
      const { radius } = sceneView.orbit.subject;
      const origin = originOf(model, body);
      const gap = model.bounds(model.drawablesBelow(body)).distanceToPoint(origin);
      const at = rounded(gap < radius / 50 ? origin : middleOf(model, body), radius);
      const hinge: JointMark = { type: 'hinge', body, at, axis: [0, 1, 0] };
      this.chosen = this.joints.length;
      this.edit('add joint', (joints) => [...joints, hinge]);
    });
  }

  removeChosen(): void {
    this.editChosen('delete joint', () => []);
    this.choose(null);
  }

  private joinableNode(): number | null {
    const { model, selected } = this.workspace.session;
    const candidates = [...model.drawables, ...model.scene.bones];
    return candidates.some(({ node }) => node === selected) ? selected : null;
  }

  private setPlacing(isPlacing: boolean): void {
    this.isPlacing = isPlacing;
    this.simulation.showStart();
    this.workspace.refresh();
  }

  private place(pixel: Vector2): void {
    const { session, sceneView: { orbit } } = this.workspace;
    const point = pointInside(orbit.rayThrough(pixel), session.model.drawables, null);
    if (point) {
      const at = rounded(point, orbit.subject.radius);
      this.isPlacing = false;
      this.editChosen('place pivot', (joint) => [{ ...joint, at }]);
    }
  }

  private edit(label: string, change: (joints: JointMark[]) => JointMark[]): void {
    this.part.change(label, (physics) => ({ ...physics, joints: change(physics?.joints ?? []) }));
  }

  private editChosen(label: string, change: (joint: JointMark) => JointMark[]): void {
    const { chosen } = this;
    if (this.joints[chosen ?? -1]) {
      this.edit(label, (all) => all.flatMap((each, i) => (i === chosen ? change(each) : each)));
    }
  }

  private shapeOf(joint: JointMark, isChosen: boolean): SVGElement {
    const { session: { model }, sceneView: { orbit } } = this.workspace;
    const pivot = pivotOf(model, joint);
    const line = (className: string, ...points: Vector3[]): SVGElement => svg('polyline', {
      class: className,
      points: pointList(points.flatMap((point) => orbit.pixelOf(point) ?? [])),
    });
    const reach = AXIS_PIXELS * orbit.metresPerPixel(pivot.distanceTo(orbit.camera.position));
    const axis = new Vector3(...joint.axis ?? [0, 0, 0]).setLength(reach);
    const holder = joint.to === undefined ? [] : [middleOf(model, joint.to)];
    const pixel = orbit.pixelOf(pivot);
    return svg(
      'g',
      { class: isChosen ? 'joint selected' : 'joint' },
      line('link', middleOf(model, joint.body), pivot, ...holder),
      line('axis', pivot.clone().sub(axis), pivot.clone().add(axis)),
      pixel ? dot('pivot', pixel, 5) : '',
    );
  }
}
