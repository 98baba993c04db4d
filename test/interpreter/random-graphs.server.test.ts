import { randomUUID } from 'node:crypto';
import { defaultPayloadConverter } from '@temporalio/common';
import type { Agent } from 'polder';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { pathOfVisit } from '../../src/format/ids.js';
import type { JournalEntry } from '../../src/format/journal.js';
import * as served from '../apps/random-graphs/agents.js';
import { expectValidTranscript } from '../library/support.js';
import { serve } from '../support/apps.js';
import { comparable, inMemory, reply } from './random-graphs.js';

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
