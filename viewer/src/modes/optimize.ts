import { Model } from '../draw/model';
import type { Options } from '../server/client';
import type { OptimizeResult, OptimizeSettings } from '../server/types';
import {
  Slider, button, dropdown, field, form, note, numberInput, section, submitButton, withUnit,
} from '../ui/controls';
import { box } from '../ui/dom';
import { formatPercent } from '../ui/format';
import { Message } from '../ui/message';
import { showRecipe } from '../ui/recipe';
import { download } from '../ui/saving';
import type { Shortcut } from '../ui/shortcuts';
import { WarningList, warningsOf } from '../ui/warnings';
import type { Mode, Presentation, Workspace } from './mode';
import { report, sideLabels } from './optimize-report';

const OPTIMIZED = { of: 'optimized' };

const CODECS = {
  auto: 'Smallest download',
  meshopt: 'Meshopt',
  draco: 'Draco',
  quantize: 'Quantised',
  none: 'None',
};
const IMAGE_FORMATS = {
  keep: 'Keep format', webp: 'WebP', jpeg: 'JPEG', png: 'PNG',
  ktx2: 'KTX2, for the GPU', etc1s: 'KTX2, all ETC1S', uastc: 'KTX2, all UASTC',
};
const IMAGE_SIZES = { 512: '512 px', 1024: '1024 px', 2048: '2048 px', 4096: '4096 px', '': 'Any' };

/** Makes a small file, and shows it beside the model. */
export class OptimizeMode implements Mode {
  readonly label = 'Optimise';
  readonly symbol = 'optimize';
  readonly panel: HTMLElement;
  readonly captions = box('sides');
  readonly shortcuts: Shortcut[] = [
    { keys: 'R', label: 'Run', action: () => { this.settings.requestSubmit(); } },
  ];

  private readonly codec = dropdown('Codec', CODECS);
  private readonly tolerance = numberInput(0.025, 0.0001, 10);
  private readonly triangles = numberInput(0, 1, 1);
  private readonly share = new Slider('Share kept', {
    min: 0.01,
    value: 1,
    format: formatPercent,
    onInput: (share) => { this.triangles.valueAsNumber = Math.ceil(share * this.triangleCount()); },
  });

  private readonly imageFormat = dropdown('Images', IMAGE_FORMATS);
  private readonly imageSize = dropdown('Largest side', IMAGE_SIZES);
  private readonly imageFields = box(
    'stack',
    field('Images', this.imageFormat),
    field('Largest side', this.imageSize),
  );

  private readonly settings: HTMLFormElement;
  private readonly message = new Message();
  private readonly outcome = box('stack');
  private readonly saveWarnings = new WarningList();
  private readonly resultControls: HTMLElement;
  /** By the options of the `optimize` route. */
  private readonly inputs = {
    compress: this.codec,
    tolerance: this.tolerance,
    triangles: this.triangles,
    textures: this.imageFormat,
    max_texture: this.imageSize,
  };

  private optimized: Model | null = null;
  /** As JSON, so that a state that changes neither disturbs neither. */
  private shownSettings = '';
  private shownResult = '';
  /** How many of the form's changes the document has yet to take. */
  private storing = 0;
  private isCurrent = false;

  constructor(private readonly workspace: Workspace) {
    const { session } = workspace;
    Object.assign(this.tolerance, { value: '', required: false, placeholder: 'auto' });
    this.triangles.step = '1';
    this.settings = form(
      () => { this.run(); },
      field('Codec', this.codec),
      field('Tolerance', withUnit(this.tolerance, '%')),
      field('Triangles', this.triangles),
      this.share.element,
      this.imageFields,
      submitButton('Optimise and compare', 'optimize'),
    );
    this.tolerance.title = 'How far rounding may move a vertex, as a share of the model’s '
      + 'diagonal. Left empty, it is 0.025%, and less for small pieces and close surfaces';
    this.resultControls = box(
      'stack',
      warningsOf(session, 'optimize'),
      button('Download optimised', () => { this.download(); }, { symbol: 'download' }),
      this.saveWarnings.element,
      button('Copy recipe', () => { showRecipe(session, OPTIMIZED); }, { symbol: 'copy' }),
    );
    this.panel = box(
      'sections',
      section('Settings', this.settings, this.message.element),
      section('Result', this.outcome, this.resultControls),
    );
    this.settings.addEventListener('change', () => { this.storeSettings(); });
    this.triangles.addEventListener('input', () => {
      this.share.value = (this.triangles.valueAsNumber || 0) / Math.max(this.triangleCount(), 1);
    });
    session.modelChanged.on(() => {
      this.shownSettings = '';
      this.shownResult = '';
    });
    session.frameChanged.on(() => { this.followPose(); });
  }

  present(): Presentation {
    this.showSettings();
    this.showResult();
    if (!this.isCurrent) {
      this.isCurrent = true;
      this.workspace.display.compareWith(this.optimized);
      this.followPose();
    }
    const hint = this.optimized ? 'Drag either side: both have one camera' : 'Drag to orbit';
    return { hint, tree: null };
  }

  leave(): void {
    this.isCurrent = false;
    this.workspace.display.compareWith(null);
  }

  private triangleCount(): number {
    return this.workspace.session.model.scene.info.counts.triangles;
  }

  private defaults(): OptimizeSettings {
    return { compress: 'auto', textures: 'keep', triangles: this.triangleCount() };
  }

  /** The form's choices that are not the defaults. */
  private chosen(): OptimizeSettings {
    const defaults = this.defaults();
    return Object.fromEntries(Object.entries(this.inputs)
      .filter(([key, { value }]) => value !== '' && value !== String(defaults[key]))
      .map(([key, { value }]) => [key, value]));
  }

  private storeSettings(): void {
    if (this.settings.checkValidity()) {
      const chosen = this.chosen();
      const settings = Object.keys(chosen).length > 0 ? chosen : null;
      this.shownSettings = JSON.stringify(settings);
      this.storing++;
      const { session } = this.workspace;
      session.changePart('settings', 'settings', () => settings);
      session.queue.add(() => { this.storing--; });
    }
  }

  private showSettings(): void {
    const { state: { settings }, model } = this.workspace.session;
    if (this.storing > 0 || JSON.stringify(settings) === this.shownSettings) {
      return;
    }
    this.shownSettings = JSON.stringify(settings);
    const values = { ...this.defaults(), ...settings };
    for (const [key, input] of Object.entries(this.inputs)) {
      input.value = String(values[key] ?? '');
    }
    const count = this.triangleCount();
    this.triangles.max = String(count);
    this.triangles.valueAsNumber = Math.min(this.triangles.valueAsNumber, count);
    this.triangles.disabled = count === 0;
    this.share.input.disabled = count === 0;
    this.share.value = count > 0 ? this.triangles.valueAsNumber / count : 1;
    this.imageFields.hidden = model.scene.info.counts.images === 0;
  }

  /** The result is the document's, so it may be another tab's, or from before a reload. */
  private showResult(): void {
    const { session, display } = this.workspace;
    const result = session.state.optimized;
    if (JSON.stringify(result) === this.shownResult) {
      return;
    }
    this.shownResult = JSON.stringify(result);
    display.compareWith(null);
    this.optimized?.dispose();
    this.optimized = null;
    this.message.clear();
    this.saveWarnings.show([]);
    this.resultControls.hidden = result === null;
    this.captions.replaceChildren();
    this.outcome.replaceChildren(...(result
      ? report(result)
      : [note('Optimise to see the model before and after, side by side.')]));
    if (result) {
      session.queue.addNewest('optimized model', () => this.loadResult(result));
    }
  }

  private async loadResult(result: OptimizeResult): Promise<void> {
    const { session, display } = this.workspace;
    // An edit that was waiting may have dropped it.
    if (JSON.stringify(session.state.optimized) === JSON.stringify(result)) {
      const model = await Model.load(session.client, OPTIMIZED);
      this.optimized?.dispose();
      this.optimized = model;
      display.compareWith(this.isCurrent ? model : null);
      this.captions.replaceChildren(...sideLabels(result));
      this.workspace.refresh();
    }
  }

  private followPose(): void {
    const { session, sceneView } = this.workspace;
    if (this.isCurrent && this.optimized) {
      session.queue.addNewest('optimized frame', async () => {
        if (session.state.optimized) {
          this.optimized?.setFrame(await session.client.packet('frame', OPTIMIZED));
          sceneView.invalidate();
        }
      });
    }
  }

  private run(): void {
    const { session } = this.workspace;
    const options = Object.entries(this.chosen()).map(([key, value]) => [key, String(value)]);
    this.message.clear();
    session.runJob('Optimising', async () => {
      await session.edit('optimize', Object.fromEntries(options) as Options);
      this.outcome.scrollIntoView({ block: 'start' });
    }, (error) => { this.message.fail(error); });
  }

  private download(): void {
    const { session } = this.workspace;
    session.runJob('Saving', async () => {
      await download(session, { ...OPTIMIZED, format: 'glb' }, '-optimised.glb');
      this.saveWarnings.show(session.warningsOf('save'));
    }, (error) => { this.message.fail(error); });
  }
}
