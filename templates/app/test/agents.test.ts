import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInMemory, scriptedModel } from 'polder/testing';
import { support } from '../agents.js';

test('support looks the order up before it answers', async () => {
  const model = scriptedModel([{ toolCalls: [{ name: 'find_order', args: { id: 'A-1001' } }] }, 'It has shipped.']);

  const { output, path } = await runInMemory(support, 'Where is order A-1001?', { model });

  assert.equal(output, 'It has shipped.');
  assert.deepEqual(path, ['support/ask', 'support/act', 'support/report']);
  assert.match(JSON.stringify(model.requests[1]?.prompt), /"status":"shipped"/);
});
