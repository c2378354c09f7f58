// Inspect's sections on the whole model: its figures, its place and its clips.
import type { Model } from '../draw/model';
import { itemAt } from '../lists';
import type { RecipeStep, Warning } from '../server/types';
import type { Session } from '../session';
import { button, figures, form, note, numberInput, section, withUnit } from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted, formatBytes, formatCount, formatLength } from '../ui/format';
import { NameField } from '../ui/name-field';
import { WarningList } from '../ui/warnings';
import { StepRunner, numbered } from './step-runner';

type Row = [string, string];

/** The routes whose warnings stand beside their own controls. */
const SHOWN_ELSEWHERE = new Set(['step', 'rig', 'simulate', 'optimize', 'save']);

function sizeOf({ scene: { info: { bounds } } }: Model): number[] | null {
  return bounds && bounds.max.map((high, axis) => high - itemAt(bounds.min, axis));
}

/** Rows for those of the counts that are not 0. */
function countRows(counts: Record<string, number>): Row[] {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => [name, formatCount(count)]);
}

function modelRows(model: Model): Row[] {
  const { format, bytes, counts } = model.scene.info;
  const size = sizeOf(model);
  return [
    ['File', `${format}, ${formatBytes(bytes.file)}`],
    ['Size', size ? formatLength(...size) : 'none'],
    ...countRows({
      Triangles: counts.triangles,
      'Triangles drawn': counts.drawn_triangles === counts.triangles ? 0 : counts.drawn_triangles,
      Lines: counts.lines,
      Points: counts.points,
      Vertices: counts.vertices,
      Meshes: counts.meshes,
      Materials: counts.materials,
      Images: counts.images,
      Bones: model.scene.bones.length,
      Clips: counts.clips,
    }),
  ];
}

function pageWarnings({ textures: { undecodedCount } }: Model): Warning[] {
  const message = `This browser cannot show ${counted(undecodedCount, 'image')}. Saving keeps all.`;
  const warning = { code: 'image-not-shown', message, count: 1, cause: 'open' };
  return undecodedCount > 0 ? [warning] : [];
}

/** The model's figures, and what reading its file warned of. */
export function modelSection(session: Session): HTMLElement {
  const facts = box('stack');
  const warnings = new WarningList();
  session.modelChanged.on(() => { facts.replaceChildren(figures(modelRows(session.model))); });
  let firstRevision: number | undefined;
  session.stateChanged.on(() => {
    // No section shows the warnings of a step that ran before the page was loaded.
    firstRevision ??= session.state.scene_revision;
    const hasSteps = session.state.scene_revision === firstRevision;
    const own = session.state.warnings.filter(({ cause }) => (
      !SHOWN_ELSEWHERE.has(cause) || (hasSteps && cause === 'step')));
    warnings.show([...own, ...pageWarnings(session.model)]);
  });
  return section('Model', facts, warnings.element);
}

export function placementSection(session: Session): HTMLElement {
  const steps = new StepRunner(session);
  const height = numberInput(1, 1e-6, 1e9);
  height.setAttribute('aria-label', 'Height');
  session.modelChanged.on(() => {
    height.valueAsNumber = Number((sizeOf(session.model)?.[1] ?? 1).toPrecision(4));
  });
  const scale = (): void => {
    const length = height.valueAsNumber;
    steps.editAsJob('scaling', () => ({ step: 'height', length }));
  };
  const place = (text: string, label: string, step: RecipeStep, title: string): HTMLElement => (
    Object.assign(button(text, () => { steps.editAsJob(label, () => step); }), { title })
  );
  const turn = (turning: string): RecipeStep => ({ step: 'transform', matrix: `turn:${turning}` });
  return section(
    'Placement',
    box(
      'row',
      place('Z up to Y up', 'turning', turn('1,0,0,-90'), 'Right a model that was made with Z up'),
      place('Turn 90°', 'turning', turn('0,1,0,90'), 'Turn the model about the vertical'),
    ),
    box(
      'row',
      place('Ground', 'grounding', { step: 'ground' }, 'Stand the model on y = 0'),
      place('Centre', 'centring', { step: 'center' }, 'Move its middle over the origin'),
    ),
    form(scale, box(
      'row', withUnit(height, 'm'), element('button', { class: 'button' }, 'Scale to height'),
    )),
    steps.element,
  );
}

/** Edits the clip that the timeline shows. It hides itself when there is nothing to show. */
export function clipSection(session: Session): HTMLElement {
  const steps = new StepRunner(session);
  const name = new NameField('Clip name', (clip, text) => {
    steps.edit('rename', () => ({ step: 'rename', name: `clip:${numbered(clip)}=${text}` }));
  });
  const onClip = (label: string, step: string) => (): void => {
    const clips = numbered(session.pose.clip ?? 0);
    steps.editAsJob(label, () => ({ step, clips }));
  };
  const inPlace = button('Play in place', onClip('play in place', 'in-place'));
  inPlace.title = 'Take the root’s travel along the ground out of the clip';
  const remove = button('Remove clip', onClip('removal', 'remove-clips'), { symbol: 'remove' });
  const controls = box('stack', name.element, box('row', inPlace, remove));
  const advice = note('Choose a clip in the timeline to rename or remove it.');
  const made = section('Clip', advice, controls, steps.element);
  const show = (): void => {
    const { pose: { clip }, model: { scene: { clips } } } = session;
    made.hidden = clips.length === 0;
    advice.hidden = clip !== null;
    controls.hidden = clip === null;
    if (clip !== null) {
      name.show(clip, clips[clip]?.name ?? '');
    }
  };
  session.poseChanged.on(show);
  session.stateChanged.on(show);
  return made;
}
