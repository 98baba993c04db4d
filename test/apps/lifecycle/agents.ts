// Agents that must end alike on Temporal and in memory.
import { agent, deprecatePatch, log, node, patched, subAgent, user } from 'polder';
import { z } from 'zod';

const input = z.any();
const model = 'demo/priced';

export const guarded = agent({
  name: 'guarded',
  input,
  strategy: node('edit', () => {
    deprecatePatch('old');
    log.debug('Passing the edit.', { patch: 'new' });
    return patched('new');
  }),
});

const askThrice = node('ask', async (_: unknown, { llm }) => {
  for (const word of ['one', 'two', 'three']) {
    llm.appendPrompt(user(word));
    await llm.requestLLM();
  }
  return llm.model;
});

export const spender = agent({ name: 'spender', input, model, strategy: askThrice });
export const thrifty = agent({ name: 'thrifty', input, model, budget: { cost: 3 }, strategy: askThrice });
export const thriftyParent = agent({ name: 'thriftyParent', input, budget: { cost: 3 }, strategy: subAgent(spender) });

export const late = agent({ name: 'late', input, timeout: 200, strategy: node('nap', (_, ctx) => ctx.sleep('1h')) });
export const wordy = agent({ name: 'wordy', input, strategy: node('write', () => 'x'.repeat(2_000_000)) });

const child = subAgent(guarded);
export const overloaded = agent({
  name: 'overloaded',
  input,
  strategy: node('hand', (_, ctx) => ctx.run(child, 'x'.repeat(2_000_000))),
});
