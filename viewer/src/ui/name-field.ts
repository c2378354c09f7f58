import { field } from './controls';
import { element } from './dom';

/** A name that can be typed over. Enter or leaving the field renames, and Esc gives up. */
export class NameField {
  readonly element: HTMLElement;
  private readonly input: HTMLInputElement;
  private subject: number | null = null;
  private shown = '';

  constructor(label: string, rename: (subject: number, name: string) => void) {
    const input = element('input', { type: 'text', spellcheck: 'false', 'aria-label': label });
    input.addEventListener('blur', () => {
      const name = input.value.trim();
      if (this.subject !== null && name !== '' && input.value !== this.shown) {
        this.shown = input.value;
        rename(this.subject, name);
      } else {
        input.value = this.shown;
      }
    });
    input.addEventListener('keydown', ({ key, isComposing }) => {
      if (key === 'Escape' && !isComposing) {
        input.value = this.shown;
      }
      if ((key === 'Enter' || key === 'Escape') && !isComposing) {
        input.blur();
      }
    });
    this.input = input;
    this.element = field('Name', input);
  }

  /** What is being typed for the same subject stays. */
  show(subject: number, name: string): void {
    if (subject !== this.subject || this.input.value === this.shown) {
      this.input.value = name;
    }
    this.subject = subject;
    this.shown = name;
  }
}
