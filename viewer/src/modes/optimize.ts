import { Model } from '../draw/model';
import type { OptimizeResult } from '../server/types';
import {
  Slider, button, dropdown, field, form, note, numberInput, section, submitButton, withUnit,
} from '../ui/controls';
import { box } from '../ui/dom';
import { download } from '../ui/files';
import { formatPercent } from '../ui/format';
import { Message } from '../ui/message';
import type { Shortcut } from '../ui/shortcuts';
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
  ktx2: 'KTX2', etc1s: 'KTX2, all ETC1S', uastc: 'KTX2, all UASTC',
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
  private readonly downloadButton = button('Download optimised', () => { this.download(); }, {
    symbol: 'download',
  });

  private optimized: Model | null = null;
  private isCurrent = false;

  constructor(private readonly workspace: Workspace) {
    const { session } = workspace;
    this.imageSize.value = '';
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
    this.panel = box(
      'sections',
      section('Settings', this.settings, this.message.element),
      section('Result', this.outcome),
    );
    this.triangles.addEventListener('input', () => {
      this.share.value = (this.triangles.valueAsNumber || 0) / Math.max(this.triangleCount(), 1);
    });
    session.modelChanged.on(() => { this.resetSettings(); });
    session.edited.on(() => { this.forget(); });
    session.frameChanged.on(() => { this.followPose(); });
    this.forget();
  }

  present(): Presentation {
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

  private resetSettings(): void {
    const count = this.triangleCount();
    this.triangles.max = String(count);
    this.triangles.valueAsNumber = count;
    this.triangles.disabled = count === 0;
    this.share.input.disabled = count === 0;
    this.share.value = 1;
    this.imageFields.hidden = this.workspace.session.model.scene.info.counts.images === 0;
  }

  /** The server drops its result at any edit. */
  private forget(): void {
    if (this.optimized) {
      this.workspace.display.compareWith(null);
      this.optimized.dispose();
      this.optimized = null;
    }
    this.message.clear();
    this.captions.replaceChildren();
    this.outcome.replaceChildren(note('Optimise to see the model before and after, side by side.'));
  }

  private followPose(): void {
    const { session, sceneView } = this.workspace;
    if (this.isCurrent && this.optimized) {
      session.queue.addNewest('optimized frame', async () => {
        this.optimized?.setFrame(await session.client.packet('frame', OPTIMIZED));
        sceneView.invalidate();
      });
    }
  }

  private run(): void {
    const { session, display } = this.workspace;
    const triangles = this.triangles.valueAsNumber;
    const options = {
      compress: this.codec.value,
      tolerance: this.tolerance.value === '' ? undefined : this.tolerance.valueAsNumber,
      triangles: triangles < this.triangleCount() ? triangles : undefined,
      textures: this.imageFormat.value,
      max_texture: this.imageSize.value || undefined,
    };
    this.message.clear();
    session.runJob('Optimising', async () => {
      const result = await session.edit('optimize', options) as OptimizeResult;
      this.optimized = await Model.load(session.client, OPTIMIZED);
      display.compareWith(this.isCurrent ? this.optimized : null);
      this.captions.replaceChildren(...sideLabels(result));
      this.outcome.replaceChildren(...report(result), this.downloadButton);
      this.downloadButton.scrollIntoView({ block: 'nearest' });
      this.workspace.refresh();
    }, (error) => { this.message.fail(error); });
  }

  private download(): void {
    const { session } = this.workspace;
    session.runJob(
      'Saving',
      () => download(session, { ...OPTIMIZED, format: 'glb' }, '-optimised.glb'),
      (error) => { this.message.fail(error); },
    );
  }
}
