import { randomBytes, randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import proto from '@temporalio/proto';
import { AgentError } from 'polder';
import type { RunEvent } from 'polder/client';
import { scriptedModel, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { serve } from '../support/apps.js';
import { tempFolder } from '../support/folders.js';
import { onSuiteServer, polder } from '../support/cli.js';

const { DescribeWorkflowExecutionResponse, GetWorkflowExecutionHistoryResponse } =
  proto.temporal.api.workflowservice.v1;
const APP = 'test/apps/integration';
const SECRET = 'marzipan';
process.env.PAYLOAD_KEY = randomBytes(32).toString('hex');

let finishStream = () => {};
const streamMayEnd = new Promise<void>((resolve) => (finishStream = resolve));
let providerIsDown = true;
const model = scriptedModel(async ({ node, prompt }, { onDelta }) => {
  if (node.endsWith('stream')) {
    onDelta({ type: 'textDelta', text: `live ${SECRET}` });
    await streamMayEnd;
    onDelta({ type: 'restart' });
    return `streamed ${SECRET}`;
  }
  if (providerIsDown) throw new AgentError('ModelFailed', `The provider choked on ${SECRET}`);
  return `${prompt.length} messages about ${SECRET}`;
});

let app: TestApp;
beforeAll(async () => void (app = await serve(APP, { model })));
afterAll(() => (finishStream(), app.close()));

async function command(...args: string[]) {
  const { code, stdout, stderr } = await polder([...args, '--app', APP], { env: onSuiteServer(app.taskQueue) });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Every byte that the server has of a run, of those before it and of their sub-agents. */
async function stored(workflowId: string, runId?: string): Promise<string> {
  const { workflowService } = app.client.client;
  const request = { namespace: 'default', execution: { workflowId, runId } };
  const page = await workflowService.getWorkflowExecutionHistory(request);
  expect(page.nextPageToken).toHaveLength(0);
  const described = await workflowService.describeWorkflowExecution(request);
  // These two are Temporal's own: the workers' build ids, and a local activity's number and times.
  described.workflowExecutionInfo!.searchAttributes = null;
  for (const { markerRecordedEventAttributes: marker, ...event } of page.history?.events ?? []) {
    expect(Buffer.from(marker?.details?.data?.payloads?.[0]?.data ?? []).toString()).not.toContain(SECRET);
    delete marker?.details?.data;
    for (const attributes of Object.values(event)) if (attributes?.searchAttributes) attributes.searchAttributes = null;
  }
  const encoded = [
    GetWorkflowExecutionHistoryResponse.encode(page),
    DescribeWorkflowExecutionResponse.encode(described),
  ];
  const texts = encoded.map((writer) => Buffer.from(writer.finish()).toString('latin1'));
  for (const event of page.history?.events ?? []) {
    const earlier =
      event.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ||
      event.workflowTaskFailedEventAttributes?.baseRunId;
    const child = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution?.workflowId;
    if (earlier) texts.push(await stored(workflowId, earlier));
    if (child) texts.push(await stored(child));
  }
  return texts.join('');
}

async function expectUnreadable(id: string) {
  // Temporal keeps a patch's id in the clear, as it does an activity's. Both hold only node names and numbers.
  const text = (await stored(id)).replace(/json\/plain(?=.{0,40}?(\{"id":|\[)"polder\.\w+[ "])/gs, '');
  expect(text).toContain('binary/encrypted');
  // The text, a stack, and any payload that missed the codec.
  for (const plain of [SECRET, '    at ', 'json/plain']) {
    const at = text.indexOf(plain);
    expect(at < 0 ? '' : text.slice(Math.max(0, at - 200), at + 200)).toBe('');
  }
}

it('streams, asks, fails, is inspected, replayed and resumed, and shows the server none of it', async () => {
  const run = await app.client.start('everywhere', SECRET);
  const events: RunEvent[] = [];
  for await (const event of run.events()) {
    events.push(event);
    if (event.type === 'textDelta' && event.text === `live ${SECRET}`) {
      // The call is still open, so this text came on a heartbeat.
      await expectUnreadable(run.id);
      finishStream();
    }
    if (event.type === 'listening') await run.send(SECRET);
    if (event.type !== 'request') continue;
    await expectUnreadable(run.id);
    if (event.request.kind === 'question') await run.answer(event.request.id, SECRET);
    else {
      await expect(run.approve(event.request.id, { args: { text: 1 } })).rejects.toThrow(/Invalid arguments.*text/);
      await run.approve(event.request.id, { reason: SECRET });
    }
  }
  expect(events).toContainEqual(expect.objectContaining({ type: 'reply', text: expect.stringContaining(SECRET) }));
  const error = { code: 'ModelFailed', message: `The provider choked on ${SECRET}` };
  expect(events.at(-1)).toMatchObject({ type: 'end', error });
  await expect(run.result()).rejects.toMatchObject({ failure: error });
  expect(await stored(run.id)).toContain('Encoded failure');
  await expectUnreadable(run.id);

  expect(await command('inspect', run.id)).toContain(error.message);
  // That request went by reference.
  expect(await command('inspect', run.id, '--prompt', 'again')).toContain(SECRET.repeat(40));
  const file = join(tempFolder(), 'run.json');
  await command('export', run.id, '--out', file);
  expect(readFileSync(file, 'utf8')).not.toContain(SECRET);
  expect(await command('replay', file, '--steps')).toContain(SECRET);

  providerIsDown = false;
  const resumed = JSON.parse(await command('resume', run.id, '--json'));
  expect(resumed).toMatchObject({ status: 'completed', output: `3 messages about ${SECRET}` });
  expect(model.requests.map(({ node }) => node.split('/')[1])).toEqual(['stream', 'again', 'again']);
  await expectUnreadable(run.id);
}, 300_000);

it("hides a sub-agent's failure", async () => {
  const run = await app.client.start('parentOfFailure', SECRET);
  await expect(run.result()).rejects.toThrow(`Stumbled over ${SECRET}`);
  await expectUnreadable(run.id);
});

it('carries large state through continue-as-new', async () => {
  const workflowId = randomUUID();
  const args = [SECRET, { alwaysContinueAsNew: true }];
  const length = await app.client.client.workflow.execute('hoards', { workflowId, taskQueue: app.taskQueue, args });
  expect(length).toBe(SECRET.length * 100_000);
  expect(await stored(workflowId)).toContain('polder.loadState');
  await expectUnreadable(workflowId);
});

it('hides what a person supplies to a resume, and who they are', async () => {
  const run = await app.client.start('parentOfFailure', SECRET);
  await run.result().catch(() => undefined);
  await run.resume({ app: APP, results: { stumble: SECRET }, by: SECRET });
  await run.result().catch(() => undefined);
  expect((await run.inspect()).resumes).toMatchObject([{ repairs: [{ value: SECRET, by: SECRET }] }]);
  await expectUnreadable(run.id);
  // A note holds its sealed parts in base64, where a search would not find them.
  const sealed = /"repaired":"([^"]+)"/.exec(await stored(run.id))![1]!;
  expect(Buffer.from(sealed, 'base64').toString()).not.toContain(SECRET);
});
