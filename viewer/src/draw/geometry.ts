import { BufferAttribute, BufferGeometry, DynamicDrawUsage } from 'three';
import type { Part } from '../server/types';

const UV_NAMES = ['uv', 'uv1', 'uv2', 'uv3'];

export function geometryOf(part: Part): BufferGeometry {
  const geometry = new BufferGeometry();
  const add = (name: string, values: Float32Array | null | undefined, width: number): void => {
    if (values) {
      geometry.setAttribute(name, new BufferAttribute(values, width));
    }
  };
  add('position', part.positions, 3);
  add('normal', part.normals, 3);
  add('tangent', part.normals && part.tangents, 4);
  add('color', part.colors, 4);
  UV_NAMES.forEach((name, set) => {
    add(name, part.uvs[set], 2);
  });
  if (part.indices) {
    geometry.setIndex(new BufferAttribute(part.indices, 1));
  }
  return geometry;
}

/**
 * A copy with its own positions, normals and heat-map values; it shares the rest. A frame has no
 * tangents, so the shader works them out.
 */
export function deformableCopy(rest: BufferGeometry): BufferGeometry {
  const geometry = new BufferGeometry().setIndex(rest.index);
  for (const [name, attribute] of Object.entries(rest.attributes)) {
    if (name === 'position' || name === 'normal') {
      const copy = new BufferAttribute(attribute.array.slice(), 3);
      geometry.setAttribute(name, copy.setUsage(DynamicDrawUsage));
    } else if (name !== 'tangent') {
      geometry.setAttribute(name, attribute);
    }
  }
  const heat = new BufferAttribute(new Float32Array(rest.getAttribute('position').count), 1);
  return geometry.setAttribute('heat', heat.setUsage(DynamicDrawUsage));
}

export function overwrite(geometry: BufferGeometry, name: string, values: Float32Array): void {
  const attribute = geometry.getAttribute(name);
  attribute.array.set(values);
  attribute.needsUpdate = true;
}

/** The same triangles, seen from the other side. */
export function reversedIndex(index: BufferAttribute): BufferAttribute {
  return new BufferAttribute(index.array.slice().reverse(), 1);
}
