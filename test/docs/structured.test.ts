import { agent, node, nodeLLMRequestStructured, strategy } from 'polder';
import { runInMemory, scriptedModel } from 'polder/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { runNode } from '../support/graphs.js';

// #region graph
const Damage = z.object({ kind: z.enum(['water', 'fire']), amount: z.number() });

const triage = strategy<string, string>('triage', ({ nodeStart, nodeFinish, edge, chain }) => {
  const assess = nodeLLMRequestStructured('assess', Damage);
  chain(nodeStart, assess);
  edge(assess)
    .onSuccessful()
    .transformed(({ kind, amount }) => `${amount} for ${kind} damage.`)
    .forwardTo(nodeFinish);
  edge(assess)
    .onFailure()
    .transformed(() => 'A colleague will read it.')
    .forwardTo(nodeFinish);
});
// #endregion

const claim = agent({ name: 'claim', input: z.string(), strategy: triage });
const WATER = '{"kind": "water", "amount": 1800}';

it.each([
  [WATER, '1800 for water damage.'],
  ['No idea.', 'A colleague will read it.'],
])('routes the reply %s', async (reply, expected) => {
  const { output } = await runInMemory(claim, 'The pipe burst.', { model: scriptedModel(() => reply) });

  expect(output).toBe(expected);
});

it('gives a node of your own the same Result', async () => {
  const assess = node('assess', (_: null, { llm }) => llm.requestLLMStructured(Damage));

  const { output } = await runNode(assess, null, { model: scriptedModel([WATER]) });

  expect(output).toMatchObject({ ok: true, value: { kind: 'water', amount: 1800 } });
});
