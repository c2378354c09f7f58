// Builds FBX scenes of one painted triangle.
import { record } from './fbx-encode.mjs';
import { Fbx, convertFbx, doubles, layer } from './fbx.mjs';
import { TRIANGLE } from './samples.mjs';

export const BLENDER = 'Blender (stable FBX IO) - 4.2.0 - 5.12.4';
export const OLD_BLENDER = 'Blender (stable FBX IO) - 2.79 (sub 0) - 3.7.13';

/** A TGA of one row of [red, green, blue, alpha]. */
export function strip(...pixels) {
  const header = [0, 0, 2, ...Array(9).fill(0), pixels.length, 0, 1, 0, 32, 8];
  return Buffer.from([...header, ...pixels.flatMap(([r, g, b, a]) => [b, g, r, a])]);
}

export const grey = (level) => [level, level, level, 255];

export function uvSet(name = 'map1', size = 1, index = 0) {
  const data = [record('Name', [name]), doubles('UV', [0, 0, size, 0, 0, size])];
  return layer('UV', 'ByVertice', 'Direct', data, index);
}

/** The map's image is embedded, or missing if it has no `content`. */
export function addMap(fbx, material, input, { content, properties = {}, records = [] }) {
  const relative = `${fbx.objects.length}.tga`;
  const children = [record('RelativeFilename', [relative]), ...records];
  const texture = fbx.add('Texture', 'texture', '', { properties, children });
  if (content) {
    const video = fbx.add('Video', 'video', 'Clip', { children: [record('Content', [content])] });
    fbx.connect(video, texture);
  }
  fbx.connect(texture, material, input);
}

/** Converts the triangle. `maps` are by the property that they are linked to. */
export async function convertPaint(properties, options = {}) {
  const { maps = {}, layers = [uvSet()], template, ...maker } = options;
  const fbx = Object.assign(new Fbx(), maker);
  if (template) {
    fbx.template('Material', 'FbxSurfacePhong', template);
  }
  const mesh = fbx.mesh('mesh', {}, { geometry: fbx.geometry(TRIANGLE, [[0, 1, 2]], layers) });
  const paint = fbx.material(mesh, 'paint', properties);
  Object.entries(maps).forEach(([input, map]) => addMap(fbx, paint, input, map));
  const model = await convertFbx(fbx);
  const [material] = model.json.materials;
  const defaults = { baseColorFactor: [1, 1, 1, 1], metallicFactor: 1, roughnessFactor: 1 };
  return { ...model, material, pbr: { ...defaults, ...material.pbrMetallicRoughness } };
}

/** Properties under a vendor's prefix, such as "Maya|". */
export function vendor(prefix, properties) {
  const entries = Object.entries(properties).map(([name, value]) => [prefix + name, value]);
  return Object.fromEntries(entries);
}
