// Prints the seconds that three.js takes to load an OBJ, and that web/gbo.ts takes to load a GBO.
import fs from 'node:fs';
import { transformSync } from 'esbuild';
import { OBJLoader } from 'three/examples/jsm/loaders/OBJLoader.js';

const source = fs.readFileSync(new URL('../web/gbo.ts', import.meta.url), 'utf8');
const { code } = transformSync(source, { loader: 'ts', minify: true });
const { decodeGbo } = await import(`data:text/javascript,${encodeURIComponent(code)}`);

function medianSeconds(work) {
  const times = Array.from({ length: 21 }, () => {
    const start = performance.now();
    work();
    return (performance.now() - start) / 1000;
  });
  return times.sort((a, b) => a - b)[10];
}

const [obj, gbo] = process.argv.slice(2).map((path) => fs.readFileSync(path));
console.log(JSON.stringify([
  medianSeconds(() => new OBJLoader().parse(obj.toString())),
  medianSeconds(() => decodeGbo(gbo)),
]));
