// Numbers as people read them.

type Units = [size: number, name: string][];

const BYTES: Units = [[1e9, 'GB'], [1e6, 'MB'], [1e3, 'kB'], [1, 'B']];
const LENGTHS: Units = [[1e3, 'km'], [1, 'm'], [1e-2, 'cm'], [1e-3, 'mm'], [1e-6, 'µm']];

function threeDigits(value: number): string {
  return value.toLocaleString('en', { maximumSignificantDigits: 3 });
}

function inUnits(values: number[], units: Units): string {
  const largest = Number(Math.max(...values).toPrecision(3));
  const [size, name] = units.find(([unit]) => largest >= unit) ?? units.at(-1) ?? [1, ''];
  return `${values.map((value) => threeDigits(value / size)).join(' × ')} ${name}`;
}

export function formatCount(count: number): string {
  return count.toLocaleString('en');
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatBytes(bytes: number): string {
  return inUnits([bytes], BYTES);
}

/** Several lengths share a unit, as the sides of a box. */
export function formatLength(...metres: number[]): string {
  return metres.some((length) => length > 0) ? inUnits(metres, LENGTHS) : '0';
}

export function formatPercent(share: number): string {
  return `${threeDigits(100 * share)}%`;
}
