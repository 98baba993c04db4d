// Workers that are set up otherwise: with external storage, with a small prompt cache, with no workflow cache.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ExternalStorage, StorageDriverClaim, type Payload, type StorageDriver } from '@temporalio/common';
import { describe, expect, it, onTestFinished } from 'vitest';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/format/limits.js';
import { serve } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { calls, loop } from '../apps/limits/agents.js';
import { activityTypes, historiesOf, LIMITS_APP, startContinuing, turnsModel } from '../support/limits.js';

async function served(...options: Parameters<typeof serve>) {
  const app = await serve(...options);
  onTestFinished(() => app.close());
  return app;
}

function memoryDriver(): StorageDriver {
  const stored = new Map<string, Payload>();
  return {
    name: 'memory',
    type: 'memory',
    store: async (_context, payloads) =>
      payloads.map((payload) => {
        const key = randomUUID();
        stored.set(key, payload);
        return new StorageDriverClaim({ key });
      }),
    retrieve: async (_context, claims) => claims.map(({ claimData }) => stored.get(claimData.key!)!),
  };
}

it('passes an oversized result with external storage, through continue-as-new and to a model', async () => {
  const dataConverter = { externalStorage: new ExternalStorage({ drivers: [memoryDriver()] }) };
  const app = await served(LIMITS_APP, { model: turnsModel(), worker: { dataConverter } });
  const handle = await startContinuing(app, loop, '1x3000000');
  expect(await handle.result()).toBe('3000000');
  expect(activityTypes((await historiesOf(app, handle)).flat())).toContain('polder.loadState');
  expect((await handle.describe()).historySize).toBeLessThan(500_000);
});

it("sends a prompt that is larger than the worker's cache", async () => {
  const reexport = (file: string) => `export * from ${JSON.stringify(join(projectRoot, LIMITS_APP, file))};`;
  const folder = tempFolder({
    'agents.ts': `
      import { agent, singleRunStrategy } from 'polder';
      import { z } from 'zod';
      import { tools } from './tools.js';
      export const loop = agent({ name: 'loop', input: z.string(), model: 'demo/x', tools: [tools.work], strategy: singleRunStrategy() });`,
    'tools.ts': reexport('tools.ts'),
    'polder.config.ts': 'export default { promptCacheBytes: 1000 };',
  });
  const app = await served(folder, { model: turnsModel() });
  expect(await (await app.client.start('loop', '3x400000')).result()).toBe('1200000');
});

it('runs a tool once though it takes three heartbeat timeouts', async () => {
  const app = await served(LIMITS_APP);
  const ledger = join(tempFolder(), 'ledger');
  const run = await app.client.start(calls, { args: { ms: 3 * HEARTBEAT_TIMEOUT_MS + 500, ledger } });
  expect(await run.result()).toEqual([0]);
  expect(readLedger(ledger)).toEqual([{ attempt: 1 }]);
});

describe('with the workflow cache off', () => {
  const samplesFile = (example: string) => join(projectRoot, 'examples', example, 'sample.json');
  const examples = readdirSync(join(projectRoot, 'examples')).filter((name) => existsSync(samplesFile(name)));

  it.each(examples)('the example %s runs to its end', async (example) => {
    const app = await served(`examples/${example}`, { worker: { maxCachedWorkflows: 0 } });
    const samples: { agent: string; input: unknown }[] = JSON.parse(readFileSync(samplesFile(example), 'utf8'));
    const ends = samples.map(async ({ agent, input }) => {
      const run = await app.client.start(agent, input);
      await run.result();
      return (await run.handle.describe()).status.name;
    });
    expect(await Promise.all(ends)).toEqual(samples.map(() => 'COMPLETED'));
  });
});
