const ARRAY_TYPES = { f32: Float32Array, f64: Float64Array, u32: Uint32Array, u8: Uint8Array };

interface ArrayPlace {
  type: keyof typeof ARRAY_TYPES;
  at: number;
  count: number;
}

function isArrayPlace(value: unknown): value is ArrayPlace {
  return typeof value === 'object' && value !== null && 'type' in value && 'at' in value;
}

/** A packet's JSON, in which each array has become a view of the packet's own bytes. */
export function readPacket(buffer: ArrayBuffer): unknown {
  const textLength = new DataView(buffer).getUint32(0, true);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, textLength));
  const dataStart = Math.ceil((4 + textLength) / 8) * 8;
  return JSON.parse(text, (_key: string, value: unknown): unknown => {
    if (!isArrayPlace(value)) {
      return value;
    }
    return new ARRAY_TYPES[value.type](buffer, dataStart + value.at, value.count);
  });
}

export interface NamedFile {
  /** It may have folders, with slashes. */
  name: string;
  contents: Blob;
}

/** A request's packet: the members of `json`, and `files`. No file is read until it is sent. */
export function writePacket(json: object, files: NamedFile[]): Blob {
  let end = 0;
  const listed = files.map(({ name, contents: { size } }) => {
    const bytes: ArrayPlace = { type: 'u8', at: end, count: size };
    end += size;
    return { name, bytes };
  });
  const text = new TextEncoder().encode(JSON.stringify({ ...json, files: listed }));
  const head = new Uint8Array(Math.ceil((4 + text.length) / 8) * 8);
  new DataView(head.buffer).setUint32(0, text.length, true);
  head.set(text, 4);
  return new Blob([head, ...files.map(({ contents }) => contents)]);
}
