// Small USD stages with materials.
import { Folder } from './run.mjs';
import { mesh, stage } from './usd.mjs';

/** Converts a stage that has files beside it, and returns the valid model with what was printed. */
export async function convertWith(body, files = {}) {
  const folder = new Folder({ 'in.usda': stage(body), ...files });
  const { stderr } = folder.run(['convert', 'in.usda', 'out.glb']);
  return { ...(await folder.load('out.glb')), stderr };
}

export const uvSet = (name, size = 1) => `texCoord2f[] primvars:${name} = [
  (0, 0), (${size}, 0), (${size}, ${size}), (0, ${size})] (interpolation = "vertex")`;

/** The unit square in z = 0. */
export const square = (name, more = '', uvs = uvSet('st')) =>
  mesh(name, [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2, 3]], `${uvs}\n${more}`);

/** An input is "TYPE NAME = VALUE", or "TYPE NAME < NODE.OUTPUT" for a sibling's output. */
export function shader(name, id, ...inputs) {
  const lines = inputs.map((input) => input
    .replace(' ', ' inputs:')
    .replace(/ < (\w+)\.(\w+)/, '.connect = <../$1.outputs:$2>'));
  return `def Shader "${name}" {\nuniform token info:id = "${id}"\n${lines.join('\n')}\n}\n`;
}

export const preview = (...inputs) => shader('Surface', 'UsdPreviewSurface', ...inputs);

export const texture = (name, file, ...inputs) =>
  shader(name, 'UsdUVTexture', `asset file = @${file}@`, ...inputs);

/** Its terminal is the shader named Surface. */
export const material = (name, nodes = preview(), context = '') => `def Material "${name}" {
  token outputs:${context}surface.connect = <Surface.outputs:surface>
  ${nodes}
}\n`;

export const bind = (name, purpose = '') => `rel material:binding${purpose} = </${name}>`;

/** A stage with each kind of binding, shader, texture, shape and light, which reads wood.png. */
export function looksSpecimen() {
  const painted = preview('color3f diffuseColor < Decal.rgb', 'float opacity < Decal.g',
    'float roughness < Tiles.r', 'normal3f normal < Tiled.rgb', 'float clearcoat = 1') +
    texture('Decal', 'wood.png', 'token wrapS = "black"') + texture('Tiles', 't<UDIM>.png') +
    texture('Tiled', 'wood.png', 'float2 st < Turn.result', 'float4 scale = (1, -1, 1, 1)') +
    shader('Turn', 'UsdTransform2d', 'float rotation = 90', 'float2 scale = (0.5, 0.5)');
  const layered = shader('Surface', 'ND_open_pbr_surface_surfaceshader',
    'color3f base_color < Mix.out', 'float emission_luminance = 2') +
    shader('Mix', 'ND_mix_color3', 'color3f fg < Color.out', 'float mix = 1') +
    shader('Color', 'ND_geomcolor_color3');
  return stage(`${material('Painted', painted)}${material('Layered', layered, 'mtlx:')}
def Xform "Set" {
  ${bind('Layered')}
  rel material:binding:collection:some = [</Set.collection:some>, </Painted>]
  rel collection:some:includes = </Set/Sheet>
  color3f[] primvars:displayColor = [(1, 0, 0)]
  ${square('Sheet', '', uvSet('st', 2))}
  def Cone "Cone" {}
  def Camera "Camera" {}
  def DiskLight "Lamp" {}
}`);
}
