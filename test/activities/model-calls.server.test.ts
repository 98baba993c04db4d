// Real SDKs, a real server, and a worker in a process of its own.
import { randomUUID } from 'node:crypto';
import type { ModelId } from 'polder';
import { AgentClient } from 'polder/client';
import { afterAll, beforeAll, describe, expect, inject, it, vi } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { serve } from '../support/apps.js';
import { shareBundles } from '../support/folders.js';
import { startStandIn, type StandIn, type StandInAnswer, type StandInRequest } from '../support/stand-in.js';
import { spawnWorker } from '../support/worker-process.js';
import { CHAT, CLAUDE, DEEPSEEK, GEMINI, RESPONSES } from '../models/support.js';

type Answer = StandInAnswer | ((request: StandInRequest) => StandInAnswer);

/** By the run's input, which is its first user message. */
const scripts = new Map<string, { answers: Answer[]; requests: StandInRequest[] }>();
let standIn: StandIn;
let worker: Awaited<ReturnType<typeof spawnWorker>>;
let client: AgentClient;

beforeAll(async () => {
  standIn = await startStandIn({
    reply(request) {
      const script = scripts.get(
        request.prompt.flatMap((message) => (message.role === 'user' ? message.text : []))[0]!,
      );
      const answer = script?.answers[Math.min(script.requests.push(request), script.answers.length) - 1];
      return typeof answer === 'function' ? answer(request) : answer;
    },
  });
  const [address, taskQueue] = [inject('temporalAddress'), `providers-${randomUUID()}`];
  const env = { ...standIn.env, OPENAI_LOG: 'debug', ANTHROPIC_LOG: 'debug', OPENROUTER_API_KEY: '' };
  worker = await spawnWorker({ app: 'test/apps/providers', address, taskQueue, env });
  client = new AgentClient({ client: await connectClient(serverTarget(address)), taskQueue });
}, 120_000);

afterAll(async () => {
  await worker.kill();
  await client.client.connection.close();
  await standIn.close();
});

async function start(
  agent: string,
  answers: Answer[],
  options: { model?: ModelId; alwaysContinueAsNew?: boolean } = {},
) {
  const [id, requests] = [randomUUID(), [] as StandInRequest[]];
  scripts.set(id, { answers, requests });
  await client.client.workflow.start(agent, { workflowId: id, taskQueue: client.taskQueue, args: [id, options] });
  return { run: client.get(id), requests };
}

const long = 'One two three four five six seven eight.';
const usage = { inputTokens: 60, outputTokens: 40, cachedInputTokens: 20, reasoningTokens: 10 };

describe.concurrent('a model call', () => {
  it.each<[string, ModelId, StandInAnswer]>([
    ['a 529', CLAUDE, { status: 529 }],
    ['a cut stream', RESPONSES, { text: long, fault: 'cut' }],
    ['a silent stream', GEMINI, { text: long, fault: 'stall' }],
  ])('is retried after %s', async (_name, model, fault) => {
    const { run, requests } = await start('chat', [fault, 'Whole.'], { model });
    expect([await run.result(), requests.length]).toEqual(['Whole.', 2]);
  });

  it('is retried after a 429, no sooner than the provider asks', async () => {
    const times: number[] = [];
    const timed = (answer: StandInAnswer) => () => (times.push(Date.now()), answer);
    const { run } = await start('chat', [timed({ status: 429, headers: { 'retry-after': '3' } }), timed('Now.')]);
    expect(await run.result()).toBe('Now.');
    // Load can only lengthen the wait.
    expect(times[1]! - times[0]!).toBeGreaterThan(2900);
  });

  it.each<[string, ModelId, StandInAnswer, string, number]>([
    ['The stand-in answers 400', CHAT, { status: 400 }, 'ModelFailed', 1],
    ['insufficient_quota', CHAT, { status: 429, code: 'insufficient_quota' }, 'ModelFailed', 1],
    ['prompt is too long', CLAUDE, { status: 400, message: 'prompt is too long' }, 'ContextLengthExceeded', 1],
    ['Gave up after 2 attempts', 'ollama/a', { status: 500 }, 'ModelFailed', 2],
    ['OPENROUTER_API_KEY', 'openrouter/a', 'Never.', 'ModelFailed', 0],
  ])('fails the run with "%s"', async (message, model, answer, code, count) => {
    const { run, requests } = await start('chat', [answer], { model });
    await expect(run.result()).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
    expect(requests).toHaveLength(count);
  });

  it('that was cut in its arguments runs no tool', async () => {
    const cut = { toolCalls: [{ name: 'pay', args: null, malformedArgs: '{"amount":1' }], truncated: true };
    const { run, requests } = await start('chat', [cut, 'Sorry.']);
    await run.result();
    const { events } = await run.handle.fetchHistory();
    expect(events!.map((event) => event.activityTaskScheduledEventAttributes?.activityType?.name)).not.toContain('pay');
    expect(JSON.stringify(requests[1]!.prompt.at(-1))).toContain('InvalidToolCall');
  });

  it('is counted by run, node and the model that answered', async () => {
    const { run } = await start('chat', [{ status: 503 }, { text: 'Hi', usage }], { model: 'anthropic/down' });
    await run.result();
    const total = { modelCalls: 1, ...usage, cost: 1 };
    expect((await run.status()).usage).toMatchObject({
      total,
      byModel: { 'deepseek/priced': total },
      byNode: { 'singleRun/request': total },
    });
  });

  it('ends a task on DeepSeek in thinking mode, though the model first answers in text', async () => {
    const { run, requests } = await start(
      'task',
      [
        'I would rather talk.',
        { toolCalls: [{ name: 'pay', args: { amount: 5 } }] },
        { toolCalls: [{ name: 'finalize_task_result', args: { result: { paid: 5 } } }] },
      ],
      { model: DEEPSEEK, alwaysContinueAsNew: true },
    );
    expect(await run.result()).toEqual({ paid: 5 });
    expect(requests[2]!.body.messages.at(-2).reasoning_content).toBe('Let me think.');
  });
});

describe.concurrent('a budget', () => {
  describe.each([false, true])('across branches, with continue-as-new %s', (alwaysContinueAsNew) => {
    it.each([
      ['fiveCalls', 5],
      ['fewTokens', 4],
      ['lowCost', 4],
      ['family', 3],
    ])('stops %s within %i calls', async (agent, limit) => {
      const { run, requests } = await start(agent, [{ text: 'Hi', usage }], { alwaysContinueAsNew });
      await expect(run.result()).rejects.toMatchObject({ code: 'BudgetExceeded' });
      // The last call is cancelled when the branch beside it is refused.
      expect([limit - 1, limit]).toContain(requests.length);
    });
  });

  it('of cost refuses a model whose prices are unknown', async () => {
    const { run } = await start('lowCost', ['Hi'], { model: CHAT });
    await expect(run.result()).rejects.toMatchObject({
      code: 'BudgetExceeded',
      message: expect.stringContaining('prices'),
    });
  });
});

it('a timeout holds across branches and continue-as-new', async () => {
  const { run } = await start('hurried', ['Hi'], { alwaysContinueAsNew: true });
  await expect(run.result()).rejects.toMatchObject({ code: 'TimedOut' });
});

it('a cancel closes the socket within 2 s', async () => {
  const { run, requests } = await start('chat', [{ text: long, fault: 'stall' }], { model: CLAUDE });
  await expect.poll(() => requests.length, { timeout: 30_000 }).toBe(1);
  await run.cancel();
  await expect.poll(() => requests[0]!.closed, { timeout: 2000 }).toBe(true);
});

it('no key is in a history, a log or an error, though the provider quotes it', async () => {
  const quoting = (status: number) => (request: StandInRequest) => ({
    status,
    message: `Sent ${request.headers.authorization}`,
  });
  const seen = await Promise.all(
    [RESPONSES, CLAUDE, 'azure/a' as const].map(async (model) => {
      const pays = { toolCalls: [{ name: 'pay', args: { amount: 1 } }] };
      const { run } = await start('chat', [quoting(500), pays, quoting(401)], { model });
      const error = (await run.result().catch((thrown: unknown) => thrown)) as Error;
      // Payloads are bytes, which JSON would hide in base64.
      const history = inspectBytes(await run.handle.fetchHistory());
      expect(history).toContain('Sent Bearer [hidden]');
      return [error.message, error.stack, history];
    }),
  );
  expect([...seen.flat(), worker.log()].join()).not.toContain('sk-stand-in');
});

function inspectBytes(value: unknown): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === 'object' && value ? Object.values(value).map(inspectBytes).join(' ') : String(value);
}

it('best joke asks three providers in one run', async () => {
  for (const [name, value] of Object.entries(standIn.env)) vi.stubEnv(name, value);
  shareBundles('examples');
  const app = await serve('examples/best-joke');
  try {
    const before = standIn.requests.length;
    const models = [RESPONSES, CLAUDE, DEEPSEEK];
    const run = await app.client.start('bestJoke', { topic: 'dikes', models });
    expect(await run.result()).toBeTruthy();
    const requests = standIn.requests.slice(before);
    expect(new Set(requests.map(({ dialect }) => dialect))).toEqual(new Set(['openai', 'anthropic', 'deepseek']));
    expect(requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
  } finally {
    vi.unstubAllEnvs();
    await app.close();
  }
});
