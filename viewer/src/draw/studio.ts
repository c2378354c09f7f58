// The studio that `render` lights a model with. It is procedural, so the page needs no image.
import {
  BackSide, BoxGeometry, CubeCamera, HalfFloatType, LinearMipmapLinearFilter, Mesh, PMREMGenerator,
  ShaderMaterial, type Texture, WebGLCubeRenderTarget, type WebGLRenderer,
} from 'three';
import STUDIO from '../../../src/render/studio.def';

const SIZE = 128;
/** For each level, from the sharpest. */
const SAMPLES = [1, 8, 64, 192, 256];

const VERTEX_SHADER = `
  varying vec3 vDirection;

  void main() {
    vDirection = position;
    gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
  }`;

// Each texel averages samples of a GGX lobe. The panels' edges are softened by the samples'
// spacing, so that few are needed.
const FRAGMENT_SHADER = `
  uniform float roughness;
  uniform int samples;
  varying vec3 vDirection;

  float panel(vec3 direction, vec2 angles, vec2 halfSize, float softness) {
    vec2 sine = sin(radians(angles));
    vec2 cosine = cos(radians(angles));
    vec3 centre = vec3(sine.x * cosine.y, sine.y, cosine.x * cosine.y);
    vec3 across = vec3(cosine.x, 0.0, -sine.x);
    vec2 offset = vec2(dot(direction, across), dot(direction, cross(centre, across)));
    offset = abs(offset) / max(dot(direction, centre), 1e-4);
    vec2 covered = smoothstep(-softness, softness, halfSize - offset)
      - smoothstep(-softness, softness, -halfSize - offset);
    return covered.x * covered.y;
  }

  #define ROOM(from, to, change) light += change * smoothstep(from, to, direction.y);
  #define PANEL(yaw, pitch, width, height, softness, radiance) light += radiance * \\
    panel(direction, vec2(yaw, pitch), vec2(width, height), max(softness, blur));

  float studio(vec3 direction, float blur) {
    float light = 0.0;
    ${STUDIO}
    return light;
  }

  void main() {
    const float GOLDEN_ANGLE = 2.3999632;
    vec3 normal = normalize(vDirection);
    vec3 east = normalize(vec3(normal.z + 1e-6, 0.0, -normal.x));
    vec3 north = cross(normal, east);
    float alpha = roughness * roughness;
    float blur = min(6.0 * alpha / sqrt(float(samples)), 0.2);
    vec2 sum = vec2(0.0);
    for (int i = 0; i < samples; i++) {
      float share = (float(i) + 0.5) / float(samples);
      float turn = GOLDEN_ANGLE * float(i);
      vec3 slope = alpha * sqrt(share / (1.0 - share)) * (cos(turn) * east + sin(turn) * north);
      vec3 direction = reflect(-normal, normalize(normal + slope));
      sum += max(dot(direction, normal), 0.0) * vec2(studio(direction, blur), 1.0);
    }
    gl_FragColor = vec4(vec3(sum.x / sum.y), 1.0);
  }`;

/**
 * An environment with a level for each roughness, laid out as PMREMGenerator's are. That one takes
 * seconds where there is no GPU. It is in the camera's frame, so turn it with the camera.
 */
export function studio(renderer: WebGLRenderer): Texture {
  const target = new WebGLCubeRenderTarget(SIZE, {
    type: HalfFloatType,
    minFilter: LinearMipmapLinearFilter,
    generateMipmaps: false,
    depthBuffer: false,
  });
  const sizes = SAMPLES.map((_, level) => SIZE >> level);
  const mipmaps = sizes.map((size) => ({ width: size, height: size }));
  Object.assign(target.texture, { mipmaps, isPMREMTexture: true });

  const uniforms = { roughness: { value: 0 }, samples: { value: 0 } };
  const room = new Mesh(new BoxGeometry(), new ShaderMaterial({
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
    uniforms,
    side: BackSide,
  }));
  const camera = new CubeCamera(0.1, 10, target);
  SAMPLES.forEach((samples, level) => {
    uniforms.roughness.value = PMREMGenerator.lodToRoughness(level, SAMPLES.length - 1);
    uniforms.samples.value = samples;
    target.viewport.set(0, 0, SIZE >> level, SIZE >> level);
    camera.activeMipmapLevel = level;
    camera.update(renderer, room);
  });
  room.geometry.dispose();
  room.material.dispose();
  return target.texture;
}
