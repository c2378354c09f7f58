// Usage: ktx2_score.mjs (SOURCE.png FILE.ktx2)... Prints a JSON list with each file's PSNR, as
// three.js's transcoder and Chromium's WebGL decode its first level.
import fs from 'node:fs';
import { psnr, transcode } from '../tests/command/support/basis.mjs';
import { launch } from '../tests/command/support/browser.mjs';
import { GPU_FORMATS, showOnGpu } from '../tests/command/support/gpu-formats.mjs';
import { readPicture } from '../tests/command/support/pictures.mjs';

const paths = process.argv.slice(2);
const browser = await launch();
const page = await browser.newPage();
const scores = [];
for (let i = 0; i < paths.length; i += 2) {
  const source = readPicture(fs.readFileSync(paths[i]));
  const file = fs.readFileSync(paths[i + 1]);
  const score = { rgba: psnr(source, transcode(file).levels[0]) };
  for (const format of Object.keys(GPU_FORMATS)) {
    score[format] = psnr(source, await showOnGpu(page, file, format));
  }
  scores.push(score);
}
await browser.close();
console.log(JSON.stringify(scores));
