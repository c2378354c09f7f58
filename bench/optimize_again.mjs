// node optimize_again.mjs IN OUT prints the seconds that an engine takes to optimise a model on one
// thread, once V8 has compiled its hot code: the median of three runs after a first.
import { configure, load } from 'meshwright';

const [input, output] = process.argv.slice(2);
configure({ threads: 1 });
const seconds = [];
for (let run = 0; run < 4; run++) {
  const start = performance.now();
  const scene = await load(input);
  await scene.save(output, { optimize: true });
  scene.dispose();
  seconds.push((performance.now() - start) / 1000);
}
console.log(seconds.slice(1).sort((a, b) => a - b)[1]);
