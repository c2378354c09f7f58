// Small files that stand in for those that the manual's commands name.
import { Fbx } from './fbx.mjs';
import { tube } from './rigs.mjs';
import { translation } from './samples.mjs';

const { points, indices } = tube();
const FACES = indices.flatMap((_, i) => (i % 3 === 0 ? [indices.slice(i, i + 3)] : []));
const lines = (rows, start) => rows.map((row) => `${start}${row.join(' ')}\n`).join('');
export const OBJ = lines(points, 'v ') + lines(FACES.map((face) => face.map((i) => i + 1)), 'f ');
export const PLY = `ply\nformat ascii 1.0\nelement vertex ${points.length}\nproperty float x
property float y\nproperty float z\nelement face ${FACES.length}
property list uchar int vertex_indices\nend_header\n${lines(points, '')}${lines(FACES, '3 ')}`;

/** A skinned bar as an FBX, whose one clip bends it and carries it forward. */
export function knight(clip) {
  const fbx = new Fbx();
  const geometry = fbx.geometry(points.flat(), FACES);
  fbx.mesh('body', {}, { geometry });
  const hip = fbx.bone('hip');
  const calf = fbx.bone('calf.l', { 'Lcl Translation': [0, 1.5, 0] }, hip);
  fbx.skin(geometry, [[hip, 0], [calf, 1.5]].map(([bone, y]) => {
    const own = points.flatMap((point, i) => ((point[1] >= 1.5) === (y > 0) ? [i] : []));
    const [meshToBone, boneAt] = [translation(0, -y, 0), translation(0, y, 0)];
    return { bone, points: own, weights: own.map(() => 1), meshToBone, boneAt };
  }));
  const take = fbx.take(clip);
  fbx.animate(take, hip, 'Lcl Translation', { Z: { times: [0, 1], values: [0, 2] } });
  fbx.animate(take, calf, 'Lcl Rotation', { X: { times: [0, 1], values: [0, 45] } });
  return fbx.toBinary();
}
