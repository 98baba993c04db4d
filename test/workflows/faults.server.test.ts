import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import type { AgentError } from 'polder';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { createGateway } from '../../src/models/create-gateway.js';
import { serve } from '../support/apps.js';
import { until } from '../support/cases.js';
import { startStandIn, type StandIn, type StandInAnswer, type StandInRequest } from '../support/stand-in.js';
import { APP, besidePayment, ending, request, start } from './faults.js';

/** By a run's first message. */
const providers = new Map<string, (request: StandInRequest) => StandInAnswer>();
const textOf = ({ prompt }: StandInRequest) =>
  prompt.flatMap((message) => (message.role === 'user' ? [message.text] : []))[0]!;
let provider: StandIn;
let app: TestApp;

beforeAll(async () => {
  provider = await startStandIn({ reply: (asked) => providers.get(textOf(asked))?.(asked) ?? textOf(asked) });
  app = await serve(APP, { model: createGateway({}, provider.env) });
});
afterAll(async () => {
  await app.close();
  await provider.close();
});

async function startAsking(
  agent: string,
  reply: (count: number, request: StandInRequest) => StandInAnswer,
  model?: string,
) {
  const id = randomUUID();
  let count = 0;
  providers.set(id, (asked) => reply(++count, asked));
  return { run: await app.client.start(agent, id, { model: model as never }), served: () => count };
}

describe.concurrent('a promise that is rejected before it is awaited', () => {
  it('does not keep a cancel from ending the run', async ({ expect }) => {
    const { run } = await start(app, 'twoQuestions');
    await request(run);
    await besidePayment(app, () => run.cancel());
    expect(await ending(run)).toMatch(/^Cancelled/);
  });

  it('does not keep the timeout from ending it', async ({ expect }) => {
    expect(await ending((await start(app, 'hurriedQuestions')).run)).toBe('TimedOut at two');
  });

  it('fails the node when it is awaited', async ({ expect }) => {
    const { run } = await start(app, 'failsEarly');
    await until(async () => JSON.stringify(await run.inspect()).includes('The shelf is empty.'));
    await besidePayment(app, async () => run.answer(await request(run), 'Yes.'));
    expect(await ending(run)).toBe('ToolFailed at two');
  });
});

it('any UTF-16 passes through a run, is stored as it was, and leaves the worker serving', async () => {
  const unit = fc.oneof(
    fc.integer({ min: 0xd800, max: 0xdfff }).map((code) => String.fromCharCode(code)),
    fc.nat(0xffff).map((code) => String.fromCharCode(code)),
    fc.constantFrom('😀', 'a', '\0'),
  );
  const texts = fc.sample(
    fc.oneof(fc.string({ unit, minLength: 1, maxLength: 8 }), fc.string({ unit, minLength: 40 })),
    {
      seed: 14,
      numRuns: 16,
    },
  );
  async function send(text: string) {
    const failing = await app.client.start('failsWith', text, { id: `${randomUUID()}${text.slice(0, 3)}` });
    const failure = await failing.result().catch((error: AgentError) => error.message);
    expect(failure).toContain(text);

    const run = await app.client.start('repeats', text);
    for await (const event of run.events()) {
      if (event.type === 'listening') await run.send(text, { messageId: text });
      if (event.type !== 'request') continue;
      if (event.request.kind === 'approval') await run.approve(event.request.id, { by: text, reason: text });
      else await run.answer(event.request.id, text, { by: text });
    }
    expect(await run.result()).toEqual({ kept: text, answer: text, message: text, failed: [false, false] });
    return run;
  }
  const [first] = await besidePayment(app, () => Promise.all(['Thanks!\ud83d', '\ud83d!', ...texts].map(send)));
  expect(await first!.replay({ app: APP })).toMatchObject({ verdict: 'same' });
});

describe.concurrent('a budget', () => {
  const usage = { inputTokens: 60, outputTokens: 40 };
  const tokensOf = async (run: { inspect(): Promise<{ usage: typeof usage }> }) => {
    const { inputTokens, outputTokens } = (await run.inspect()).usage;
    return inputTokens + outputTokens;
  };

  it('counts the calls of sub-agents that were cancelled', async ({ expect }) => {
    const { run, served } = await startAsking('racer', () => 'Found.');
    await besidePayment(app, async () => {
      for await (const event of run.events()) if (event.type === 'request') await run.send('Too late.');
    });
    expect([await ending(run), served()]).toEqual([expect.stringMatching(/^BudgetExceeded/), 5]);
    expect((await run.inspect()).usage.modelCalls).toBe(5);
  });

  it('is passed by one call at most in a fan-out, and goes on when a resume adds to it', async ({ expect }) => {
    const { run, served } = await startAsking('drafter', () => ({ text: 'Draft.', usage }));
    expect([await ending(run), served(), await tokensOf(run)]).toEqual(['BudgetExceeded at top/drafts/ask', 5, 500]);
    await run.resume({ budget: { tokens: 100_000 } });
    expect([await ending(run), served()]).toEqual([Array(20).fill('Draft.'), 20]);
  });

  function brokenOff(input: number, output: number): StandInAnswer {
    const chunk = {
      choices: [{ index: 0, delta: { content: 'Part' }, finish_reason: 'error' }],
      usage: { prompt_tokens: input, completion_tokens: output },
    };
    return {
      raw: `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`,
      headers: { 'content-type': 'text/event-stream' },
    };
  }

  it('counts attempts that were retried', async ({ expect }) => {
    const reply = (count: number) => (count < 3 ? brokenOff(60, 40) : { text: 'Whole.', usage });
    const { run } = await startAsking('asker', reply, 'openrouter/any');
    expect([await ending(run), await tokensOf(run)]).toEqual(['Whole.', 300]);
  });

  it('ends the retries that have used it up', async ({ expect }) => {
    const { run, served } = await startAsking('asker', () => brokenOff(5_000, 1_000), 'openrouter/any');
    expect([await ending(run), served(), await tokensOf(run)]).toEqual(['BudgetExceeded at ask', 2, 12_000]);
  });

  it('counts what a cancelled call had reported', async ({ expect }) => {
    const reply = { text: 'One two three four five six seven eight.', usage, fault: 'stall' as const };
    const { run } = await startAsking('hastyAsker', () => reply, 'anthropic/claude-sonnet-4-5');
    for await (const event of run.events()) if (event.type === 'textDelta') break;
    await run.send('Too late.');
    await run.result();
    expect((await run.inspect()).usage.inputTokens).toBe(60);
  });
});

it('a map goes on past an item that waits, though it is due to continue as new', async () => {
  const { run, effects } = await start(app, 'batch', { alwaysContinueAsNew: true });
  await besidePayment(app, async () => {
    // With this option a map stops at every item, so the first has to be under way.
    const asked = await request(run);
    await vi.waitUntil(() => effects().length === 11, { timeout: 60_000 });
    await run.answer(asked, 'Yes.');
  });
  expect([await ending(run), effects().length]).toEqual(['done', 12]);
});

it('carried state holds each value once', async () => {
  const calls = [...'abcdef'].map((fill) => ({ name: 'look', args: { characters: 1_000_000, fill } }));
  const { run } = await startAsking('reader', (count, { prompt }) => {
    const last = prompt.at(-1)!;
    if (last.role !== 'tool') return { toolCalls: calls };
    return last.results.map(({ result }) => (result.ok ? String(result.value).length : 0)).join();
  });
  expect(await besidePayment(app, () => ending(run))).toBe(Array(6).fill(1_000_000).join());
  expect((await run.inspect()).usage.modelCalls).toBe(2);
});
