import { AgentError, node, tool, type ToolContext } from 'polder';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { runNode } from '../support/graphs.js';

async function call(options: object, execute: (args: unknown, ctx: ToolContext) => unknown, args: unknown = { id: 1 }) {
  const declared = tool({
    name: 'work',
    description: '',
    input: z.object({ id: z.number() }),
    effect: 'read',
    ...options,
    execute,
  });
  return (
    await runNode(
      node('call', (_: null, ctx) => ctx.callTool(declared, args as never)),
      null,
    )
  ).output;
}
const failure = (code: string, message = '') => ({
  ok: false,
  error: { code, message: expect.stringContaining(message) },
});
const never = () => new Promise(() => undefined);

it('validates arguments before it runs, and results after', async () => {
  expect(await call({}, never, { id: 'x' })).toEqual(failure('InvalidToolCall', 'id:'));
  expect(await call({ output: z.string() }, () => 1)).toEqual(
    failure('InvalidOutput', 'ran, but its result is invalid'),
  );
});

it('gives a thrown error back as a result, and retries only if asked, under one key', async () => {
  const keys: string[] = [];
  const flaky = (_: unknown, { idempotencyKey, attempt }: ToolContext) => {
    keys.push(idempotencyKey);
    if (attempt < 3) throw new AgentError('app.Busy', `attempt ${attempt}`);
    return 'done';
  };
  expect(await call({}, flaky)).toEqual(failure('app.Busy', 'attempt 1'));
  expect(await call({ retries: 2 }, flaky)).toEqual({ ok: true, value: 'done' });
  expect([keys.length, new Set(keys).size]).toEqual([4, 2]);
});

it('stops a tool at its timeout, and does not claim to know what a once tool did', async () => {
  expect(await call({ timeout: 5 }, never)).toEqual(failure('TimedOut'));
  expect(await call({ timeout: 5, effect: 'once' }, never)).toEqual(failure('OutcomeUnknown'));
});

it.each([
  [{ name: 'has space' }, /providers reject/],
  [{ effect: undefined }, /must state its effect/],
  [{ effect: 'once', retries: 1 }, /at most once/],
  [{ timeout: 'soon' }, /not a duration/],
])('refuses the declaration %o', async (options, message) => {
  await expect(call(options, never)).rejects.toThrow(message);
});
