import { Vector3 } from 'three';
import type { Model } from '../draw/model';
import { hitsAlong } from '../draw/picking';
import type { Drawable } from '../draw/drawable';
import type { Warning } from '../server/types';
import { figures, note, section } from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted, formatBytes, formatCount, formatLength } from '../ui/format';
import { icon } from '../ui/icons';
import type { Pointer } from '../ui/pointer';
import type { TreeSource } from '../ui/tree';
import type { Mode, Presentation, Workspace } from './mode';
import { morphSection } from './morphs';
import { lazyTree } from './trees';

type Row = [string, string];

/** Figures, warnings and morph targets. */
export class InspectMode implements Mode {
  readonly label = 'Inspect';
  readonly symbol = 'inspect';
  readonly panel: HTMLElement;
  private readonly summary = box('sections');
  private readonly warnings = box('sections');
  private readonly tree: () => TreeSource;

  constructor(private readonly workspace: Workspace) {
    this.tree = lazyTree(workspace.session, 'nodes');
    this.panel = box('sections', this.summary, this.warnings, morphSection(workspace.session));
  }

  present(): Presentation {
    const { model, selected, state } = this.workspace.session;
    this.summary.replaceChildren(
      section('Model', figures(modelRows(model))),
      selected === null ? '' : section('Selection', figures(nodeRows(model, selected))),
    );
    this.warnings.replaceChildren(warningSection([...state.warnings, ...pageWarnings(model)]));
    return {
      hint: 'Drag to orbit · Right drag to pan · Click to select',
      tree: this.tree(),
      highlighted: selected,
    };
  }

  click({ pixel }: Pointer): void {
    const { session, sceneView } = this.workspace;
    const [hit] = hitsAlong(sceneView.orbit.rayThrough(pixel), session.model.drawables);
    session.select(hit?.drawable.node ?? null);
  }
}

/** Rows for those of the counts that are not 0. */
function countRows(counts: Record<string, number>): Row[] {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => [name, formatCount(count)]);
}

function modelRows({ scene }: Model): Row[] {
  const { format, bytes, bounds, counts } = scene.info;
  const size = bounds && new Vector3(...bounds.max).sub(new Vector3(...bounds.min));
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
      Bones: scene.bones.length,
      Clips: counts.clips,
    }),
  ];
}

function triangleCount({ part, isSurface, source }: Drawable): number {
  const corners = part.indices?.length ?? part.positions.length / 3;
  return isSurface ? corners / 3 * (source.instances?.count ?? 1) : 0;
}

function nodeRows(model: Model, node: number): Row[] {
  const drawables = model.drawablesBelow(node);
  const position = new Vector3().setFromMatrixPosition(model.matrixOf(node)).toArray();
  const rows: Row[] = [
    ['Name', model.nameOf(node)],
    ['Position', position.map((metres) => String(Number(metres.toFixed(3)))).join(', ')],
  ];
  if (drawables.length > 0) {
    const materials = [...new Set(drawables.flatMap(({ part }) => part.material ?? []))];
    const only = materials.length === 1 && model.scene.materials[materials[0] ?? 0]?.name;
    rows.push(
      ['Size', formatLength(...model.bounds(drawables).getSize(new Vector3()))],
      ['Triangles', formatCount(drawables.reduce((sum, each) => sum + triangleCount(each), 0))],
      only ? ['Material', only] : ['Materials', formatCount(materials.length)],
    );
  }
  return rows;
}

function pageWarnings({ textures: { undecodedCount } }: Model): Warning[] {
  const message = `This browser cannot show ${counted(undecodedCount, 'image')}. Saving keeps all.`;
  return undecodedCount > 0
    ? [{ code: 'image-not-shown', message, count: 1, cause: 'open' }]
    : [];
}

function warningSection(warnings: Warning[]): HTMLElement {
  const items = warnings.map(({ code, message, count }) => {
    const title = element('strong', {}, count > 1 ? `${code} × ${formatCount(count)}` : code);
    return element('li', {}, icon('warning'), title, element('p', {}, message));
  });
  const list = element('ul', { class: 'warnings' }, ...items);
  return section('Warnings', items.length > 0 ? list : note('None.'));
}
