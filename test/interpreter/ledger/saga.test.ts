import { setImmediate } from 'node:timers/promises';
import {
  agent,
  AgentError,
  node,
  parallel,
  saga,
  singleRunStrategy,
  subAgent,
  type HumanRequest,
  type Node,
} from 'polder';
import { runInMemory } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { agentDefinition } from '../../../src/graph/agent-definition.js';
import { writesWithoutUndo } from '../../../src/graph/saga-check.js';
import { agentOf, calling, line, payer } from '../../apps/ledger/agents.js';
import { loseConnection, throwing } from '../../apps/ledger/outside.js';
import { charge, check, mail, pay, reserve, wire } from '../../apps/ledger/tools.js';
import { modelThatCalls, RUN, world } from './support.js';

const attempt = (inner: Node<string, unknown>) => inner.attempt();
const fail = node('fail', (_: unknown): string => {
  throw new AgentError('app.Closed', 'We are closed.');
});
const sleepLong = node('sleep', async (given: string, ctx) => ctx.sleep('1 day').then(() => given));

/** A person who gives these answers in turn. */
function person(...answers: string[]) {
  const questions: string[] = [];
  function answer(request: HumanRequest) {
    questions.push(request.kind === 'question' ? request.question : '');
    return { action: 'answer' as const, value: answers[questions.length - 1]!, by: 'ann' };
  }
  return { questions, answer };
}

describe('a saga', () => {
  it('undoes nothing if it completes', async () => {
    const { outside, run } = world();
    await run(saga(line('order', calling(reserve, 1), calling(pay, 2))));
    expect(outside.effects).toEqual(['reserve 1', 'pay 2']);
  });

  it.each([false, true])(
    "undoes a node's, a model's and a sub-agent's writes, newest first (continuing as new: %s)",
    async (alwaysContinueAsNew) => {
      const { outside, run } = world();
      const order = saga(line('order', calling(reserve, 1), subAgent(payer), singleRunStrategy(), fail));
      const options = { model: modelThatCalls(['charge 3']), alwaysContinueAsNew };
      const { output, ledger } = await run(line('top', calling(pay, 7), attempt(order)), options, [charge]);
      expect(output).toMatchObject({ error: { code: 'app.Closed', node: 'top/order/fail' } });
      expect(outside.effects).toEqual([
        'pay 7',
        'reserve 1',
        'pay 10',
        'charge 3',
        'undo charge 3',
        'undo pay 10',
        'undo reserve 1',
      ]);
      expect(ledger.map(({ status }) => status)).toEqual(['done', 'undone', 'undone', 'undone']);
      expect(new Set(outside.keys).size).toBe(7);
    },
  );

  it('undoes what a losing branch did', async () => {
    const { outside, run } = world();
    const race = parallel('race', [
      line('slow', calling(pay, 1), sleepLong, line('more', sleepLong)),
      sleepLong,
    ]).firstSuccess();
    await run(attempt(saga(line('order', race, fail))));
    expect(outside.effects).toEqual(['pay 1', 'undo pay 1']);
  });

  it('nests: each entry is undone once, by the innermost saga that fails', async () => {
    const { outside, run } = world();
    const failing = attempt(saga(line('failing', calling(pay, 2), fail)));
    await run(attempt(saga(line('outer', saga(calling(pay, 1)), failing, calling(pay, 3), fail))));
    expect(outside.effects).toEqual(['pay 1', 'pay 2', 'undo pay 2', 'pay 3', 'undo pay 3', 'undo pay 1']);
  });

  it.each([
    ['TimedOut', { timeout: '1 hour' }, sleepLong],
    ['BudgetExceeded', { budget: { modelCalls: 1 } }, singleRunStrategy()],
    ['MaxIterationsReached', { maxIterations: 3 }, line('long', calling(check, 1), calling(check, 2))],
    ['Aborted', {}, node('ask', (_: string, ctx) => ctx.askHuman({ question: 'Go on?' }))],
  ] as const)('undoes when the run ends with %s', async (code, limits, last) => {
    const { outside, dependencies } = world();
    const strategy = saga(line('order', calling(pay, 1), last));
    const limited = agent({ name: 'limited', input: z.string(), tools: [check], strategy, ...limits });
    const options = { dependencies, model: modelThatCalls(['check']), answer: () => ({ action: 'abort' as const }) };
    await expect(runInMemory(limited, RUN, options)).rejects.toMatchObject({ code });
    expect(outside.effects).toEqual(['pay 1', 'undo pay 1']);
  });

  it('repeats a doubtful idempotent call with its key, to learn its result', async () => {
    const { outside, run } = world();
    outside.after.reserve = () => outside.effects.length <= 3 && loseConnection();
    await run(attempt(saga(calling(reserve, 1))));
    expect(outside.effects.slice(3)).toEqual(['reserve 1', 'undo reserve 1']);
    expect(new Set(outside.keys.slice(0, 4)).size).toBe(1);
  });

  it('starts no write once it has failed', async () => {
    const { outside, run } = world();
    const isPaying = new Promise((resolve) => (outside.before.pay = resolve));
    outside.after.pay = () => setImmediate();
    const hasty = node('hasty', async (_: string, ctx) => {
      const paying = ctx.callTool(pay, { run: RUN, amount: 1 });
      paying.then(() => ctx.callTool(wire, { run: RUN, amount: 2 })).catch(() => undefined);
      await isPaying;
      throw new AgentError('app.Closed', 'We are closed.');
    });
    await run(attempt(saga(hasty)));
    expect(outside.effects).toEqual(['pay 1', 'undo pay 1']);
  });

  it('retries an undo under one key', async () => {
    const { outside, run } = world();
    outside.after['undo pay'] = (_, ctx) => ctx.attempt < 3 && loseConnection();
    const { ledger } = await run(attempt(saga(line('order', calling(pay, 1), fail))));
    expect([outside.keys.length, new Set(outside.keys).size, ledger[0]?.status]).toEqual([4, 2, 'undone']);
  });

  it('skips and lists an idempotent write that has no undo', async () => {
    const { outside, run } = world();
    const failing = run(saga(line('order', calling(pay, 1), calling(mail), fail)));
    await expect(failing).rejects.toThrow(/We are closed\. Not undone: mail at order\/mail0/);
    expect(outside.effects.at(-1)).toBe('undo pay 1');
  });
});

describe('a saga stops and asks a person', () => {
  it.each([
    ['stop', ['done', 'done']],
    ['leave', ['undone', 'done']],
    ['undone', ['undone', 'undone']],
  ])('at a once write with no undo, and heeds "%s"', async (choice, statuses) => {
    const { questions, answer } = person(choice);
    const { ledger } = await world().run(attempt(saga(line('order', calling(reserve, 1), calling(wire, 2), fail))), {
      answer,
    });
    expect(questions).toEqual([expect.stringContaining('it has no undo')]);
    expect(ledger.map(({ status }) => status)).toEqual(statuses);
  });

  it('at a payment in doubt, before it releases the budget', async () => {
    const { outside, run } = world();
    outside.after.pay = loseConnection;
    const { questions, answer } = person('stop');
    await run(attempt(saga(line('order', calling(reserve, 1), calling(pay, 2)))), { answer });
    expect(questions).toEqual([expect.stringContaining('may or may not have taken effect')]);
    expect(outside.effects).toEqual(['reserve 1', 'pay 2']);
  });

  it('at an undo that fails for good, and tries again if told to', async () => {
    const { outside, run } = world();
    const { questions, answer } = person('retry');
    const refuse = throwing(new AgentError('app.Frozen', 'The account is frozen.', { retryable: false }));
    outside.before['undo pay'] = () => questions.length === 0 && refuse();
    await run(attempt(saga(line('order', calling(pay, 1), fail))), { answer });
    expect(questions).toEqual([expect.stringContaining('The account is frozen.')]);
    expect(outside.effects).toEqual(['pay 1', 'undo pay 1']);
  });
});

it('ctx.shielded cleans up after the timeout, and past the budget', async () => {
  const { outside, dependencies } = world();
  const strategy = node('work', async (_: string, ctx) => {
    try {
      await ctx.run(singleRunStrategy(), RUN);
      await ctx.sleep('1 day');
    } finally {
      await ctx.shielded(async (inner) => {
        await inner.sleep('1 day');
        await inner.llm.requestLLM();
        await inner.callTool(mail, { run: RUN, amount: 0 });
      });
    }
  });
  const limited = agent({ name: 'limited', input: z.string(), strategy, timeout: '1 hour', budget: { modelCalls: 1 } });
  await expect(runInMemory(limited, RUN, { dependencies, model: modelThatCalls() })).rejects.toMatchObject({
    code: 'TimedOut',
  });
  expect(outside.effects).toEqual(['mail 0']);
});

it('the check warns of the writes with no undo that a saga can come to, and of no other', () => {
  const helper = subAgent(agentOf('helper', singleRunStrategy(), [wire, pay, check]));
  const warnings = (strategy: ReturnType<typeof line>) =>
    writesWithoutUndo(agentDefinition(agentOf('top', strategy, [mail]))).map(({ message }) => message);
  expect(warnings(line('top', singleRunStrategy(), helper))).toEqual([]);
  expect(warnings(saga(line('top', singleRunStrategy(), helper)))).toEqual([
    expect.stringMatching(/"mail".*leaves its effect in place/),
    expect.stringMatching(/"wire".*stops and asks a person/),
  ]);
});
