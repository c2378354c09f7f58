// Writes Radiance pictures, as Ward's "Real pixels" describes them.

function pixelOf(color) {
  const peak = Math.max(...color);
  const exponent = Math.floor(Math.log2(peak)) + 1;
  return peak > 0
    ? [...color.map((value) => Math.floor(value * 2 ** (8 - exponent))), exponent + 128]
    : [0, 0, 0, 0];
}

/** [value, count] for each run of equal values, which is at most `longest`. */
function runsOf(values, longest) {
  const runs = [];
  for (const value of values) {
    const last = runs.at(-1);
    if (last && `${last[0]}` === `${value}` && last[1] < longest) {
      last[1]++;
    } else {
      runs.push([value, 1]);
    }
  }
  return runs;
}

function channelRuns(values) {
  const bytes = [];
  let literal = -1;
  for (const [value, count] of runsOf(values, 127)) {
    if (count > 1) {
      bytes.push(128 + count, value);
      literal = -1;
    } else {
      literal = literal < 0 || bytes[literal] === 128 ? bytes.push(0) - 1 : literal;
      bytes[literal]++;
      bytes.push(value);
    }
  }
  return bytes;
}

/** From a row's pixels to its bytes. */
export const CODINGS = {
  channels: (row) => [
    2, 2, row.length >> 8, row.length & 255,
    ...[0, 1, 2, 3].flatMap((k) => channelRuns(row.map((pixel) => pixel[k]))),
  ],
  flat: (row) => row.flat(),
  repeats: (row) => runsOf(row, 65536).flatMap(([pixel, count]) => [
    ...pixel,
    ...(count > 1 ? [1, 1, 1, (count - 1) & 255] : []),
    ...(count > 256 ? [1, 1, 1, (count - 1) >> 8] : []),
  ]),
};

/** A panorama of `lightFrom`, which takes a unit direction and gives a linear colour. */
export function panorama(width, lightFrom, { coding = 'channels', flipped = false } = {}) {
  const height = width / 2;
  const sign = flipped ? -1 : 1;
  const rows = Array.from({ length: height }, (_, y) => {
    const pitch = sign * Math.PI * (0.5 - (y + 0.5) / height);
    const row = Array.from({ length: width }, (__, x) => {
      const turn = sign * 2 * Math.PI * ((x + 0.5) / width - 0.5);
      const level = Math.cos(pitch);
      return pixelOf(lightFrom([level * Math.cos(turn), Math.sin(pitch), level * Math.sin(turn)]));
    });
    return Buffer.from(CODINGS[coding](row));
  });
  const size = flipped ? `+Y ${height} -X ${width}` : `-Y ${height} +X ${width}`;
  return Buffer.concat([Buffer.from(`#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n${size}\n`), ...rows]);
}

/** A blue sky with a small, bright sun, over ground that is green on one side. */
export function outdoors([x, y, z]) {
  if (0.48 * x + 0.64 * y + 0.6 * z > 0.997) {
    return [300, 270, 220];
  }
  const ground = x > z ? [0.1, 0.25, 0.05] : [0.35, 0.2, 0.1];
  return y > 0 ? [0.6 - 0.4 * y, 0.7 - 0.3 * y, 0.9] : ground;
}
