import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { projectRoot, shareBundles } from '../support/folders.js';

shareBundles('examples');

describe('with the workflow cache off', () => {
  const samplesFile = (example: string) => join(projectRoot, 'examples', example, 'sample.json');
  const examples = readdirSync(join(projectRoot, 'examples')).filter((name) => existsSync(samplesFile(name)));

  it.each(examples)('the example %s runs to its end', async (example) => {
    const app = await serveForTest(`examples/${example}`, { worker: { maxCachedWorkflows: 0 } });
    const samples: { agent: string; input: unknown }[] = JSON.parse(readFileSync(samplesFile(example), 'utf8'));
    const ends = samples.map(async ({ agent, input }) => {
      const run = await app.client.start(agent, input);
      await run.result();
      return (await run.handle.describe()).status.name;
    });
    expect(await Promise.all(ends)).toEqual(samples.map(() => 'COMPLETED'));
  });
});
