import { KICK, LEG, SIX, biovision } from '../../tests/command/support/biovision.mjs';

const sliding = { ...LEG, offset: [0, 7, 0], children: [{ ...LEG.children[0], channels: SIX }] };
const prop = { name: 'a prop', channels: 'Xscale Zposition', end: [0, 0, 0] };
const plain = biovision([LEG], KICK);

export const biovisionSeeds = [
  plain,
  biovision([sliding], [0, 1].map((value) => Array(12).fill(value)), { frameTime: 0 }),
  biovision([LEG, prop], KICK.map((row) => [...row, 'nan', '1,5']), { stated: 9 }),
  `# wrapped\r${plain.replace(/^(\d \d 0) /gm, '$1\r').replace(/\s+([{}])/g, '$1')}`,
  Buffer.from(`\ufeff${plain.slice(0, -5)}`, 'utf16le'),
];
