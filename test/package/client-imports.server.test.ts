import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot } from '../support/folders.js';

const dist = join(projectRoot, 'dist');

/** The build's files and the packages that a bundler reaches from an entry point, through `import()` too. */
function reachedFrom(entry: string) {
  const reached = new Set([entry]);
  for (const file of reached) {
    if (!file.startsWith('./')) continue;
    for (const [, name = ''] of readFileSync(join(dist, file), 'utf8').matchAll(/\b(?:from |import[ (])'([^']+)'/g))
      reached.add(name.startsWith('.') ? `./${relative(dist, join(dist, dirname(file), name))}` : name);
  }
  return [...reached];
}

test.each(['client', 'http'])("polder/%s imports none of the worker's code, not even on demand", (entry) => {
  const ofWorkers =
    /^\.\/(app|activities|workflows|mcp)\/|own-files|worker-internals|^@temporalio\/(worker|workflow|activity)/;
  const reached = reachedFrom(`./${entry}.js`);
  expect(reached).toEqual(expect.arrayContaining(['./operations/load-app-side.js', '@aws-sdk/client-s3']));
  expect(reached.filter((name) => ofWorkers.test(name))).toEqual([]);
});
