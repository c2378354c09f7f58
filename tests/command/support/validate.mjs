import fs from 'node:fs';
import validator from 'gltf-validator';
import { readUri } from './reader.mjs';

/** The Khronos validator's errors for a file, each as a line of text that starts with its code. */
export async function validate(file) {
  const report = await validator.validateBytes(new Uint8Array(fs.readFileSync(file)), {
    maxIssues: 0,
    externalResourceFunction: async (uri) => new Uint8Array(readUri(file, uri)),
  });
  return report.issues.messages
    .filter((issue) => issue.severity === 0)
    .map((issue) => `${issue.code} ${issue.pointer}: ${issue.message}`);
}
