import type { Session } from '../session';
import { Slider, button, section } from '../ui/controls';
import { box } from '../ui/dom';

/** A slider for each morph target. It hides itself when there are none. */
export function morphSection(session: Session): HTMLElement {
  const list = box('stack');
  const setWeight = (name: string, weight?: number): void => {
    session.changeFrame('morph', { name, weight }, `morph ${name}`);
  };
  const release = button('Reset morph targets', () => {
    for (const { name } of session.state.morphs) {
      setWeight(name);
    }
    session.refreshState();
  });
  const made = section('Morph targets', list, release);
  let sliders: { name: string; stored: number; slider: Slider }[] = [];

  session.modelChanged.on(() => {
    sliders = session.model.scene.morphs.map(({ name, weight }) => {
      const slider = new Slider(name, {
        min: Math.min(weight, 0),
        max: Math.max(weight, 1),
        value: weight,
        onInput: (value) => { setWeight(name, value); },
      });
      slider.input.addEventListener('change', () => { session.refreshState(); });
      return { name, stored: weight, slider };
    });
    list.replaceChildren(...sliders.map(({ slider }) => slider.element));
    made.hidden = sliders.length === 0;
  });
  session.stateChanged.on(() => {
    const set = new Map(session.state.morphs.map(({ name, weight }) => [name, weight]));
    release.hidden = set.size === 0;
    // The slider that is being dragged may be ahead of the state.
    for (const { name, stored, slider } of sliders) {
      if (slider.input !== document.activeElement) {
        slider.value = set.get(name) ?? stored;
      }
    }
  });
  return made;
}
