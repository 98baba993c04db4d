import { scriptedModel, startTestApp } from 'polder/testing';
import { expect, it, onTestFinished } from 'vitest';
import { tickets } from '../../examples/refunds/agents.js';

// #region real-server
it('answers a ticket on a real server', async () => {
  const app = await startTestApp({ app: 'examples/refunds', model: scriptedModel(() => 'It was delivered.') });
  onTestFinished(() => app.close());

  const run = await app.client.start(tickets, { orderId: 'A-3', complaint: 'Where is it?' });

  expect(await run.result()).toBe('It was delivered.');
});
// #endregion
