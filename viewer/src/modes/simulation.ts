import type { PhysicsSettings, SimulateResult } from '../server/types';
import {
  Slider, checkbox, dropdown, field, form, section, submitButton, withUnit,
} from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted } from '../ui/format';
import { Message } from '../ui/message';
import { warningsOf } from '../ui/warnings';
import type { DocumentPart } from './document-part';
import { numberEntry } from './entry';
import type { Workspace } from './mode';

const RESULT_CLIP = 'simulation';
const DEFAULTS = {
  seconds: 5,
  until_settled: false,
  friction: 0.5,
  restitution: 0,
  ground: true,
  ragdoll: false,
  from: 0,
};

/** The library names a joint by its place in a bodies file, which the user has never seen. */
function inPanelTerms(error: unknown): unknown {
  const found = error instanceof Error && /\/joints\/(\d+)\/?([^:]*): (.*)/.exec(error.message);
  if (!found) {
    return error;
  }
  const [, index, key, cause] = found;
  return `Joint ${String(Number(index) + 1)}: ${[key, cause].join(' ').trim()}`;
}

/** The settings of a simulation, and its run. */
export class Simulation {
  readonly element: HTMLElement;
  readonly form: HTMLFormElement;
  private readonly seconds = numberEntry({ min: 0.1, max: 600, required: '' }, (seconds) => {
    this.set({ seconds });
  });

  private readonly from = numberEntry({ min: 0, required: '' }, (from) => {
    this.set({ from });
    this.showStart();
  });

  private readonly clip = dropdown('Start in', {});
  private readonly start = box(
    'stack',
    field('Start in', this.clip),
    field('Start at', withUnit(this.from.input, 's')),
  );

  private readonly sliders = {
    friction: new Slider('Friction', { max: 1.5, value: DEFAULTS.friction }),
    restitution: new Slider('Bounce', { value: DEFAULTS.restitution }),
  };

  private readonly switches = {
    until_settled: element('input'),
    ground: element('input'),
    ragdoll: element('input'),
  };

  private readonly ragdoll = checkbox('Characters fall as ragdolls', this.switches.ragdoll);
  private readonly message = new Message();

  constructor(
    private readonly workspace: Workspace,
    private readonly part: DocumentPart<'physics'>,
    private readonly hasDynamicBody: () => boolean,
  ) {
    const { sliders, switches } = this;
    this.form = form(
      () => { this.run(); },
      this.ragdoll,
      this.start,
      field('Duration', withUnit(this.seconds.input, 's')),
      checkbox('End early once all is at rest', switches.until_settled),
      box('row wide', sliders.friction.element, sliders.restitution.element),
      checkbox('Floor at the lowest point', switches.ground),
      submitButton('Run simulation', 'play'),
    );
    const warnings = warningsOf(workspace.session, 'simulate');
    this.element = section('Simulation', this.form, this.message.element, warnings);
    for (const [key, slider] of Object.entries(sliders)) {
      slider.input.addEventListener('change', () => { this.set({ [key]: slider.value }); });
    }
    for (const [key, input] of Object.entries(switches)) {
      input.addEventListener('change', () => { this.set({ [key]: input.checked }); });
    }
    this.clip.addEventListener('change', () => {
      this.set({ clip: Number(this.clip.value) });
      this.showStart();
    });
    workspace.session.modelChanged.on(() => { this.listClips(); });
    workspace.session.edited.on(() => { this.message.clear(); });
  }

  /** Whether the view shows the pose that a run starts from, in which joints are placed. */
  get isStartShown(): boolean {
    const { pose: { clip, time }, model } = this.workspace.session;
    if (model.scene.clips[clip ?? -1]?.name === RESULT_CLIP) {
      return time === 0;
    }
    return clip === null || (clip === this.drivingClip && time === this.settings.from);
  }

  private get settings(): PhysicsSettings & typeof DEFAULTS {
    return { ...DEFAULTS, ...this.part.value?.settings };
  }

  private get drivingClip(): number | null {
    const [first] = this.clip.options;
    return this.settings.clip ?? (first ? Number(first.value) : null);
  }

  present(): void {
    const { settings } = this;
    const { bones } = this.workspace.session.model.scene;
    this.seconds.show(settings.seconds);
    this.from.show(settings.from);
    this.clip.value = String(this.drivingClip);
    this.ragdoll.hidden = bones.length === 0 && !settings.ragdoll;
    for (const key of ['friction', 'restitution'] as const) {
      if (!this.sliders[key].input.matches(':active')) {
        this.sliders[key].value = settings[key];
      }
    }
    for (const key of ['until_settled', 'ground', 'ragdoll'] as const) {
      this.switches[key].checked = settings[key];
    }
  }

  showStart(): void {
    const { session, timeline } = this.workspace;
    const clip = this.drivingClip;
    timeline.pause();
    session.setPose({ clip, time: clip === null ? 0 : this.settings.from });
  }

  private listClips(): void {
    const options = this.workspace.session.model.scene.clips.flatMap(({ name }, index) => (
      name === RESULT_CLIP ? [] : new Option(name || `Clip ${String(index)}`, String(index))
    ));
    this.clip.replaceChildren(...options);
    this.start.hidden = options.length === 0;
  }

  private set(change: PhysicsSettings): void {
    this.part.change('physics setting', (physics) => (
      { ...physics, settings: { ...physics?.settings, ...change } }
    ));
  }

  private run(): void {
    const { session, timeline } = this.workspace;
    if (!this.hasDynamicBody()) {
      this.message.fail('Nothing would move. Mark at least one object as dynamic.');
      return;
    }
    this.message.clear();
    session.runJob('Simulating', async () => {
      const options = { seconds: this.settings.seconds };
      const { frames, settled } = await session.edit('simulate', options) as SimulateResult;
      const ending = settled ? 'All has come to rest.' : 'Some bodies are still moving at its end.';
      this.message.tell(`The clip “${RESULT_CLIP}” has ${counted(frames, 'frame')}. ${ending}`);
      timeline.play();
    }, (error) => { this.message.fail(inPanelTerms(error)); });
  }
}
