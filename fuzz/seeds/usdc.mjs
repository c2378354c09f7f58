// The encoder's LZ4 blocks are all literals, so mutations reach the tables inside them.
import {
  compressed, crateSpecimen, def, encodeCrate, layerOffsets, listOp, opacities, strings, strip,
} from '../../tests/command/support/usd-crate.mjs';
import { bundle } from './bundle.mjs';

const STEPS = Array.from({ length: 18 }, (_, i) => i % 2);

const arrays = ['half', 'double', 'int64'].map(
  (type) => strip(type, [opacities(type, compressed(type, STEPS))]));

const layered = encodeCrate([
  def('PointInstancer', 'crowd', [], {
    apiSchemas: listOp('tokenOp', { prepended: ['MaterialBindingAPI'] }),
    inactiveIds: listOp('int64Op', { appended: [1], deleted: [2] }),
  }),
], { metadata: { subLayers: strings(['part.usd']), subLayerOffsets: layerOffsets([[1, 2]]) } });

export const usdcSeeds = [
  ...[0, 1, 4, 6, 8].map(crateSpecimen),
  encodeCrate(arrays),
  bundle(layered, { 'part.usd': encodeCrate([strip('strip')]) }),
];
