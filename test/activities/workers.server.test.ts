// Workers that are set up otherwise: with external storage, and with a small prompt cache.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { ExternalStorage, StorageDriverClaim, type Payload, type StorageDriver } from '@temporalio/common';
import { expect, it } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { loop } from '../apps/limits/agents.js';
import { activityTypes, historiesOf, LIMITS_APP, startContinuing, turnsModel } from '../support/limits.js';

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
  const app = await serveForTest(LIMITS_APP, { model: turnsModel(), worker: { dataConverter } });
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
  const app = await serveForTest(folder, { model: turnsModel() });
  expect(await (await app.client.start('loop', '3x400000')).result()).toBe('1200000');
});
