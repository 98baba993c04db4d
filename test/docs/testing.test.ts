import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { helpDesk } from '../../examples/refunds/agents.js';

// #region in-memory
it('pays no large refund that a manager denies', async () => {
  const paid: unknown[] = [];
  const model = scriptedModel([
    { toolCalls: [{ name: 'refund', args: { orderId: 'A-2', amount: 900 } }] },
    'Sorry, no.',
  ]);

  const { output, path } = await runInMemory(helpDesk, 'Refund A-2.', {
    model,
    tools: { refund: (args) => paid.push(args) },
    answer: () => ({ action: 'deny', reason: 'Too much.' }),
  });

  expect(output).toBe('Sorry, no.');
  expect(path).toEqual(['toolLoop/ask', 'toolLoop/act', 'toolLoop/report']);
  expect(paid).toEqual([]);
});
// #endregion
