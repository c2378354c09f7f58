import { png } from '../../tests/command/support/samples.mjs';
import { everyPart, model, object, zip } from '../../tests/command/support/zip.mjs';
import { bundle } from './bundle.mjs';

const DOWNLOAD = {
  'x/a.obj': 'mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n',
  'x/a.mtl': 'newmtl m\nmap_Kd ../b/a.png\n',
  'textures/A.png': png(),
};

export const zipSeeds = [
  bundle('', DOWNLOAD),
  bundle('', { 'source/a.zip': zip(DOWNLOAD) }),
  bundle('', { 'a/a.usda': '#usda 1.0\n(subLayers = [@b.usda@])', 'a/b.usda': '#usda 1.0\n' }),
  zip(DOWNLOAD, { claims: { 'textures/A.png': { name: Buffer.from('\x95\\.png', 'latin1') } } }),
  zip(DOWNLOAD, { stored: true, zip64: true }),
];

const { '3D/3dmodel.model': main, ...others } = everyPart(png());

export const threeMfSeeds = [
  bundle(main, others),
  bundle(model(object(1, '', ['', 'paint_color="4"'])), {
    'Metadata/Slic3r_PE_model.config': `<config><object id="1"><volume firstid="0" lastid="0">
<metadata key="volume_type" value="NegativeVolume"/></volume></object></config>`,
  }),
];
