import { agent, nodeLLMRequest, parallelMap, subAgent, type AgentOptions } from 'polder';
import { scriptedModel } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { runNode } from '../support/graphs.js';

const items = ['a', 'b', 'c', 'd'];

function fanOut(budget?: AgentOptions<string, string>['budget']) {
  const strategy = nodeLLMRequest('ask').transform(({ text }) => text);
  const child = agent({ name: 'child', input: z.string(), model: 'demo/child', budget, strategy });
  return parallelMap('each', subAgent(child)).collect();
}

describe('sub-agents that run side by side', () => {
  it.each([undefined, { modelCalls: 2 }])("with the budget %j do not pass their parent's together", async (own) => {
    const model = scriptedModel(() => 'Hi');
    const run = runNode(fanOut(own), items, { model, settings: { budget: { modelCalls: 3 } } });
    await expect(run).rejects.toMatchObject({ code: 'BudgetExceeded' });
    expect(model.requests.length).toBeLessThanOrEqual(3);
  });

  it('all finish when the budget is just enough', async () => {
    const options = { model: scriptedModel(() => 'Hi'), settings: { budget: { modelCalls: 4 } } };
    expect((await runNode(fanOut(), items, options)).output).toHaveLength(4);
  });

  it.each([
    [undefined, undefined],
    [{ modelCalls: 8 }, { modelCalls: 2 }],
  ])('run at once when the parent has %j and each has %j', async (budget, own) => {
    const model = scriptedModel(async () => {
      await expect.poll(() => model.requests.length).toBe(4);
      return 'Hi';
    });
    expect((await runNode(fanOut(own), items, { model, settings: { budget } })).output).toHaveLength(4);
  });
});
