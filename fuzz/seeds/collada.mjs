import {
  SHOW, Z_UP_CENTIMETRES, animation, collada, geometry, input, names, node, source,
} from '../../tests/command/support/collada.mjs';
import { IDENTITY } from '../../tests/command/support/samples.mjs';
import { bundle } from './bundle.mjs';
import { IMAGES } from './images.mjs';

const FRAME = [[0, 0, 0], [4, 0, 0], [4, 4, 0], [0, 4, 0], [1, 1, 0], [1, 2, 0], [2, 1, 0]];

const house = collada({
  asset: Z_UP_CENTIMETRES,
  geometries: [
    geometry('mesh', {
      kind: 'polylist',
      points: FRAME,
      sources: source('uvs', [0, 0, 1, 1], 2),
      body: `${input('TEXCOORD', 'uvs', 1, 0)}<vcount>4</vcount><p>0 0 1 1 2 0 3 1</p>`,
    }),
    geometry('window',
      { kind: 'polygons', points: FRAME, body: '<ph><p>0 1 2 3</p><h>4 5 6</h></ph>' }),
    geometry('strip', { kind: 'tristrips', points: FRAME, body: '<p>0 1 3 2</p>' }),
  ],
  images: '<image id="picture"><init_from>a.tga</init_from></image>',
  effects: `<effect id="fx"><profile_COMMON><technique><phong>
<diffuse><texture texture="picture" texcoord="MAP"/></diffuse>
<shininess><float>30</float></shininess>
<transparent opaque="A_ONE"><color>1 1 1 0.5</color></transparent>
</phong></technique></profile_COMMON></effect>`,
  materials: '<material id="clay"><instance_effect url="#fx"/></material>',
  cameras: `<camera id="eye"><optics><technique_common><perspective><yfov>40</yfov>
<znear>1</znear><zfar>9</zfar></perspective></technique_common></optics></camera>`,
  lights: `<light id="lamp"><technique_common><spot><color>1 1 1</color></spot>
</technique_common></light>`,
  nodes: node('shared', '<instance_geometry url="#window"/><instance_geometry url="#strip"/>'),
  scene: node('top', '<lookat>0 0 5 0 0 0 0 1 0</lookat>', '<instance_node url="#shared"/>',
    '<instance_camera url="#eye"/><instance_light url="#lamp"/>',
    `<instance_geometry url="#mesh"><bind_material><technique_common>
<instance_material symbol="paint" target="#clay"/>
</technique_common></bind_material></instance_geometry>`),
});

const skin = `<controller id="skin"><skin source="#morph">
${names('joints', ['a', 'b'])}${source('binds', [IDENTITY, IDENTITY], 16)}
${source('shares', [1, 0.5])}
<joints>${input('JOINT', 'joints')}${input('INV_BIND_MATRIX', 'binds')}</joints>
<vertex_weights count="3">${input('JOINT', 'joints', 0)}${input('WEIGHT', 'shares', 1)}
<vcount>1 2 1</vcount><v>0 0 0 1 1 1 -1 0</v></vertex_weights></skin></controller>`;

const morph = `<controller id="morph"><morph source="#mesh" method="NORMALIZED">
${source('shapes', ['raised'], 1, 'IDREF_array')}${source('amounts', [0.5])}
<targets>${input('MORPH_TARGET', 'shapes')}${input('MORPH_WEIGHT', 'amounts')}</targets>
</morph></controller>`;

const character = collada({
  geometries: [geometry('mesh'), geometry('raised', { points: FRAME.slice(0, 3) })],
  controllers: [skin, morph],
  animations: [
    animation('grow', 'amounts(0)', [0, 0.5], [0, 1]),
    animation('bend', 'hip/turn.ANGLE', [0, 0.5], [0, 90],
      { kind: 'BEZIER', tangents: [[[0, 0], [0.4, 80]], [[0.1, 9], [0.5, 90]]] }),
  ],
  animation_clips: `<animation_clip id="walk" start="0" end="0.5">
<instance_animation url="#bend"/></animation_clip>`,
  scene: `<node id="hip" sid="a"><rotate sid="turn">0 0 1 0</rotate>
<node id="knee" sid="b"><translate>0 1 0</translate>${SHOW}</node></node>
<node id="body"><instance_controller url="#skin"><skeleton>#hip</skeleton></instance_controller>
</node>`,
});

export const colladaSeeds = [bundle(house, { 'a.tga': IMAGES['a.tga'] }), character];
