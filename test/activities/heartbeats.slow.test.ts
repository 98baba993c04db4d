import { join } from 'node:path';
import { expect, it } from 'vitest';
import { HEARTBEAT_TIMEOUT_MS } from '../../src/format/limits.js';
import { calls } from '../apps/limits/agents.js';
import { serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { readLedger } from '../support/ledger.js';
import { LIMITS_APP } from '../support/limits.js';

it('runs a tool once though it takes three heartbeat timeouts', async () => {
  const app = await serveForTest(LIMITS_APP);
  const ledger = join(tempFolder(), 'ledger');
  const run = await app.client.start(calls, { args: { ms: 3 * HEARTBEAT_TIMEOUT_MS + 500, ledger } });
  expect(await run.result()).toEqual([0]);
  expect(readLedger(ledger)).toEqual([{ attempt: 1 }]);
});
