import { element } from '../ui/dom';

/** A field that shows a value of the document, and changes it when the user has finished typing. */
export class Entry {
  readonly input: HTMLInputElement;
  private shown: string | null = null;

  constructor(attributes: Record<string, string | number>, onChange: (text: string) => void) {
    this.input = element('input', attributes);
    this.input.addEventListener('change', () => {
      this.shown = null;
      if (this.input.reportValidity()) {
        onChange(this.input.value.trim());
      }
    });
  }

  /** What is being typed stays, unless the value has changed under it. */
  show(value: string | number | null | undefined): void {
    const text = typeof value === 'number' ? String(Number(value.toPrecision(7))) : value ?? '';
    if (text !== this.shown) {
      this.shown = text;
      this.input.value = text;
    }
  }
}

/** An empty field gives undefined. */
export function numberEntry(
  attributes: Record<string, string | number>,
  onChange: (value: number | undefined) => void,
): Entry {
  return new Entry({ type: 'number', step: 'any', ...attributes }, (text) => {
    onChange(text === '' ? undefined : Number(text));
  });
}
