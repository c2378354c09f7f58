// The light: a photographer's studio, worked out here so that the page needs no image.
import {
  DataTexture, DataUtils, EquirectangularReflectionMapping, HalfFloatType, LinearFilter, MathUtils,
  RGBAFormat, type Texture, Vector3,
} from 'three';

const WIDTH = 128;
const HEIGHT = 64;

const SOFTBOXES = [
  { direction: new Vector3(-0.4, 0.75, 0.7), halfAngle: 0.45, color: new Vector3(6.4, 6.1, 5.6) },
  { direction: new Vector3(1, 0.2, 0.25), halfAngle: 0.55, color: new Vector3(1.1, 1.2, 1.4) },
  { direction: new Vector3(0.1, 0.55, -1), halfAngle: 0.4, color: new Vector3(3.6, 3.7, 4) },
];

function lightFrom(direction: Vector3): Vector3 {
  const walls = MathUtils.lerp(0.16, 0.5, MathUtils.smoothstep(direction.y, -0.5, 0.6));
  const light = new Vector3().setScalar(walls);
  for (const { direction: centre, halfAngle, color } of SOFTBOXES) {
    const outside = MathUtils.smoothstep(direction.angleTo(centre) / halfAngle, 0.7, 1.2);
    light.addScaledVector(color, 1 - outside);
  }
  return light;
}

export function studio(): Texture {
  const texels = new Uint16Array(4 * WIDTH * HEIGHT);
  for (let i = 0; i < WIDTH * HEIGHT; i++) {
    const longitude = 2 * Math.PI * ((i % WIDTH + 0.5) / WIDTH - 0.5);
    const latitude = Math.PI * ((Math.floor(i / WIDTH) + 0.5) / HEIGHT - 0.5);
    const direction = new Vector3(Math.cos(longitude), Math.tan(latitude), Math.sin(longitude));
    const light = lightFrom(direction.normalize());
    texels.set([...light, 1].map((value) => DataUtils.toHalfFloat(value)), 4 * i);
  }
  const texture = new DataTexture(texels, WIDTH, HEIGHT, RGBAFormat, HalfFloatType);
  texture.mapping = EquirectangularReflectionMapping;
  texture.magFilter = LinearFilter;
  texture.minFilter = LinearFilter;
  texture.needsUpdate = true;
  return texture;
}
