import { type Child, box, element } from './dom';
import { type IconName, icon } from './icons';

export function button(
  label: string,
  action: () => void,
  { style = 'plain', symbol }: { style?: 'plain' | 'primary' | 'quiet'; symbol?: IconName } = {},
): HTMLButtonElement {
  const made = element('button', { type: 'button', class: `button ${style}` });
  made.append(...(symbol ? [icon(symbol)] : []), element('span', {}, label));
  made.addEventListener('click', action);
  return made;
}

export function iconButton(
  symbol: IconName,
  label: string,
  action: () => void,
  keys?: string,
): HTMLButtonElement {
  const title = keys ? `${label} (${keys})` : label;
  const attributes = { type: 'button', class: 'icon-button', 'aria-label': label, title };
  const made = element('button', attributes, icon(symbol));
  made.addEventListener('click', action);
  return made;
}

export function section(title: string, ...children: Child[]): HTMLElement {
  return element('section', { 'aria-label': title }, element('h2', {}, title), ...children);
}

export function note(text = ''): HTMLElement {
  return element('p', { class: 'note' }, text);
}

export function emptyState(symbol: IconName, title: string, ...children: Child[]): HTMLElement {
  return box('empty', icon(symbol), element('strong', {}, title), ...children);
}

/** Names with their values. */
export function figures(rows: [string, string][]): HTMLElement {
  return element('dl', { class: 'figures' }, ...rows.flatMap(([name, value]) => [
    element('dt', {}, name),
    element('dd', { title: value }, value),
  ]));
}

export function field(label: string, ...controls: Child[]): HTMLElement {
  return element('label', { class: 'field' }, element('span', {}, label), ...controls);
}

export function checkbox(label: string, input: HTMLInputElement): HTMLElement {
  input.type = 'checkbox';
  return element('label', { class: 'checkbox' }, input, label);
}

export function numberInput(value: number, min: number, max: number): HTMLInputElement {
  return element('input', { type: 'number', value, min, max, step: 'any', required: '' });
}

export function withUnit(input: HTMLInputElement, unit: string): HTMLElement {
  return box('with-unit', input, element('span', { 'aria-hidden': 'true' }, unit));
}

/** `labels` has each option's value and text. */
export function dropdown(label: string, labels: Record<string, string>): HTMLSelectElement {
  const options = Object.entries(labels).map(([value, text]) => element('option', { value }, text));
  return element('select', { 'aria-label': label }, ...options);
}

/** A form whose fields the browser checks before `action` runs. */
export function form(action: () => void, ...children: Child[]): HTMLFormElement {
  const made = element('form', {}, ...children);
  made.addEventListener('submit', (event) => {
    event.preventDefault();
    action();
  });
  return made;
}

export function submitButton(label: string, symbol: IconName): HTMLButtonElement {
  return element('button', { class: 'button primary' }, icon(symbol), label);
}

let choiceCount = 0;

/** A row of options, of which one is on. */
export class Choice<Value extends string> {
  readonly element: HTMLElement;
  private readonly inputs = new Map<Value, HTMLInputElement>();

  constructor(
    label: string,
    labels: Record<Value, string>,
    private current: Value,
    onChange: (value: Value) => void = () => undefined,
  ) {
    const name = `choice-${String(choiceCount++)}`;
    this.element = element('div', { class: 'choice', role: 'radiogroup', 'aria-label': label });
    for (const value of Object.keys(labels) as Value[]) {
      const input = element('input', { type: 'radio', name, value });
      input.addEventListener('change', () => {
        this.current = value;
        onChange(value);
      });
      this.inputs.set(value, input);
      this.element.append(element('label', {}, input, labels[value]));
    }
    this.value = current;
  }

  get value(): Value {
    return this.current;
  }

  set value(value: Value) {
    this.current = value;
    this.show(value);
  }

  /** Null shows none as on, for a selection with mixed values. */
  show(shown: Value | null): void {
    for (const [value, input] of this.inputs) {
      input.checked = value === shown;
    }
  }
}

interface SliderOptions {
  min?: number;
  max?: number;
  step?: number;
  value: number;
  format?: (value: number) => string;
  onInput?: (value: number) => void;
}

/** Fills a slider's track up to its thumb, which CSS alone cannot. */
export function fillTrack(input: HTMLInputElement): void {
  const min = Number(input.min);
  const share = (input.valueAsNumber - min) / (Number(input.max) - min || 1);
  input.style.setProperty('--filled', String(share));
}

export class Slider {
  readonly element: HTMLElement;
  readonly input: HTMLInputElement;
  private readonly readout = element('span', { class: 'readout' });
  private readonly format: (value: number) => string;

  constructor(label: string, options: SliderOptions) {
    const { min = 0, max = 1, step = 0.01, value, onInput } = options;
    this.format = options.format ?? ((number: number): string => number.toFixed(2));
    this.input = element('input', { type: 'range', min, max, step, 'aria-label': label });
    this.input.addEventListener('input', () => {
      this.refresh();
      onInput?.(this.value);
    });
    const name = element('span', { title: label }, label);
    this.element = box('slider', name, this.readout, this.input);
    this.value = value;
  }

  get value(): number {
    return this.input.valueAsNumber;
  }

  set value(value: number) {
    this.input.valueAsNumber = value;
    this.refresh();
  }

  refresh(): void {
    const text = this.format(this.value);
    this.readout.textContent = text;
    this.input.setAttribute('aria-valuetext', text);
    fillTrack(this.input);
  }
}
