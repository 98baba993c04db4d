// A heartbeat is an Action on Temporal Cloud, so these count them. No test here needs the machine to be quick.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { AgentClient, type Run, type RunEvent } from 'polder/client';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import type { ModelGateway } from '../../src/models/gateway.js';
import { chat, delegates, says } from '../apps/cluster/agents.js';
import { serve } from '../support/apps.js';
import { collect, gate, textOf } from '../support/people.js';

const LIVENESS_MS = 2_000;

const endings = new Map<string, Promise<void>>();
/** It writes a word every 10 ms until its test lets it end, or is silent if its prompt says so. */
const model: ModelGateway = {
  async complete({ messages }, { onDelta }) {
    const last = messages.at(-1)!;
    const prompt = last.role === 'user' ? last.text : '';
    let text = '';
    const writing = setInterval(() => {
      if (prompt.startsWith('silent')) return;
      text += 'word ';
      onDelta({ type: 'textDelta', text: 'word ' });
    }, 10);
    await endings.get(prompt);
    clearInterval(writing);
    return { role: 'assistant', text, toolCalls: [] };
  },
};

let app: TestApp;
beforeAll(async () => void (app = await serve('test/apps/cluster', { model })));
afterAll(() => app.close());

function newPrompt(kind = 'talkative') {
  const [prompt, end] = [`${kind} ${randomUUID()}`, gate()];
  endings.set(prompt, end.opened);
  return { prompt, end: end.open };
}

/** Whether so many heartbeats came sooner than liveness alone would have sent them. */
async function beatsAreQuick(run: Run<unknown>, count: number) {
  const times = new Set<number>();
  while (times.size < count) {
    const { raw } = await run.handle.describe();
    const [child] = raw.pendingChildren ?? [];
    if (child?.runId) return beatsAreQuick(app.client.get(child.workflowId!), count);
    const [call] = raw.pendingActivities ?? [];
    const { seconds, nanos } = (call?.heartbeatDetails && call.lastHeartbeatTime) ?? {};
    if (seconds) times.add(Number(seconds) * 1000 + (nanos ?? 0) / 1e6);
    await delay(40);
  }
  return Math.max(...times) - Math.min(...times) < (count - 2) * LIVENESS_MS;
}

it('sends the text of an unwatched run at the pace of liveness, and quickly once somebody watches', async () => {
  const { prompt, end } = newPrompt();
  const run = await app.client.start(says, prompt);
  expect(await beatsAreQuick(run, 4)).toBe(false);
  const watching = collect(run.events());
  expect(await beatsAreQuick(run, 12)).toBe(true);
  end();
  expect(textOf(await watching)).toBe(await run.result());
});

it.each([
  ['a run that asks', (prompt: string) => app.client.start(says, prompt, { alwaysLive: true }), true],
  ['its sub-agent', (prompt: string) => app.client.start(delegates, prompt, { alwaysLive: true }), true],
  ['a conversation', async (prompt: string) => (await app.client.send(chat, prompt, { id: prompt })).run, true],
  [
    'a conversation that declines',
    async (prompt: string) => (await app.client.send(chat, prompt, { id: prompt, alwaysLive: false })).run,
    false,
  ],
])('with no watcher, sends quickly or not for %s', async (_what, start, isQuick) => {
  const { prompt, end } = newPrompt();
  expect(await beatsAreQuick(await start(prompt), isQuick ? 12 : 3)).toBe(isQuick);
  end();
});

/** A client with a connection object of its own, on which a test may spy. */
function spiedClient() {
  const { connection } = app.client.client;
  const workflowService = Object.create(connection.workflowService) as typeof connection.workflowService;
  const own = Object.create(connection, { workflowService: { value: workflowService } }) as typeof connection;
  const client = new AgentClient({ client: new Client({ connection: own }), taskQueue: app.taskQueue });
  return { client, workflowService };
}

function watching(run: Run<unknown>, signal?: AbortSignal) {
  const seen: RunEvent[] = [];
  const pieces = () => seen.filter(({ type }) => type === 'textDelta').length;
  return { pieces, all: collect(run.events({ signal }), (event) => (seen.push(event), false)) };
}

it('gives every text to a watcher that may only read', async () => {
  const { client, workflowService } = spiedClient();
  vi.spyOn(workflowService, 'pollWorkflowTaskQueue').mockRejectedValue(new Error('Request unauthorized.'));
  const { prompt, end } = newPrompt();
  const run = await client.start(says, prompt);
  const watcher = watching(run);
  await expect.poll(watcher.pieces).toBeGreaterThan(1);
  end();
  expect(textOf(await watcher.all)).toBe(await run.result());
});

it('has twenty watchers in one process ask as often as one, also while some of them leave', async () => {
  const { client, workflowService } = spiedClient();
  const { prompt, end } = newPrompt();
  const run = await client.start(says, prompt);
  const leaving = new AbortController();
  const leavers = Array.from({ length: 10 }, () => watching(run, leaving.signal));
  const stayers = Array.from({ length: 10 }, () => watching(run));
  await expect.poll(() => [...leavers, ...stayers].every(({ pieces }) => pieces() > 0)).toBe(true);

  const describes = vi.spyOn(workflowService, 'describeWorkflowExecution');
  const began = performance.now();
  await expect.poll(stayers[0]!.pieces).toBeGreaterThan(8);
  expect(describes.mock.calls.length).toBeLessThanOrEqual((performance.now() - began) / 75 + 2);
  leaving.abort();
  await expect.poll(stayers[0]!.pieces).toBeGreaterThan(12);
  end();
  for (const { all } of stayers) expect(textOf(await all)).toBe(await run.result());
});

it('asks less and less often while a call is silent', async () => {
  const { client, workflowService } = spiedClient();
  const { prompt, end } = newPrompt('silent');
  const watcher = watching(await client.start(says, prompt));
  await delay(4_000);
  const describes = vi.spyOn(workflowService, 'describeWorkflowExecution');
  const began = performance.now();
  await expect.poll(() => describes.mock.calls.length).toBeGreaterThanOrEqual(10);
  expect(performance.now() - began).toBeGreaterThan(9 * 120);
  end();
  await watcher.all;
});
