// Plain shading that shows a shape whatever its material: in one colour, or as a heat map.
import { Color, DoubleSide, LinearSRGBColorSpace, ShaderMaterial } from 'three';

/** Evenly spaced, from no weight to all of it. */
export const HEAT_COLORS = ['#566386', '#2f8fd6', '#46c08a', '#f2d348', '#ee5a3a'];

const VERTEX_SHADER = `
  attribute float heat;
  varying float vHeat;
  varying vec3 vNormal;
  varying vec3 vPosition;

  void main() {
    #include <beginnormal_vertex>
    #include <defaultnormal_vertex>
    #include <begin_vertex>
    #include <project_vertex>
    vHeat = heat;
    vNormal = length(normal) > 0.0 ? normalize(transformedNormal) : vec3(0.0);
    vPosition = mvPosition.xyz;
  }`;

const FRAGMENT_SHADER = `
  uniform vec3 ramp[STOPS];
  varying float vHeat;
  varying vec3 vNormal;
  varying vec3 vPosition;

  void main() {
    vec3 color = ramp[0];
    for (int i = 1; i < STOPS; i++) {
      color = mix(color, ramp[i], clamp(vHeat * float(STOPS - 1) - float(i - 1), 0.0, 1.0));
    }
    vec3 face = cross(normalize(dFdx(vPosition)), normalize(dFdy(vPosition)));
    vec3 normal = normalize(length(vNormal) > 0.01 ? vNormal : face);
    normal *= dot(normal, face) < 0.0 ? -1.0 : 1.0;
    float light = max(dot(normal, normalize(vec3(-0.35, 0.55, 0.75))), 0.0);
    gl_FragColor = vec4(color * (0.5 + 0.58 * light), 1.0);
  }`;

/** With several colours, the geometry's `heat` from 0 to 1 chooses among them. */
export function clay(...colors: string[]): ShaderMaterial {
  // They are mixed as CSS mixes the legend's, with no conversion from sRGB.
  const ramp = colors.map((color) => new Color().setStyle(color, LinearSRGBColorSpace));
  return new ShaderMaterial({
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
    defines: { STOPS: ramp.length },
    uniforms: { ramp: { value: ramp } },
    side: DoubleSide,
  });
}

/** Clay materials in a few shades of one colour, so that objects which touch can be told apart. */
export function shadesOfClay(color: string): ShaderMaterial[] {
  return [1, 0.68, 0.86, 0.58, 0.77].map((shade) => (
    clay(new Color(color).multiplyScalar(shade).getStyle())
  ));
}

export const PLAIN_CLAY = clay('#6c727d');
