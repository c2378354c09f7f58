// The project that test/run has installed the package in, its bundles, and models to give it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { Fbx } from '../../../tests/command/support/fbx.mjs';
import { sheet } from '../../../tests/command/support/samples.mjs';

assert.ok(process.env.MESHWRIGHT_CONSUMER, 'these tests are started by bindings/npm/test/run');
export const consumer = process.env.MESHWRIGHT_CONSUMER;

export const ISOLATION = {
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Embedder-Policy': 'require-corp',
};

const MEDIA_TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript' };

export function newFolder(files = {}) {
  const folder = fs.mkdtempSync(path.join(consumer, 'test-'));
  for (const [name, contents] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), contents);
  }
  return folder;
}

/** A wavy sheet of 2 (size - 1)² triangles, on the node "sheet". */
export function sheetFbx(size) {
  const { positions, indices } = sheet(size);
  const faces = Array.from({ length: indices.length / 3 }, () => indices.splice(-3));
  const fbx = new Fbx();
  fbx.mesh('sheet', {}, { geometry: fbx.geometry(positions, faces) });
  return new Uint8Array(fbx.toBinary());
}

/** Options for `simulate` that make a fall of 10^8 substeps, which takes many minutes. */
export const ENDLESS = {
  bodies: new Uint8Array(Buffer.from('{"ground": null, "sleep": false}')),
  to: 1e4,
  fps: 1,
  substeps: 1e4,
};

/** Bundles a script with `esbuild --bundle` alone, and returns the folder of its page. */
export async function bundleWithEsbuild(entry, html) {
  const folder = newFolder({ 'index.html': html });
  const outfile = path.join(folder, 'main.mjs');
  const { warnings } = await esbuild.build({ entryPoints: [entry], bundle: true, outfile });
  assert.deepEqual(warnings, []);
  return folder;
}

/** Serves a folder on the loopback interface. */
export async function serve(folder, headers = {}) {
  const server = http.createServer((request, response) => {
    const file = path.join(folder, request.url === '/' ? 'index.html' : request.url);
    fs.readFile(file, (error, contents) => {
      const type = MEDIA_TYPES[path.extname(file)] ?? 'application/octet-stream';
      response.writeHead(error ? 404 : 200, { ...headers, 'Content-Type': type }).end(contents);
    });
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}
