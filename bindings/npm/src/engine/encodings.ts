// Legacy text encodings, as src/base/platform/encodings.h describes them.
import type { Heap } from './heap.js';

const invalid = -1;
const needsTwoBytes = -2;

export function encodingImports(heap: Heap): WebAssembly.ModuleImports {
  const names: string[] = [];
  return {
    openEncoding(name: number): number {
      try {
        const { encoding } = new TextDecoder(heap.text(name));
        return names.indexOf(encoding) + 1 || names.push(encoding);
      } catch {
        return 0;
      }
    },
    decodeCharacter(encoding: number, bytes: number, size: number): number {
      try {
        const decoder = new TextDecoder(names[encoding - 1], { fatal: true });
        const text = decoder.decode(heap.bytes(bytes, size).slice(), { stream: true });
        return text.codePointAt(0) ?? needsTwoBytes;
      } catch {
        return invalid;
      }
    },
  };
}
