import { encodeArchive } from '../../tests/command/support/alembic-encode.mjs';
import {
  CLOCKWISE, OPS, array, link, mesh, object, param, polygons, scalar, shifted, slider, xform,
} from '../../tests/command/support/alembic.mjs';

const FACES = [[0, 1, 2]];
const LENS = [50, 3.6, 0, 2.4, 0, 1, 0, 0, 0, 0, 5.6, 5, 0, 0.02, 0.5, 900];

const painted = mesh({
  N: param('fvr', 3, [0, 0, 1], { indices: [0, 0, 0] }),
  uv: param('vtx', 2, [0, 0, 1, 0, 0, 1]),
}, { children: [object('red', 'FaceSet_v1', { '.faces': array('i32', 1, [[0]]) })] });

const stillLife = [
  xform('turned', [OPS.scale, OPS.rotate], [[1, 2, 1, 0, 1, 0, 30]], { children: [painted] }),
  link('copy', '/turned/shape'),
  object('camera', 'Camera_v1', { '.core': scalar('f64', [LENS]) }),
  object('cloud', 'Points_v1', { P: array('f32', 3, [CLOCKWISE]) }),
  object('hair', 'Curve_v2', {
    P: array('f32', 3, [[...CLOCKWISE, 2, 2, 2]]),
    nVertices: array('i32', 1, [[4]]),
    curveBasisAndType: scalar('u8', [[0, 0, 1, 1]]),
  }),
];

const moving = [
  slider('place', [0, 1, 4], { sampling: 1, visible: [1, 0, 1] }),
  mesh(polygons(...[0, 1, 3].map((x) => [shifted(x), FACES])), { name: 'flag' }),
  mesh(polygons([CLOCKWISE, FACES], [[...CLOCKWISE, 1, 1, 0], [[0, 1, 3, 2]]]), { name: 'water' }),
];

export const alembicSeeds = [
  encodeArchive(stillLife),
  encodeArchive(moving, [{ period: 0.5, times: [0, 0.1] }]),
];
