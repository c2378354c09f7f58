// Bundles the page into one HTML file, and writes the licences of what that holds. The server's
// page loads nothing else. With ENGINE.js, the npm package's lib/browser/embedded.js, it is the
// static site's, which loads that file as engine.js.
// Usage: node build.mjs OUT.html LICENCES.txt [ENGINE.js]
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const read = (name) => fs.readFileSync(here(name), 'utf8');

const [pagePath, licencesPath, enginePath] = process.argv.slice(2);
const isSite = enginePath !== undefined;

/** The query keeps a browser from pairing a new page with the engine in its cache. */
const siteEngine = {
  name: 'site-engine',
  setup({ onResolve }) {
    onResolve({ filter: /^\.\/embedded\.js$/ }, () => {
      const hash = createHash('sha256').update(fs.readFileSync(enginePath)).digest('hex');
      return { path: `./engine.js?${hash.slice(0, 12)}`, external: true };
    });
  },
};

/** esbuild escapes `</script` and `</style`, so the result can stand inside a page. */
async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [here(entry)],
    bundle: true,
    loader: { '.def': 'text' },
    minify: true,
    format: 'esm',
    target: 'es2022',
    legalComments: 'none',
    define: { IS_SITE: String(isSite) },
    plugins: [siteEngine],
    write: false,
  });
  return outputFiles[0].text;
}

function hashOf(text) {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

function licences() {
  const packages = Object.keys(JSON.parse(read('package.json')).dependencies);
  return packages.map((name) => `${name}\n${read(`node_modules/${name}/LICENSE`)}`).join('\n');
}

async function page() {
  const script = await bundle('src/main.ts');
  const style = await bundle('src/style/page.css');
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}${isSite ? " 'self' 'wasm-unsafe-eval'" : ''}`,
    `style-src ${hashOf(style)}`,
    // The site's worker learns of a cancellation by polling a blob.
    ...(isSite ? ["connect-src 'self' blob:", 'worker-src blob:'] : ["connect-src 'self'"]),
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');
  const parts = {
    policy: `<meta http-equiv="Content-Security-Policy" content="${policy}">`,
    style: `<style>${style}</style>`,
    script: `<script type="module">${script}</script>`,
    licences: `<!--\n${licences()}-->`,
  };
  return read('src/page.html').replace(/<!-- (\w+) -->/g, (_, name) => parts[name]);
}

if (process.argv.length !== 4 && process.argv.length !== 5) {
  console.error('Usage: node build.mjs OUT.html LICENCES.txt [ENGINE.js]');
  process.exit(2);
}
fs.writeFileSync(pagePath, await page());
fs.writeFileSync(licencesPath, licences());
