// Runs the suites of the command on meshwright.exe. MESHWRIGHT_PROGRAM is a script that starts it
// under Wine. Usage: run.mjs [--all | SUITE...]
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { SKIPPED_SUITES, SKIPPED_TESTS } from './skipped.mjs';

const QUICK = ['folders', 'windows/paths', 'overwrites', 'view-guards', 'ktx2-writing', 'zip',
  '3mf', 'usd-write'];
const top = fileURLToPath(new URL('..', import.meta.url));

function chosenSuites(words) {
  if (words[0] !== '--all') {
    return words.length > 0 ? words : QUICK;
  }
  return ['windows/paths', ...fs.readdirSync(top).filter((name) => name.endsWith('.test.mjs'))
    .map((name) => name.replace('.test.mjs', ''))];
}

/**
 * Node 18 and 20 can only choose tests, so this matches every name but those that start so. A match
 * of the root's name would choose them all.
 */
function allBut(names) {
  const escaped = names.map((name) => name.replace(/[^\w ]/g, '\\$&'));
  return names.length > 0 ? [`--test-name-pattern=^(?!<root>|${escaped.join('|')})`] : [];
}

async function runSuite(suite) {
  if (suite in SKIPPED_SUITES) {
    console.log(`skipped ${suite}: ${SKIPPED_SUITES[suite]}`);
    return;
  }
  const skipped = SKIPPED_TESTS[suite] ?? {};
  const words = ['--test-reporter=tap', ...allBut(Object.keys(skipped)), `${top}${suite}.test.mjs`];
  const options = {
    env: { ...process.env, MESHWRIGHT_UNDER_WINE: '1' }, timeout: 600_000, maxBuffer: 1 << 28,
  };
  const [error, log] = await new Promise((resolve) => {
    execFile(process.execPath, words, options, (...results) => resolve(results));
  });
  console.log(error ? `FAILED ${suite}\n${log}\n${error.message}`
    : `passed ${suite}: ${log.match(/^# pass (\d+)/m)[1]} tests`);
  for (const [, name, why] of log.matchAll(/^ok \d+ - (.*) # SKIP ?(.*)/gm)) {
    const listed = Object.keys(skipped).find((start) => name.startsWith(start));
    console.log(`  skipped "${name}": ${skipped[listed] ?? why}`);
  }
  process.exitCode ||= error ? 1 : 0;
}

const waiting = chosenSuites(process.argv.slice(2));
await Promise.all(Array.from({ length: availableParallelism() }, async () => {
  while (waiting.length > 0) {
    await runSuite(waiting.shift());
  }
}));
