// bundle.mjs writes this module. Bundlers differ on workers and assets, but all of them can split
// off a dynamic import, so the engine comes as text.

/** worker.ts and all that it imports, as a classic script. */
export const script: string;

/** The WebAssembly module, deflated and in base64. */
export const wasm: string;
