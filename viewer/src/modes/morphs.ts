import type { Morph } from '../server/types';
import type { Session } from '../session';
import { Slider, button, iconButton, section } from '../ui/controls';
import { box } from '../ui/dom';

/** A target's slider. It follows the clip until it is moved, and then has a button to let go. */
class MorphRow {
  readonly element: HTMLElement;
  private readonly slider: Slider;
  private readonly release: HTMLButtonElement;
  /** While it is being dragged, the slider is ahead of the frames. */
  private isHeld = false;

  constructor(private readonly session: Session, readonly morph: Morph) {
    const { name, weight } = morph;
    this.slider = new Slider(name, {
      value: weight,
      onInput: (value) => {
        this.isHeld = true;
        this.send(value);
      },
    });
    this.release = iconButton('undo', `Reset ${name}`, () => {
      this.send(undefined);
      session.step('commit');
    });
    this.slider.input.addEventListener('change', () => {
      session.step('commit');
      session.queue.add(() => { this.isHeld = false; });
    });
    this.element = box('morph', this.slider.element, this.release);
  }

  show(weight: number, isSet: boolean): void {
    const { slider, slider: { input } } = this;
    this.release.disabled = !isSet;
    if (!this.isHeld && !input.matches(':active') && slider.value !== weight) {
      // A clip may drive a target past either end.
      input.min = String(Math.min(Number(input.min), Math.floor(weight + 0.005)));
      input.max = String(Math.max(Number(input.max), Math.ceil(weight - 0.005)));
      slider.value = weight;
    }
  }

  private send(weight: number | undefined): void {
    const { name } = this.morph;
    this.session.changeFrame('morph', { name, weight }, `morph ${name}`);
  }
}

/** A slider for each morph target. It hides itself when there are none. */
export function morphSection(session: Session): HTMLElement {
  const list = box('stack');
  const releaseAll = button('Reset morph targets', () => {
    session.changeFrame('morph', {});
    session.step('commit');
  });
  const made = section('Morph targets', list, releaseAll);
  let rows: MorphRow[] = [];

  const showWeights = (): void => {
    const set = new Set(session.state.morphs.map(({ name }) => name));
    releaseAll.hidden = set.size === 0;
    rows.forEach((row, i) => {
      row.show(session.model.frame.morphs[i] ?? row.morph.weight, set.has(row.morph.name));
    });
  };
  session.modelChanged.on(() => {
    rows = session.model.scene.morphs.map((morph) => new MorphRow(session, morph));
    list.replaceChildren(...rows.map((row) => row.element));
    made.hidden = rows.length === 0;
  });
  session.stateChanged.on(showWeights);
  session.frameChanged.on(showWeights);
  return made;
}
