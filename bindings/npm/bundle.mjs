// node bundle.mjs OUT VERSION WASM writes OUT/package.json, and the two modules for browsers.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { deflateSync } from 'node:zlib';
import { build } from 'esbuild';

const [out, version, engine] = process.argv.slice(2);
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const common = { bundle: true, target: 'es2022', logLevel: 'warning' };

const browserPlatform = {
  name: 'browser-platform',
  setup({ onResolve }) {
    onResolve({ filter: /node\/platform\.js$/ }, () => ({ path: here('src/browser/platform.ts') }));
  },
};

await build({
  ...common,
  entryPoints: [here('src/index.ts')],
  outfile: path.join(out, 'lib/browser/index.js'),
  format: 'esm',
  external: ['./embedded.js'],
  plugins: [browserPlatform],
});

const { outputFiles: [script] } = await build({
  ...common,
  entryPoints: [here('src/browser/worker.ts')],
  minify: true,
  write: false,
});
// engine/node-wasm.ts takes the last string of this module.
const wasm = deflateSync(fs.readFileSync(engine), { level: 9 });
fs.writeFileSync(path.join(out, 'lib/browser/embedded.js'),
  `export const script = ${JSON.stringify(script.text)};\n` +
  `export const wasm = "${wasm.toString('base64')}";\n`);

const { name, ...manifest } = JSON.parse(fs.readFileSync(here('package.json')));
delete manifest.devDependencies;
fs.writeFileSync(path.join(out, 'package.json'),
  `${JSON.stringify({ name, version, ...manifest }, null, 2)}\n`);
