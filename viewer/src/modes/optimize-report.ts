import type { OptimizeResult, Sizes } from '../server/types';
import { figures, note } from '../ui/controls';
import { box, element } from '../ui/dom';
import { counted, formatBytes, formatLength, formatPercent } from '../ui/format';

const KINDS: [label: string, bytesOf: (sizes: Sizes) => number][] = [
  ['Geometry', ({ geometry }) => geometry],
  ['Motion', ({ motion }) => motion],
  ['Images', ({ images }) => images],
  ['JSON', (sizes) => Math.max(sizes.total - sizes.geometry - sizes.motion - sizes.images, 0)],
  ['Whole GLB', ({ total }) => total],
  ['GPU textures', (sizes) => sizes.texture_memory],
];

function sizeTable({ before, after }: OptimizeResult): HTMLElement {
  const headings = ['Size', 'Before', 'After'].map((text) => element('th', { scope: 'col' }, text));
  const kinds = KINDS.filter(([, bytesOf]) => bytesOf(before) + bytesOf(after) > 0);
  const rows = kinds.map(([label, bytesOf]) => element(
    'tr',
    {},
    element('th', { scope: 'row' }, label),
    element('td', {}, formatBytes(bytesOf(before))),
    element('td', {}, formatBytes(bytesOf(after))),
  ));
  return element('table', {}, element('tr', {}, ...headings), ...rows);
}

function errorRows(result: OptimizeResult): [string, string][] {
  const rows: [string, string][] = [
    ['Position error', formatLength(result.position_error)],
    ['Normal error', `${result.normal_error_degrees.toFixed(2)}°`],
  ];
  if (result.before.motion > 0) {
    rows.push(['Motion error', formatLength(result.motion_error)]);
  }
  if (result.triangles < result.triangles_before) {
    rows.push(['Simplifying error', formatLength(result.simplify_error)]);
  }
  return rows;
}

export function report(result: OptimizeResult): HTMLElement[] {
  const { after, source, compression, reasons } = result;
  const opened = `${formatBytes(source.bytes)} ${source.format} file`;
  const share = `${formatPercent(after.total / source.bytes)} of the ${opened} · ${compression}`;
  const headline = box('headline', element('strong', {}, formatBytes(after.total)), share);
  const why = box('stack reasons', ...reasons.map(note));
  return [headline, sizeTable(result), figures(errorRows(result)), why];
}

/** The labels of the two halves of the view. */
export function sideLabels(result: OptimizeResult): HTMLElement[] {
  const label = (title: string, bytes: number, triangles: number): HTMLElement => {
    const facts = `${formatBytes(bytes)} · ${counted(triangles, 'triangle')}`;
    return box('side', element('p', {}, element('strong', {}, title), facts));
  };
  return [
    label('Before', result.before.total, result.triangles_before),
    label('After', result.after.total, result.triangles),
  ];
}
