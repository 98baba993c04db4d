import { randomUUID } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import type { Agent, ModelId } from 'polder';
import { runInMemory, scriptedModel, type ScriptedReply, type ScriptedRequest, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { createGateway } from '../../src/models/create-gateway.js';
import type { JournalEntry } from '../../src/format/journal.js';
import { pathOfVisit } from '../../src/format/ids.js';
import * as served from '../apps/random-graphs/agents.js';
import { hash, randomAgent } from '../apps/random-graphs/generator.js';
import { serve } from '../support/apps.js';
import { startStandIn, type StandInRequest } from '../support/stand-in.js';
import { call, calls, expectValidTranscript, finish, lines } from '../library/support.js';

/** Depends on the whole request, so that any difference in a prompt shows in the output. */
function reply({ prompt, tools, model }: ScriptedRequest | StandInRequest): ScriptedReply {
  const roll = hash(JSON.stringify([lines(prompt), tools.map(({ name }) => name), model]));
  const text = roll.toString(36);
  const measuring = call('measure', { text: 'x'.repeat(roll % 7) });
  const wasEmpty = JSON.stringify(prompt).includes('was empty');
  if (roll % 11 === 0 && !wasEmpty) return { reasoning: text };
  if (tools.length === 0) return text;
  if (tools.some(({ name }) => name === finish('').name) && roll % 3 > 0) return calls(measuring, finish(text));
  return [
    text,
    text,
    text,
    { text, reasoning: text, ...calls(measuring) },
    calls(measuring, call('invented'), measuring),
  ][roll % 5]!;
}

/** Branches interleave by timing, so their nodes are compared as a set, and all others in order. */
function comparable(path: readonly string[]) {
  return { all: [...path].sort(), inOrder: path.filter((node) => !/\/fork\w+\//.test(node)) };
}

async function inMemory(agent: Agent<string, unknown>, alwaysContinueAsNew = false) {
  const model = scriptedModel(reply);
  const { output, path, storage, usage } = await runInMemory(agent, 'go', { model, alwaysContinueAsNew });
  for (const { prompt } of model.requests) expectValidTranscript(prompt);
  return { output, path: comparable(path), storage, usage };
}

it('random graphs do the same when they continue as new wherever they can', async () => {
  const kinds = new Set<string>();
  for (let seed = 100; seed < 180; seed++) {
    const agent = randomAgent(seed, 3);
    const plain = await inMemory(agent);
    expect(await inMemory(agent, true), `seed ${seed}`).toEqual(plain);
    for (const node of plain.path.all) kinds.add(/([a-zA-Z]+)\d+$/.exec(node)?.[1] ?? '');
  }
  expect([...kinds]).toEqual(
    expect.arrayContaining(['scope', 'branch', 'cycle', 'attempt', 'retry', 'fork', 'forkMap', 'task']),
  );
});

it.each<ModelId>(['openai/gpt-5', 'anthropic/claude-opus-5-5', 'deepseek/deepseek-flash', 'gemini/gemini-3-pro'])(
  'random graphs send nothing that the stand-in for %s refuses',
  async (model) => {
    const provider = await startStandIn({ reply });
    onTestFinished(() => provider.close());
    const gateway = createGateway({}, provider.env);
    const complete: typeof gateway.complete = (request, attempt) => gateway.complete({ ...request, model }, attempt);
    for (let seed = 300; seed < 312; seed++) await runInMemory(randomAgent(seed, 2), 'go', { model: { complete } });
    expect(provider.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
    expect(provider.requests.length).toBeGreaterThan(50);
  },
);

describe('random graphs on a real server', () => {
  const model = scriptedModel(reply);
  let app: TestApp;
  beforeAll(async () => void (app = await serve('test/apps/random-graphs', { model })));
  afterAll(() => app.close());

  async function journalOf(workflowId: string, runId: string): Promise<JournalEntry[]> {
    const events = (await app.client.client.workflow.getHandle(workflowId, runId).fetchHistory()).events!;
    const entries = events.flatMap((event) => {
      const payload =
        event.activityTaskScheduledEventAttributes?.input?.payloads?.[0] ??
        event.workflowPropertiesModifiedEventAttributes?.upsertedMemo?.fields?.polder;
      return payload ? (defaultPayloadConverter.fromPayload<{ journal?: JournalEntry[] }>(payload).journal ?? []) : [];
    });
    const next = events.at(-1)?.workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
    return next ? [...entries, ...(await journalOf(workflowId, next))] : entries;
  }

  async function expectSameOnServer(agent: Agent<string, unknown>, alwaysContinueAsNew: boolean) {
    const { workflowId, firstExecutionRunId } = await app.client.client.workflow.start(agent.name, {
      workflowId: randomUUID(),
      taskQueue: app.taskQueue,
      args: ['go', { alwaysContinueAsNew }],
    });
    const run = app.client.get<{ storage: unknown }>(workflowId);
    const output = await run.result();
    const journal = (await journalOf(workflowId, firstExecutionRunId)).sort((a, b) => a.seq - b.seq);
    const path = journal.flatMap((entry) => (entry.type === 'node' ? [pathOfVisit(entry.visit)] : [])).slice(1);
    const { usage } = await run.status();
    expect({ output, path: comparable(path), storage: output.storage, usage }, agent.name).toEqual(
      await inMemory(agent),
    );
  }

  it('agree with runInMemory in output, path, storage and usage, and send valid transcripts', async () => {
    const agents = Object.values(served) as Agent<string, unknown>[];
    // A server delays a run that continues as new within a second, so only short ones do that here.
    const lengths = await Promise.all(agents.map(async (agent) => (await inMemory(agent)).path.inOrder.length));
    const short = agents.filter((_, index) => lengths[index]! <= 12);
    expect(short).not.toEqual([]);
    await Promise.all([
      ...agents.map((agent) => expectSameOnServer(agent, false)),
      ...short.map((agent) => expectSameOnServer(agent, true)),
    ]);
    expect(model.requests.length).toBeGreaterThan(50);
    for (const { prompt } of model.requests) expectValidTranscript(prompt);
  });
});
