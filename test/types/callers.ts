// Callers, topics and an agent's options: what is inferred, and what must not compile.
import { agent, node, topic, type Result } from 'polder';
import type { AgentClient, Run } from 'polder/client';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

declare const client: AgentClient;
const Caller = z.object({ user: z.string(), since: z.iso.date().transform((day) => new Date(day)) });
const Order = z.object({ amount: z.number() });
const settled = topic('settled', z.object({ at: z.iso.date().transform((day) => new Date(day)) }));

const size = node('size', (text: string) => text.length);
const forAnyone = agent({ name: 'forAnyone', input: z.string(), strategy: size });
const forCaller = agent({ name: 'forCaller', input: z.string(), caller: Caller, strategy: size });
const caller = { user: 'ann', since: '2026-01-02' };

expectTypeOf(client.start(forCaller, 'a', { caller })).toEqualTypeOf<Promise<Run<number>>>();
void client.start(forAnyone, 'a');
void client.start(forAnyone, 'a', { caller: 7 });
void client.send(forCaller, 'Hi.', { id: 'a', caller });
// @ts-expect-error it needs a caller
void client.start(forCaller, 'a');
// @ts-expect-error it needs a caller
void client.start(forCaller, 'a', { id: 'a' });
// @ts-expect-error it needs a caller
void client.send(forCaller, 'Hi.', { id: 'a' });
// @ts-expect-error the user is a text
void client.start(forCaller, 'a', { caller: { ...caller, user: 7 } });

node('reads', async (_: null, ctx) => {
  expectTypeOf(ctx.agentInputAs(Order)).toEqualTypeOf<{ amount: number }>();
  expectTypeOf(ctx.callerAs(Caller)).toEqualTypeOf<{ user: string; since: Date }>();
  expectTypeOf(await ctx.waitFor(settled)).toEqualTypeOf<Result<{ at: Date }>>();
  // @ts-expect-error a sender passes what the schema takes
  await ctx.publish(settled, { at: 7 });
});
void client.publish(settled, { at: '2026-01-02' }, { key: 'a' });
// @ts-expect-error a sender passes what the schema takes
void client.publish(settled, { at: new Date() }, { key: 'a' });

// An error on any other line fails the check, so these blame the strategy alone.
agent({
  name: 'wrongInput',
  input: Order,
  output: z.number(),
  // @ts-expect-error the strategy takes a text
  strategy: size,
});
agent({
  name: 'wrongOutput',
  input: z.string(),
  output: z.string(),
  // @ts-expect-error the strategy gives a number
  strategy: size,
});
agent({
  name: 'wrongForCaller',
  input: Order,
  caller: Caller,
  // @ts-expect-error the strategy takes a text
  strategy: size,
});
