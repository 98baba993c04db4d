import { join } from 'node:path';
import { expect, it } from 'vitest';
import { slow } from '../apps/core/agents.js';
import { serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';

it('runs a tool once though it takes two heartbeat timeouts', async () => {
  const app = await serveForTest('test/apps/core');
  const ledger = join(tempFolder(), 'ledger');
  const run = await app.client.start(slow, { ledger, label: 'slow', ms: 24_500 });
  expect(await run.result()).toBe('slow');
  expect(readLedger(ledger)).toMatchObject([{ attempt: 1 }]);
});
