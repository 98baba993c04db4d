import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { Client, Connection } from '@temporalio/client';
import { defaultPayloadConverter } from '@temporalio/common';
import { Worker } from '@temporalio/worker';
import type { Hooks } from 'polder/config';
import { scriptedModel, type TestApp } from 'polder/testing';
import { agentsPlugin, bundleAgents, type AppWorkerOptions } from 'polder/worker';
import { beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import observed from '../../examples/deployment/observed.config.js';
import { serve } from '../support/apps.js';
import { projectRoot } from '../support/folders.js';
import { onSuiteServer, polder } from '../support/cli.js';

const app = join(projectRoot, 'test/apps/integration');
const SECRET = 'marzipan';
const exporter = new InMemorySpanExporter();
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager());

const usage = { inputTokens: 10, outputTokens: 2 };
const model = scriptedModel(({ prompt }) =>
  prompt.length === 1 ? { toolCalls: [{ name: 'shout', args: { text: SECRET } }], usage } : { text: SECRET, usage },
);

let workflowBundle: { code: string };
beforeAll(async () => void (workflowBundle = await bundleAgents({ app, telemetry: true })));
beforeEach(() => exporter.reset());

async function start(worker: AppWorkerOptions, script = model) {
  const served = await serve(app, { model: script, worker: { workflowBundle, ...worker } });
  onTestFinished(() => served.close());
  return served;
}

const spans = () => exporter.getFinishedSpans();
const named = (name: string) => spans().filter((span) => span.name === name);
const run = async ({ client }: TestApp, agent: string, input: string) => (await client.start(agent, input)).result();

/** Each span as the names from its root down. A parent that was never exported shows as "?". */
function paths() {
  const byId = new Map(spans().map((span) => [span.spanContext().spanId, span]));
  const path = (id: string): string => {
    const span = byId.get(id);
    const parent = span?.parentSpanContext?.spanId;
    return `${parent ? `${path(parent)} > ` : ''}${span?.name.replace(/^node (.*\/)?/, '') ?? '?'}`;
  };
  return spans().map((span) => path(span.spanContext().spanId));
}

function recordingHooks(calls: string[]): Hooks {
  const names = ['Run', 'Node', 'Model', 'Tool'].flatMap((kind) => [`on${kind}Start`, `on${kind}End`]);
  return Object.fromEntries(names.map((name) => [name, () => calls.push(name)]));
}

it('gives one trace with each span once, across workers, replays, continue-as-new and a sub-agent', async () => {
  const calls: string[] = [];
  // With no cache, each workflow task replays the history before it.
  const options = { taskQueue: randomUUID(), telemetry: true, hooks: recordingHooks(calls), maxCachedWorkflows: 0 };
  const first = await start(options);
  const handle = await first.client.client.workflow.start('lead', {
    workflowId: randomUUID(),
    taskQueue: options.taskQueue,
    args: [SECRET, { alwaysContinueAsNew: true }],
  });
  await expect.poll(async () => JSON.stringify((await handle.describe()).memo)).toContain('"kind":"message"');
  await first.close();
  const { client } = await start(options);
  const resumed = client.get(handle.workflowId);
  await resumed.send('!');
  expect(await resumed.result()).toBe(`(${SECRET})${SECRET}!`);
  await resumed.status();
  const history = await resumed.handle.fetchHistory();
  expect(history.events?.[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId).toBeTruthy();
  await Worker.runReplayHistory({ workflowBundle, plugins: [agentsPlugin({ app, telemetry: true })] }, history);

  const lead = 'invoke_agent lead > lead';
  const helper = `${lead} > both > helper > invoke_agent helper`;
  const loop = `${helper} > singleRun`;
  expect(paths().sort()).toEqual(
    [
      'invoke_agent lead',
      lead,
      `${lead} > both`,
      `${lead} > both > quiet`,
      `${lead} > both > quiet > execute_tool whisper`,
      `${lead} > both > helper`,
      helper,
      loop,
      `${loop} > request`,
      `${loop} > request > chat test`,
      `${loop} > execute`,
      `${loop} > execute > execute_tool shout`,
      `${loop} > execute > execute_tool shout > inside the tool`,
      `${loop} > sendResults`,
      `${loop} > sendResults > chat test`,
      `${lead} > wait`,
      `${lead} > last`,
    ].sort(),
  );
  expect(new Set(spans().map((span) => span.spanContext().traceId)).size).toBe(1);
  const counts = { Run: 2, Node: 10, Model: 2, Tool: 2 };
  for (const [kind, count] of Object.entries(counts)) {
    for (const name of [`on${kind}Start`, `on${kind}End`])
      expect(calls.filter((call) => call === name)).toHaveLength(count);
  }

  const [root] = named('invoke_agent lead');
  expect(named('node lead')[0]?.startTime).toEqual(root?.startTime);
  expect(root?.attributes).toMatchObject({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.usage.input_tokens': 20 });
  expect(named('chat test')[0]).toMatchObject({
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'anthropic',
      'gen_ai.request.model': 'test',
      'gen_ai.request.temperature': 0.5,
      'gen_ai.usage.output_tokens': 2,
    },
  });
  expect(JSON.stringify(spans().map(({ attributes }) => attributes))).not.toContain(SECRET);
});

it('marks failures with their code, and keeps their messages out', async () => {
  const served = await start({ telemetry: true });
  await expect(run(served, 'fails', SECRET)).rejects.toThrow(SECRET);
  expect(spans().map(({ name, status, attributes }) => [name, status, attributes['error.type']])).toEqual(
    ['execute_tool stumble', 'execute_tool stumble', 'node fails', 'invoke_agent fails'].map((name) => [
      name,
      { code: SpanStatusCode.ERROR, message: 'ToolFailed' },
      'ToolFailed',
    ]),
  );
});

it('gives a resumed run a second tree in the same trace', async () => {
  const replies = [{ toolCalls: [{ name: 'shout', args: { text: 'a' } }] }, undefined as never, 'Done.'];
  const { client, taskQueue } = await start({ telemetry: true }, scriptedModel(replies));
  const failed = await client.start('helper', 'Hello');
  await expect(failed.result()).rejects.toThrow('ModelFailed');
  const resumed = await polder(['resume', failed.id, '--no-replay', '--app', app], { env: onSuiteServer(taskQueue) });
  expect(resumed.stdout, resumed.stderr).toContain('Done.');

  expect(named('invoke_agent helper').map(({ attributes }) => attributes['error.type'])).toEqual([
    'ModelFailed',
    undefined,
  ]);
  expect(named('chat test')).toHaveLength(3);
  expect(paths().filter((path) => !path.startsWith('invoke_agent helper'))).toEqual([]);
  expect(new Set(spans().map((span) => span.spanContext().spanId)).size).toBe(spans().length);
  expect(new Set(spans().map((span) => span.spanContext().traceId)).size).toBe(1);
});

it("records content when asked, and joins the trace of a caller that uses Temporal's interceptors", async () => {
  const served = await start({ telemetry: { content: true } });
  const [traceId, spanId] = ['a'.repeat(32), 'b'.repeat(16)];
  const headers = { '_tracer-data': defaultPayloadConverter.toPayload({ traceparent: `00-${traceId}-${spanId}-01` }) };
  const client = new Client({
    connection: await Connection.connect({ address: served.address }),
    interceptors: { workflow: [{ startWithDetails: (input, next) => next({ ...input, headers }) }] },
  });
  onTestFinished(() => client.connection.close());
  await client.workflow.execute('helper', { workflowId: randomUUID(), taskQueue: served.taskQueue, args: ['Hello'] });

  expect(named('invoke_agent helper')[0]?.parentSpanContext).toMatchObject({ traceId, spanId });
  expect(named('execute_tool shout')[0]?.attributes).toMatchObject({
    'gen_ai.tool.call.arguments': `{"text":"${SECRET}"}`,
    'gen_ai.tool.call.result': `"${SECRET}!"`,
  });
  const { attributes } = named('chat test')[1]!;
  expect(JSON.parse(attributes['gen_ai.input.messages'] as string)).toMatchObject([
    { role: 'user', parts: [{ type: 'text', content: 'Hello' }] },
    { role: 'assistant', parts: [{ type: 'tool_call', name: 'shout' }] },
    { role: 'tool', parts: [{ type: 'tool_call_response', response: `${SECRET}!` }] },
  ]);
  expect(attributes['gen_ai.output.messages']).toContain(SECRET);
});

it('leaves out all of a run that is not sampled', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  await run(await start({ telemetry: { sampleRatio: 0 }, hooks: observed.hooks }), 'helper', 'Hello');
  expect(spans()).toEqual([]);
  expect(log).toHaveBeenCalledWith(expect.stringMatching(/^helper .*: done, 2 model calls$/));
});

it('completes a run whose hooks and tracer fail or never answer', async () => {
  const fail = () => {
    throw new Error('broken');
  };
  let release = () => {};
  const stuck = new Promise<void>((resolve) => (release = resolve));
  const hooks = { onRunStart: fail, onNodeEnd: async () => fail(), onModelStart: () => stuck, onToolEnd: fail };
  const served = await start({ hooks, telemetry: { tracerProvider: { getTracer: fail } } });
  expect(await run(served, 'helper', 'Hello')).toBe(SECRET);
  release();
});

it('can be switched on under a run that began without it', async () => {
  const taskQueue = randomUUID();
  const plain = await start({ taskQueue, workflowBundle: undefined });
  const { id, handle } = await plain.client.start('lead', 'Hello');
  await expect.poll(async () => JSON.stringify((await handle.describe()).memo)).toContain('"kind":"message"');
  await plain.close();
  exporter.reset();
  const resumed = (await start({ taskQueue, telemetry: true })).client.get(id);
  await resumed.send('!');
  await resumed.result();
  const lead = 'invoke_agent lead > lead';
  expect(paths()).toEqual([`${lead} > wait`, `${lead} > last`, lead, 'invoke_agent lead']);
});
