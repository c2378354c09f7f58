import { Color } from 'three';
import type { SceneMaterial } from '../server/types';
import type { Session } from '../session';
import { Slider, button, checkbox, dropdown, field, section } from '../ui/controls';
import { box, element } from '../ui/dom';
import { NameField } from '../ui/name-field';
import { StepRunner, numbered } from './step-runner';

const ALPHA_MODES = { opaque: 'Opaque', mask: 'Cut out', blend: 'Blended' };

/** By their keys in the `material` step. */
const MAPS: Record<string, { label: string; slot: string }> = {
  'color-map': { label: 'Colour', slot: 'baseColorTexture' },
  'normal-map': { label: 'Normal', slot: 'normalTexture' },
  'roughness-map': { label: 'Roughness', slot: 'metallicRoughnessTexture' },
  'metallic-map': { label: 'Metallic', slot: 'metallicRoughnessTexture' },
  'occlusion-map': { label: 'Occlusion', slot: 'occlusionTexture' },
  'emissive-map': { label: 'Emissive', slot: 'emissiveTexture' },
};

/** glTF's, which a mesh with no material has. */
const DEFAULT_MATERIAL: SceneMaterial = {
  name: 'Default', base_color: [1, 1, 1, 1], metallic: 1, roughness: 1, emissive: [0, 0, 0],
  alpha_mode: 'opaque', alpha_cutoff: 0.5, double_sided: false, unlit: false, slots: [],
  parameters: [],
};

function hexOf(linear: number[]): string {
  return `#${new Color().fromArray(linear).getHexString()}`;
}

/** Edits one material, which follows the selection. */
export class MaterialSection {
  readonly element: HTMLElement;
  private readonly list = dropdown('Material', {});
  private readonly name: NameField;
  private readonly map = dropdown('Map', Object.fromEntries(
    Object.entries(MAPS).map(([key, { label }]) => [key, label]),
  ));

  private readonly removeMap = button('Remove map', () => { this.set(this.map.value, 'none'); });
  private readonly steps: StepRunner;
  /** Each puts a material's value into its control. */
  private readonly fillers: ((material: SceneMaterial) => void)[] = [];

  constructor(private readonly session: Session) {
    this.steps = new StepRunner(session);
    this.name = new NameField('Material name', (index, name) => {
      const step = { step: 'rename', name: `material:${numbered(index)}=${name}` };
      this.steps.edit('rename', () => step);
    });
    this.element = section(
      'Material',
      this.list,
      this.name.element,
      this.colorField('Colour', 'color', (material) => material.base_color),
      this.colorField('Emissive', 'emissive', (material) => material.emissive),
      this.slider('Metallic', 'metallic', (material) => material.metallic),
      this.slider('Roughness', 'roughness', (material) => material.roughness),
      this.slider('Opacity', 'alpha', (material) => material.base_color[3]),
      this.alphaField(),
      box(
        'row',
        this.switchField('Double-sided', 'double-sided', (material) => material.double_sided),
        this.switchField('Unlit', 'unlit', (material) => material.unlit),
      ),
      ...this.mapControls(),
      this.steps.element,
    );
    this.list.addEventListener('change', () => { this.show(); });
    this.followSession();
  }

  show(): void {
    const { materials } = this.session.model.scene;
    const material = materials[this.list.selectedIndex] ?? DEFAULT_MATERIAL;
    this.name.element.hidden = materials.length === 0;
    this.name.show(this.list.selectedIndex, material.name ?? '');
    const slot = MAPS[this.map.value]?.slot;
    this.removeMap.disabled = !material.slots.some(({ name }) => name === slot);
    for (const fill of this.fillers) {
      fill(material);
    }
  }

  private followSession(): void {
    const { session, list } = this;
    let followed: number | null = null;
    session.modelChanged.on(() => {
      const { materials } = session.model.scene;
      const names = materials.map(({ name }, index) => name || `Material ${String(index)}`);
      const place = Math.min(list.selectedIndex, names.length - 1);
      list.replaceChildren(...(names.length > 0 ? names : ['Default']).map((n) => new Option(n)));
      list.selectedIndex = Math.max(place, 0);
      this.element.hidden = session.model.drawables.length === 0;
    });
    session.opened.on(() => { list.selectedIndex = 0; });
    session.selectionChanged.on(() => {
      const { model, selected } = session;
      if (selected !== null && selected !== followed) {
        const used = model.drawablesBelow(selected).flatMap(({ part }) => part.material ?? []);
        if (!used.includes(list.selectedIndex)) {
          list.selectedIndex = used[0] ?? list.selectedIndex;
        }
      }
      followed = selected;
    });
  }

  private stepFor(key: string, value: string): { step: string; set: string } {
    const hasAny = this.session.model.scene.materials.length > 0;
    const subject = hasAny ? numbered(this.list.selectedIndex) : '*';
    return { step: 'material', set: `${subject}:${key}=${value}` };
  }

  private set(key: string, value: string): void {
    const step = this.stepFor(key, value);
    this.steps.edit('material', () => step);
  }

  private colorField(label: string, key: string, of: (m: SceneMaterial) => number[]): HTMLElement {
    const input = element('input', { type: 'color' });
    input.addEventListener('change', () => { this.set(key, input.value); });
    this.fillers.push((material) => { input.value = hexOf(of(material)); });
    return field(label, input);
  }

  private slider(label: string, key: string, of: (m: SceneMaterial) => number): HTMLElement {
    const slider = new Slider(label, { value: 0 });
    slider.input.addEventListener('change', () => { this.set(key, String(slider.value)); });
    this.fillers.push((material) => { slider.value = of(material); });
    return slider.element;
  }

  private switchField(label: string, key: string, of: (m: SceneMaterial) => boolean): HTMLElement {
    const input = element('input');
    input.addEventListener('change', () => { this.set(key, String(input.checked)); });
    this.fillers.push((material) => { input.checked = of(material); });
    return checkbox(label, input);
  }

  private alphaField(): HTMLElement {
    const modes = dropdown('Alpha', ALPHA_MODES);
    modes.addEventListener('change', () => { this.set('alpha-mode', modes.value); });
    this.fillers.push((material) => { modes.value = material.alpha_mode; });
    return field('Alpha', modes);
  }

  private mapControls(): HTMLElement[] {
    const picker = element('input', { type: 'file', hidden: '', 'aria-label': 'Image to use' });
    picker.addEventListener('change', () => {
      for (const file of picker.files ?? []) {
        const step = this.stepFor(this.map.value, file.name);
        this.steps.editAsJob('material', () => step, [{ name: file.name, contents: file }]);
      }
      picker.value = '';
    });
    this.map.addEventListener('change', () => { this.show(); });
    const choose = button('Choose image', () => { picker.click(); });
    return [field('Map', this.map), box('row', choose, this.removeMap), picker];
  }
}
