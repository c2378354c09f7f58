import type { Model } from '../draw/model';
import type { JointMark, Triple } from '../server/types';
import { button, dropdown, field, withUnit } from '../ui/controls';
import { box, element } from '../ui/dom';
import { type Entry, numberEntry } from './entry';

type JointType = JointMark['type'];
type Change = (joint: JointMark) => JointMark;

export const JOINT_TYPES: Record<JointType, string> = {
  hinge: 'Hinge',
  ball: 'Ball',
  slider: 'Slider',
  distance: 'Rod or rope',
  fixed: 'Fixed',
};

const UP: Triple = [0, 1, 0];
const AXES = [0, 1, 2] as const;

/** Limits and speeds mean something else in another type of joint, so they are dropped. */
function withType({ body, to, at, axis = UP, break_force }: JointMark, type: JointType): JointMark {
  const hasAxis = type !== 'fixed' && type !== 'distance';
  return { type, body, to, at, axis: hasAxis ? axis : undefined, break_force };
}

function withLimit(joint: JointMark, end: 0 | 1, value: number | undefined): JointMark {
  const limits: NonNullable<JointMark['limits']> = [...joint.limits ?? [null, null]];
  limits[end] = value ?? null;
  return { ...joint, limits: limits.some((limit) => limit !== null) ? limits : undefined };
}

function group(label: string, ...controls: HTMLElement[]): HTMLElement {
  const className = controls.length > 2 ? 'field vector' : 'field';
  return box(className, element('span', {}, label), box('row tight', ...controls));
}

function setUnit(holder: HTMLElement, unit: string): void {
  for (const span of holder.querySelectorAll('.with-unit span')) {
    span.textContent = unit;
  }
}

/** The fields of one joint. */
export class JointForm {
  readonly element: HTMLElement;
  readonly placeButton: HTMLButtonElement;
  private readonly type = dropdown('Joint type', JOINT_TYPES);
  private readonly to = dropdown('Held to', {});
  private readonly pivot = this.vectorEntries('Pivot', 'at');
  private readonly axis = this.vectorEntries('Axis', 'axis');
  private readonly limits = ([0, 1] as const).map((end) => this.entry(
    { 'aria-label': end === 0 ? 'Lower limit' : 'Upper limit', placeholder: 'none' },
    (joint, value) => withLimit(joint, end, value),
  ));

  private readonly cone = this.entry(
    { min: 0, max: 180, placeholder: 'free' },
    (joint, cone) => ({ ...joint, cone }),
  );

  private readonly motor = this.entry(
    { placeholder: 'none' },
    (joint, speed) => ({ ...joint, motor: speed === undefined ? undefined : { speed } }),
  );

  private readonly strength = this.entry(
    { min: 1e-6, placeholder: 'never' },
    (joint, force) => ({ ...joint, break_force: force }),
  );

  private readonly rows = {
    axis: group('Axis', ...this.axis.map(({ input }) => input)),
    limits: group('Limits', ...this.limits.map(({ input }) => withUnit(input, ''))),
    cone: field('Cone', withUnit(this.cone.input, '°')),
    motor: field('Motor', withUnit(this.motor.input, '')),
  };

  private listedModel: Model | null = null;

  constructor(
    private readonly edit: (change: Change) => void,
    place: () => void,
    remove: () => void,
  ) {
    this.placeButton = button('Place pivot', place);
    this.element = box(
      'stack',
      field('Type', this.type),
      field('Held to', this.to),
      group('Pivot', ...this.pivot.map(({ input }) => input)),
      ...Object.values(this.rows),
      field('Breaks at', withUnit(this.strength.input, 'N')),
      box('row', this.placeButton, button('Delete joint', remove)),
    );
    this.type.addEventListener('change', () => {
      const type = this.type.value as JointType;
      edit((joint) => withType(joint, type));
    });
    this.to.addEventListener('change', () => {
      const to = this.to.value === '' ? undefined : Number(this.to.value);
      edit((joint) => ({ ...joint, to }));
    });
  }

  show(joint: JointMark, model: Model): void {
    const { rows } = this;
    const isTurning = joint.type === 'hinge' || joint.type === 'ball';
    this.listHolders(model);
    for (const option of this.to.options) {
      option.disabled = option.value === String(joint.body);
    }
    this.type.value = joint.type;
    this.to.value = String(joint.to ?? '');
    this.pivot.forEach((entry, i) => { entry.show(joint.at?.[i]); });
    this.axis.forEach((entry, i) => { entry.show(joint.axis?.[i]); });
    this.limits.forEach((entry, i) => { entry.show(joint.limits?.[i]); });
    this.cone.show(joint.cone);
    this.motor.show(joint.motor?.speed);
    this.strength.show(joint.break_force);
    rows.axis.hidden = !joint.axis;
    rows.limits.hidden = joint.type === 'fixed';
    rows.cone.hidden = joint.type !== 'ball';
    rows.motor.hidden = joint.type === 'fixed' || joint.type === 'ball';
    setUnit(rows.limits, isTurning ? '°' : 'm');
    setUnit(rows.motor, isTurning ? '°/s' : 'm/s');
  }

  private listHolders(model: Model): void {
    if (model !== this.listedModel) {
      const nodes = new Set([...model.drawables, ...model.scene.bones].map(({ node }) => node));
      this.listedModel = model;
      this.to.replaceChildren(new Option('The world', ''));
      nodes.forEach((node) => { this.to.add(new Option(model.nameOf(node), String(node))); });
    }
  }

  private entry(
    attributes: Record<string, string | number>,
    change: (joint: JointMark, value: number | undefined) => JointMark,
  ): Entry {
    return numberEntry(attributes, (value) => { this.edit((joint) => change(joint, value)); });
  }

  private vectorEntries(label: string, key: 'at' | 'axis'): Entry[] {
    return AXES.map((axis) => this.entry(
      { 'aria-label': `${label} ${'XYZ'.charAt(axis)}`, required: '' },
      (joint, value = 0) => {
        const vector: Triple = [...joint[key] ?? [0, 0, 0]];
        vector[axis] = value;
        return { ...joint, [key]: vector };
      },
    ));
  }
}
