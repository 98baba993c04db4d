// The app and the route of docs/apps.md.
import { scriptedModel } from 'polder/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { POST } from '../apps/aliased/app/api/ask/route.js';
import { serveForTest } from '../support/apps.js';
import { onSuiteServer } from '../support/cli.js';

it('answers through the route, with the prompt from its file and the tool from its alias', async () => {
  const model = scriptedModel(({ prompt, tools }) => JSON.stringify([prompt[0], tools[0]?.name]));
  const { taskQueue } = await serveForTest('test/apps/aliased', { model });
  for (const [name, value] of Object.entries(onSuiteServer(taskQueue))) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());

  const response = await POST(new Request('http://127.0.0.1/api/ask', { method: 'POST', body: 'Where is it?' }));
  expect(await response.json()).toMatch(/You answer questions about orders\..*find_order/);
});
