// Serves the viewer's static site as a plain host would: below a path, with no special headers.
import { once } from 'node:events';
import fs from 'node:fs/promises';
import http from 'node:http';
import path from 'node:path';

const BASE = '/tools/meshwright/';
const TYPES = {
  '.html': 'text/html', '.js': 'text/javascript', '.mjs': 'text/javascript',
  '.wasm': 'application/wasm',
};

/** The site's folder, if the page's tests are to run on it instead of on `meshwright view`. */
export const SITE = process.env.MESHWRIGHT_SITE;

/** It is stopped when the test ends. */
export async function serveSite(context, folder = SITE) {
  const server = http.createServer(async ({ method, url }, response) => {
    const { pathname } = new URL(url, 'http://127.0.0.1');
    const name = pathname.slice(BASE.length) || 'index.html';
    const isFile = method === 'GET' && pathname.startsWith(BASE);
    const bytes = isFile && await fs.readFile(path.join(folder, name)).catch(() => null);
    const type = TYPES[path.extname(name)] ?? 'application/octet-stream';
    response.writeHead(bytes ? 200 : 404, { 'Content-Type': type }).end(bytes || '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close().closeAllConnections());
  return { address: new URL(BASE, `http://127.0.0.1:${server.address().port}`) };
}
