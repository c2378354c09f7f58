// What a viewer would show of a flat model that lies in the plane z = 0.
import { readPicture } from './pictures.mjs';
import { atCorners } from './plain.mjs';
import { imageBytes } from './reader.mjs';

const cross = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);

function uvAt(model, set, point) {
  const [positions, uvs] = ['POSITION', `TEXCOORD_${set}`].map((name) => atCorners(model, name));
  for (let i = 0; i < positions.length; i += 3) {
    const [a, b, c] = positions.slice(i, i + 3);
    const weights = [cross(point, b, c), cross(a, point, c), cross(a, b, point)]
      .map((area) => area / cross(a, b, c));
    if (weights.every((weight) => weight >= -1e-9)) {
      return [0, 1].map((k) => weights.reduce((sum, weight, n) => sum + weight * uvs[i + n][k], 0));
    }
  }
  throw new Error(`no face lies at ${point}`);
}

/** A function from x and y to the nearest texel of a slot, by KHR_texture_transform. */
export function texelsOf(model, slot) {
  const { source, sampler } = model.json.textures[slot.index];
  const { width, height, data } = readPicture(imageBytes(model, source));
  const { wrapS, wrapT } = model.json.samplers?.[sampler] ?? {};
  const { offset = [0, 0], scale = [1, 1], rotation = 0 } =
    slot.extensions?.KHR_texture_transform ?? {};
  const index = (t, size, wrap) =>
    Math.max(0, Math.min(size - 1, Math.floor(size * (wrap === 33071 ? t : t - Math.floor(t)))));
  return (x, y) => {
    const [u, v] = uvAt(model, slot.texCoord ?? 0, [x, y]).map((value, k) => value * scale[k]);
    const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
    const at = 4 * (index(cos * u + sin * v + offset[0], width, wrapS) +
      width * index(cos * v - sin * u + offset[1], height, wrapT));
    return [...data.subarray(at, at + 4)];
  };
}
