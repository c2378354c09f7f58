// Textured cards, and pictures for them, for the tests of writing KTX2.
import { dataUri } from './builder.mjs';
import { paint, toPng } from './pictures.mjs';
import { addTexture, mesh, seeded } from './samples.mjs';

/** Smooth colours under a grain of brightness. */
export function photo(width, height, alphaAt = () => 255) {
  const random = seeded(7);
  return paint(width, height, (x, y) => {
    const grain = 12 * random();
    return [120 + x + grain, 40 + y + grain, 30 + grain, alphaAt(x, y)];
  });
}

/** Each channel has a wave of its own, which ETC1S cannot follow. */
export const waves = (side) => paint(side, side, (x, y) => [
  128 + 60 * Math.sin(x / 2), 128 + 60 * Math.sin(y / 2.3), 225 - x / 4,
]);

/** A square that faces +Z. Each picture is an image and a texture. */
export function card(pictures, material) {
  const [first, ...others] = [pictures].flat().map(
    (picture) => ({ name: 'wall', uri: dataUri(toPng(picture), 'image/png') }),
  );
  const gltf = addTexture(mesh([0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0], [0, 1, 2, 0, 2, 3]), first);
  gltf.attribute('TEXCOORD_0', 'VEC2', [0, 1, 1, 1, 1, 0, 0, 0]);
  gltf.attribute('NORMAL', 'VEC3', Array(4).fill([0, 0, 1]).flat());
  others.forEach((image) => gltf.add('textures', { source: gltf.add('images', image) }));
  gltf.json.materials[0] = material ?? gltf.json.materials[0];
  gltf.use(...Object.keys(material?.extensions ?? {}));
  return gltf;
}
