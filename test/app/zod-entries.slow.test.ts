import { scriptedModel } from 'polder/testing';
import { expect, test } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { withPackages } from './sources.js';

test('workflow code can ask a model for a schema of zod/mini or zod/v3', async () => {
  const model = scriptedModel(['{"city":"Delft"}', '{"days":2}']);
  const dir = tempFolder({
    'agents.ts': `import { agent, node } from 'polder';
      import * as mini from 'zod/mini';
      import * as v3 from 'zod/v3';
      export const trip = agent({ name: 'trip', input: mini.string(), model: 'demo/trip', strategy: node('ask', async (text, ctx) => {
        ctx.llm.appendPrompt({ role: 'user', text });
        return [
          await ctx.llm.requestLLMStructured(mini.object({ city: mini.string() })),
          await ctx.llm.requestLLMStructured(v3.object({ days: v3.number() })),
        ];
      }) });`,
  });
  const { client } = await serveForTest(withPackages(dir, 'zod'), { model });

  const output = await (await client.start('trip', 'Plan it.')).result();

  expect(output).toMatchObject([{ value: { city: 'Delft' } }, { value: { days: 2 } }]);
  expect(JSON.stringify(model.requests[0])).toContain('"city":{"type":"string"}');
  expect(JSON.stringify(model.requests[1])).toContain('"days":{"type":"number"}');
});
