// Every command and program that the manual of 1.0.0 showed, as it showed them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { encodeArchive } from './support/alembic-encode.mjs';
import { slider } from './support/alembic.mjs';
import { box, scene } from './support/bodies.mjs';
import { addSkinOf, bar, chain, skinnedBar } from './support/rigs.mjs';
import { Folder, environment, program } from './support/run.mjs';
import { IDENTITY, cube } from './support/samples.mjs';
import { Server } from './support/server.mjs';
import { OBJ, PLY, knight } from './support/stand-ins.mjs';

const COMMANDS = `
convert examples/arm.gltf arm.glb
optimize hero.fbx hero.glb --preset web --add-clips run.fbx --add-clips jump.fbx
optimize models site --preset web
convert survey.obj survey.glb --up z
mesh scan.ply scan.glb --simplify 10% --normals smooth
rig statue.obj statue.glb --skeleton bones.json
simulate examples/tower.gltf tower.glb --bodies examples/tower.json
info arm.glb
pose arm.glb bent.glb --clip bend --time 1 --morph flex=1
render arm.glb arm.png --clip bend --frames 4 --bones
model arm.glb arm.json --time 1
convert shot.abc part.glb --from 2 --to 5 --fps 12
pose shot.abc frame.glb --time 3.5
optimize CesiumMan.glb man.glb --preset web
mesh scan.ply scan.glb --weld 0.0001 --simplify 10% --normals smooth
rig knight.fbx knight.glb --save-skeleton bones.json
rig cloak.glb worn.glb --skeleton knight.fbx --weights transfer
simulate crates.glb fallen.glb --bodies bodies.json --until-settled
render knight.fbx knight.png --size 512x512 --clip run --time 0.3
optimize models site/models --preset web
optimize hero.fbx hero.glb --threads 1 --quiet --depfile hero.glb.d
convert prop.fbx prop.gbo
render knight.fbx knight.png
render knight.fbx run.png --clip run --frames 8 --size 1600x800 --view side
render knight.fbx knee.png --weights calf.l --bones --background white
pose fox.glb nod.glb --clip Walk --time 0.4 --pose nod.json --skinning dual-quaternion
simulate crates.glb fallen.glb --until-settled
simulate crates.glb heap.glb --until-settled --rest
convert part.glb part.stl`.trim().split('\n');

function fox() {
  const gltf = skinnedBar();
  gltf.clip({ name: 'Walk', node: 2, values: [0, 1, 0, 1, 1, 0] });
  return gltf;
}

function fourJoints() {
  const gltf = skinnedBar({ size: 0.4 });
  const joints = [1, 2, 3, gltf.add('nodes', {})];
  gltf.json.nodes[3].children = [4];
  gltf.json.nodes[0].skin = addSkinOf(gltf, joints, joints.map(() => IDENTITY));
  return gltf;
}

const KNIGHTS = ['hero.fbx', 'knight.fbx', 'prop.fbx', 'models/a.fbx'];
const folder = new Folder({
  ...Object.fromEntries(KNIGHTS.map((name) => [name, knight('run')])),
  'run.fbx': knight('sprint'),
  'jump.fbx': knight('jump'),
  'survey.obj': OBJ,
  'statue.obj': OBJ,
  'scan.ply': PLY,
  'shot.abc': encodeArchive([slider('ball', Array.from({ length: 200 }, (_, i) => i))]),
  'bones.json': JSON.stringify(chain()),
  'bodies.json': '{"version": 1, "bodies": [{"node": "crate*", "shape": "hull", "density": 600}]}',
  'nod.json': '{"version": 1, "bones": {"knee": {"rotation": [0.6, 0, 0, 0.8]}}}',
  'crates.glb': scene(box('crate1', [0, 0, 0]), box('crate2', [0, 1.5, 0])),
  'CesiumMan.glb': fox(),
  'fox.glb': fox(),
  'character.glb': fourJoints(),
  'cloak.glb': bar(),
  'part.glb': cube(),
});
fs.cpSync(new URL('../../examples', import.meta.url), folder.path('examples'), { recursive: true });

for (const command of COMMANDS) {
  test(command, async () => {
    const [name, , output] = command.split(' ');
    const { stdout } = folder.run(command.split(' '));
    if (name === 'info') {
      assert.match(stdout, /bend/);
    } else if (output.endsWith('.glb')) {
      assert.ok((await folder.load(output)).json.meshes.length > 0);
    } else {
      assert.ok(fs.statSync(folder.path(output)).size > 0);
    }
  });
}

for (const model of ['arm.glb', 'knight.fbx']) {
  test(`view ${model}`, async (context) => {
    const server = await Server.start(context, folder, [model], { BROWSER: 'true' });
    assert.equal((await server.send('GET', `/?token=${server.token}`)).status, 200);
  });
}

for (const [name, words, printed, written] of [
  ['readme', [], /^\d+ vertices, from /, 'bent.glb'],
  ['fragments', [], /^4\.99/, 'crate.glb'],
  ['highest_point', ['examples/arm.gltf', '1'], /^1\.100 m/, 'arm.glb'],
  ['windmill', ['windmill.glb'], /^/, 'windmill.glb'],
  ['convert', ['hero.fbx', 'copy.glb'], /^$/, 'copy.glb'],
]) {
  test(`the program ${name}`, async () => {
    const built = path.join(path.dirname(program), 'tests/released', `released_${name}`);
    const options = { cwd: folder.root, env: environment(), encoding: 'utf8' };
    const result = spawnSync(built, words, options);
    assert.equal(result.status, 0, result.stderr);
    assert.match(result.stdout, printed);
    await folder.load(written);
  });
}
