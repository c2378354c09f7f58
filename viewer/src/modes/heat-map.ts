import type { BufferAttribute } from 'three';
import { HEAT_COLORS, PLAIN_CLAY, clay } from '../draw/clay';
import { type Look, type Model, partKey } from '../draw/model';
import { itemAt } from '../lists';
import type { Weights } from '../server/types';
import { box, element } from '../ui/dom';

const HEAT = clay(...HEAT_COLORS);

export function heatLook(model: Model): Look {
  return (drawable) => (model.isSkinned(drawable) && drawable.isDeformable ? HEAT : PLAIN_CLAY);
}

export function heatLegend(): HTMLElement {
  const bar = box('ramp');
  bar.style.background = `linear-gradient(to right, ${HEAT_COLORS.join()})`;
  const marks = ['0', 'Weight', '1'].map((text) => element('span', {}, text));
  return box('legend', bar, ...marks);
}

function heatByPart(model: Model): Map<string, BufferAttribute> {
  const deformable = model.drawables.filter((drawable) => drawable.isDeformable);
  return new Map(deformable.map(({ source, geometry }) => (
    [partKey(source.node, source.partIndex), geometry.getAttribute('heat') as BufferAttribute]
  )));
}

export function clearHeat(model: Model): void {
  for (const heat of heatByPart(model).values()) {
    heat.array.fill(0);
    heat.needsUpdate = true;
  }
}

export function writeHeat(model: Model, { parts }: Weights): void {
  const attributes = heatByPart(model);
  for (const { node, part, vertices, values } of parts) {
    const heat = attributes.get(partKey(node, part));
    if (heat) {
      values.forEach((value, i) => heat.setX(vertices ? itemAt(vertices, i) : i, value));
      heat.needsUpdate = true;
    }
  }
}
