// Bundles the page into one HTML file that loads nothing else, and writes the licences of what
// that holds. Usage: node build.mjs OUT.html LICENCES.txt
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const read = (name) => fs.readFileSync(here(name), 'utf8');

/** esbuild escapes `</script` and `</style`, so the result can stand inside a page. */
function bundle(entry) {
  const { outputFiles } = buildSync({
    entryPoints: [here(entry)],
    bundle: true,
    loader: { '.def': 'text' },
    minify: true,
    format: 'esm',
    target: 'es2022',
    legalComments: 'none',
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

function page() {
  const script = bundle('src/main.ts');
  const style = bundle('src/style/page.css');
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)}`,
    `style-src ${hashOf(style)}`,
    "connect-src 'self'",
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

if (process.argv.length !== 4) {
  console.error('Usage: node build.mjs OUT.html LICENCES.txt');
  process.exit(2);
}
fs.writeFileSync(process.argv[2], page());
fs.writeFileSync(process.argv[3], licences());
