// Writes Biovision motion capture. A joint is { name, offset, channels, children, end }.
export const ROTATIONS = 'Zrotation Xrotation Yrotation';
export const SIX = `Xposition Yposition Zposition ${ROTATIONS}`;

function jointLines(keyword, { name, offset = [0, 0, 0], channels = ROTATIONS, children, end }) {
  const count = channels.split(' ').filter(Boolean).length;
  const inside = [
    `OFFSET ${offset.join(' ')}`,
    `CHANNELS ${count} ${channels}`,
    ...(children ?? []).flatMap((child) => jointLines('JOINT', child)),
    ...(end ? ['End Site', '{', `\tOFFSET ${end.join(' ')}`, '}'] : []),
  ];
  return [`${keyword} ${name}`, '{', ...inside.map((line) => `\t${line}`), '}'];
}

/** Each frame is an array of numbers. */
export function biovision(roots, frames, { stated = frames.length, frameTime = 0.5 } = {}) {
  return [
    'HIERARCHY', ...roots.flatMap((root) => jointLines('ROOT', root)),
    'MOTION', `Frames: ${stated}`, `Frame Time: ${frameTime}`,
    ...frames.map((frame) => frame.join(' ')), '',
  ].join('\n');
}

/** A hip with six channels and a knee with three. Its first frame is on line 19. */
export const LEG = {
  name: 'hip',
  channels: SIX,
  children: [{ name: 'knee', offset: [0, -4, 0], end: [0, -3, 0] }],
};

export const KICK = [
  [0, 7, 0, 0, 0, 0, 0, 0, 0],
  [1, 7, 0, 90, 0, 0, 0, 0, 0],
  [2, 8, 0, 90, 0, 0, -90, 0, 0],
];
