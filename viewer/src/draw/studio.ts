// Image-based lighting from a procedural studio environment, so that the page needs no image.
import {
  BackSide, BoxGeometry, CubeCamera, HalfFloatType, LinearMipmapLinearFilter, Mesh, PMREMGenerator,
  ShaderMaterial, type Texture, WebGLCubeRenderTarget, type WebGLRenderer,
} from 'three';

const SIZE = 128;
const LEVELS = 5;

const VERTEX_SHADER = `
  varying vec3 vDirection;

  void main() {
    vDirection = position;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

// Lights and reflections are both spherical Gaussians, so blurring one by the other adds their
// spreads. The widest, 0.47, is that of a matt surface's cosine.
const FRAGMENT_SHADER = `
  uniform float roughness;
  varying vec3 vDirection;

  vec3 areaLight(vec3 direction, float blur, vec3 centre, float spread, vec3 color) {
    float blurred = spread + blur;
    return color * spread / blurred * exp((dot(direction, normalize(centre)) - 1.0) / blurred);
  }

  void main() {
    vec3 direction = normalize(vDirection);
    float blur = min(2.0 * pow(roughness, 4.0), 0.47);
    float horizon = 0.25 + 2.0 * blur;
    vec3 light = vec3(mix(0.15, 0.3, smoothstep(-horizon, horizon, direction.y)));
    light += areaLight(direction, blur, vec3(-0.2, 0.8, 0.75), 0.06, vec3(8.2, 7.9, 7.4));
    light += areaLight(direction, blur, vec3(1.0, 0.15, 0.2), 0.12, vec3(0.75, 0.8, 0.95));
    light += areaLight(direction, blur, vec3(0.0, 0.5, -1.0), 0.05, vec3(3.6, 3.7, 4.0));
    gl_FragColor = vec4(light, 1.0);
  }`;

/**
 * An environment with a level for each roughness, laid out as PMREMGenerator's are. That one blurs
 * by sampling, which takes seconds where there is no GPU.
 */
export function studio(renderer: WebGLRenderer): Texture {
  const target = new WebGLCubeRenderTarget(SIZE, {
    type: HalfFloatType,
    minFilter: LinearMipmapLinearFilter,
    generateMipmaps: false,
    depthBuffer: false,
  });
  const sizes = Array.from({ length: LEVELS }, (_, level) => SIZE >> level);
  const mipmaps = sizes.map((size) => ({ width: size, height: size }));
  Object.assign(target.texture, { mipmaps, isPMREMTexture: true });

  const roughness = { value: 0 };
  const room = new Mesh(new BoxGeometry(), new ShaderMaterial({
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
    uniforms: { roughness },
    side: BackSide,
  }));
  const camera = new CubeCamera(0.1, 10, target);
  sizes.forEach((size, level) => {
    roughness.value = PMREMGenerator.lodToRoughness(level, LEVELS - 1);
    target.viewport.set(0, 0, size, size);
    camera.activeMipmapLevel = level;
    camera.update(renderer, room);
  });
  room.geometry.dispose();
  room.material.dispose();
  return target.texture;
}
