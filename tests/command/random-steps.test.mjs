// Seeded chains of steps on a scene that has every kind of reference. Each step says what it does
// to the names of nodes and clips, and the result must have just those and pass the validator.
// The sanitizers' run of these tests finds leaks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './support/run.mjs';
import { cube, png, seeded } from './support/samples.mjs';
import { character } from './support/specimens.mjs';

const CHAINS = 60;

/** The character, with a variant, GPU instances, a camera, a light and clips of every kind. */
function stage() {
  const gltf = character();
  const { json } = gltf;
  const [post] = json.meshes[1].primitives;
  json.nodes[0].name = 'body';
  json.materials[0].name = 'skin';
  post.material = gltf.add('materials', { name: 'wood' });
  const mappings = [{ material: gltf.add('materials', { name: 'gold' }), variants: [0] }];
  post.extensions = { KHR_materials_variants: { mappings } };
  json.extensions = {
    KHR_materials_variants: { variants: [{ name: 'rich' }] },
    KHR_lights_punctual: { lights: [{ type: 'point' }] },
  };
  const attributes = { TRANSLATION: gltf.accessor('VEC3', [0, 0, 2, 0, 0, 4]) };
  gltf.addRoot({ name: 'fence', mesh: 1, extensions: { EXT_mesh_gpu_instancing: { attributes } } });
  const camera = gltf.add('cameras', { type: 'perspective', perspective: { yfov: 1, znear: 1 } });
  const eye = gltf.addRoot({ name: 'eye', camera, translation: [0, 1, 9] });
  gltf.addRoot({ name: 'lamp', extensions: { KHR_lights_punctual: { light: 0 } } });
  gltf.use('KHR_materials_variants', 'KHR_lights_punctual', 'EXT_mesh_gpu_instancing');
  gltf.use('KHR_animation_pointer');

  json.animations = [];
  const walk = { node: 1, times: [0, 1, 2], values: [0, 0, 0, 0, 0.1, 1, 0, 0, 2] };
  const others = {
    walk: { node: 3, path: 'rotation', values: [0, 0, 0, 1, 0, 0, 0.6, 0.8] },
    smile: { node: 0, path: 'weights', values: [0, 1] },
    glow: { pointer: '/materials/2/emissiveFactor', values: [0, 0, 0, 1, 1, 1] },
    pan: { pointer: `/nodes/${eye}/translation`, values: [0, 1, 9, 3, 1, 9] },
  };
  // Every clip moves the hip too, so that no removal leaves one empty.
  for (const [name, channel] of Object.entries(others)) {
    const clip = gltf.clip({ name, ...walk });
    const { samplers, channels } = gltf.clip(channel);
    json.animations.pop();
    clip.channels.push({ ...channels[0], sampler: clip.samplers.push(...samplers) - 1 });
  }
  return gltf;
}

function crate() {
  const gltf = cube();
  gltf.json.nodes[0].name = 'crate';
  return gltf;
}

const KEYS = [
  'color=#ff8000', 'alpha=0.5', 'metallic=1', 'unlit=true', 'double-sided=true', 'color-map=none',
  'emissive=#102030', 'normal-map=map.png', 'roughness-map=map.png',
];

/** Each returns its words, or nothing if the scene has nothing for it. */
const STEPS = [
  ({ props, take }) => props.length > 0 && ['--remove-nodes', take(props)],
  ({ clips, take }) => clips.length > 1 && ['--remove-clips', take(clips)],
  ({ clips, take }) => clips.length > 1 && take(clips) && ['--keep-clips', clips.join()],
  ({ clips, take, add }) => ['--rename', `clip:${take(clips)}=${add(clips)}`],
  ({ props, take, add }) => props.length > 0 && ['--rename', `node:${take(props)}=${add(props)}`],
  ({ clips, pick, add }) => {
    const old = pick(clips);
    return ['--cut-clip', `${add(clips)}=${old}:0:0.75`];
  },
  ({ clips, pick }) => ['--in-place', pick(clips)],
  ({ pick }) => ['--material', `skin:${pick(KEYS)}`],
  ({ pick }) => ['--remove-attributes', pick(['colors', 'uvs', 'normals', 'morphs', 'unused'])],
  ({ props, add }) => ['--add-model', 'crate.glb', '--rename', `node:crate=${add(props)}`],
  ({ pick }) => pick([['--center'], ['--ground'], ['--height', '1.8m']]),
  ({ pick }) => ['--normals', pick(['crease', 'smooth', 'flat'])],
  ({ pick }) => pick([['--weld'], ['--simplify', '50%'], ['--transform', 'scale:-1,1,1']]),
  ({ pick }) => pick([['--share'], ['--reduce-keys'], ['--max-influences', '1']]),
];

function randomChain(seed) {
  const random = seeded(seed * 7919);
  const index = (list) => Math.floor(random() * list.length);
  let made = 0;
  const scene = {
    props: ['post2', 'post4', 'fence', 'eye', 'lamp', 'foot'],
    clips: ['walk', 'smile', 'glow', 'pan'],
    pick: (list) => list[index(list)],
    take: (list) => list.splice(index(list), 1)[0],
    add: (list) => list[list.push(`new${made++}`) - 1],
  };
  const words = Array.from({ length: 8 }, () => scene.pick(STEPS)(scene) || []).flat();
  return { ...scene, words };
}

const folder = new Folder({ 'stage.glb': stage(), 'crate.glb': crate(), 'map.png': png() });

/** Placing gives a moving root a parent. */
const namesOf = (list) => list.map(({ name }) => name)
  .filter((name) => name !== undefined && !name.includes('_placement')).sort();

for (let seed = 1; seed <= CHAINS; seed++) {
  const { words, props, clips } = randomChain(seed);
  test(words.join(' '), async () => {
    folder.run(['convert', 'stage.glb', 'out.glb', ...words]);
    const { json } = await folder.load('out.glb');
    assert.deepEqual(namesOf(json.animations), clips.sort());
    assert.deepEqual(namesOf(json.nodes), ['body', 'hip', 'knee', ...props].sort());
    for (const extension of json.extensionsUsed ?? []) {
      assert.ok(JSON.stringify(json).includes(`"${extension}":`), `${extension} is still declared`);
    }

    folder.run(['optimize', 'stage.glb', 'small.glb', '--compress', 'quantize', ...words]);
    await folder.load('small.glb');
  });
}
