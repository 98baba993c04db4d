import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { NativeConnection, Worker, type WorkflowBundle } from '@temporalio/worker';
import { AgentClient } from 'polder/client';
import { agentsPlugin, bundleAgents, createWorker } from 'polder/worker';
import { afterAll, afterEach, beforeAll, describe, expect, inject, it, onTestFinished, vi } from 'vitest';
import { openDatabase } from '../../examples/deployment/database.js';
import { reviewNightly } from '../../examples/deployment/host/schedule.js';
import { workerWithBundle, workerWithPlugin } from '../../examples/deployment/host/workers.js';
import '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { polder } from '../support/cli.js';
import { startTlsFront } from '../support/tls-front.js';

const app = join(projectRoot, 'examples/deployment');
const address = inject('temporalAddress');
let connection: NativeConnection;
let client: Client;

beforeAll(async () => {
  connection = await NativeConnection.connect({ address });
  client = new Client({ connection: await Connection.connect({ address }) });
});
afterAll(() => Promise.all([connection.close(), client.connection.close()]));
afterEach(() => void vi.unstubAllEnvs());

const start = (type: string, taskQueue: string, ...args: unknown[]) =>
  client.workflow.start(type, { workflowId: randomUUID(), taskQueue, args });

const agents = (more = '') => `
  import { agent, node } from 'polder';
  import { z } from 'zod';
  export const echo = agent({ name: 'echo', input: z.string(), strategy: node('echo', (text) => text) });
  ${more}`;

describe('a worker of your own with the plugin', () => {
  const taskQueue = randomUUID();
  let worker: Worker;
  let running: Promise<void>;
  let workflowBundle: WorkflowBundle;

  beforeAll(async () => {
    worker = await workerWithPlugin(connection, taskQueue);
    workflowBundle = worker.options.workflowBundle as WorkflowBundle;
    running = worker.run();
  });
  afterAll(() => (worker.shutdown(), running));

  it('runs an agent as the child of its workflow, and replays both', async () => {
    const parent = await start('fulfil', taskQueue, 'A-1');
    expect(await parent.result()).toBe('shipped A-1');
    const history = await parent.fetchHistory();
    const childId = history.events?.find((event) => event.childWorkflowExecutionStartedEventAttributes)
      ?.childWorkflowExecutionStartedEventAttributes?.workflowExecution?.workflowId as string;
    const child = client.workflow.getHandle(childId);
    expect(await child.result()).toEqual({ total: 40, verdict: expect.stringContaining('[demo]') });

    const histories = [
      { workflowId: parent.workflowId, history },
      { workflowId: childId, history: await child.fetchHistory() },
    ];
    const replaying = { workflowsPath: join(app, 'host/workflows.ts'), plugins: [agentsPlugin({ app })] };
    const errors = [];
    for await (const { error } of Worker.runReplayHistories(replaying, histories)) errors.push(error);
    expect(errors).toEqual([undefined, undefined]);
  });

  it('runs an agent for a Schedule', async () => {
    const schedule = await reviewNightly(client, taskQueue);
    onTestFinished(() => schedule.delete());
    await schedule.trigger();
    const started = async () => (await schedule.describe()).info.recentActions[0]?.action.workflow.workflowId;
    await expect.poll(started).toBeDefined();
    expect(await client.workflow.getHandle((await started())!).result()).toMatchObject({ total: 40 });
  });

  it('leaves a workflow type that it does not know open, for a later deploy', async () => {
    const run = await start('notDeployedYet', taskQueue);
    onTestFinished(async () => void (await run.terminate()));
    const taskFailed = async () => (await run.fetchHistory()).events?.some((e) => e.workflowTaskFailedEventAttributes);
    await expect.poll(taskFailed).toBe(true);
    expect((await run.describe()).status.name).toBe('RUNNING');
  });

  it("keeps the worker's settings and interceptors, and gives tools its dependencies", async () => {
    const seen: string[] = [];
    const own = await Worker.create({
      connection,
      taskQueue: randomUUID(),
      workflowBundle,
      maxHeartbeatThrottleInterval: '7s',
      activities: { ship: () => 'sent by post' },
      interceptors: { activity: [({ info }) => (seen.push(info.activityType), {})] },
      plugins: [agentsPlugin({ app, dependencies: { database: openDatabase({ 'A-2': 5 }) } })],
    });
    expect(own.options.maxHeartbeatThrottleInterval).toBe('7s');
    const result = own.runUntil(async () => (await start('fulfil', own.options.taskQueue, 'A-2')).result());
    expect(await result).toBe('sent by post');
    expect(seen).toEqual(['find_order', 'polder.model', 'ship']);
  });

  it("changes no heartbeat setting, and keeps the stacks of the host's workflows", async () => {
    const dir = tempFolder({
      'agents.ts': agents(),
      'workflows.ts': `
        import { condition, executeChild, sleep } from '@temporalio/workflow';
        export async function hosts() {
          await executeChild('echo', { args: ['Hello.'] });
          await sleep(1);
          await (async function waitsForEver() { await condition(() => false); })();
        }`,
    });
    const options = { connection, taskQueue: randomUUID(), workflowsPath: join(dir, 'workflows.ts') };
    const own = await Worker.create({ ...options, plugins: [agentsPlugin({ app: dir })] });
    expect(own.options).toMatchObject({
      maxHeartbeatThrottleIntervalMs: 60_000,
      defaultHeartbeatThrottleIntervalMs: 30_000,
    });
    await own.runUntil(async () => {
      const run = await start('hosts', options.taskQueue, '');
      await expect.poll(() => run.query('__stack_trace')).toContain('waitsForEver');
    });
  });

  it("fails the task of a host's workflow that never returns, as the SDK does, and serves on", async () => {
    const dir = tempFolder({
      'agents.ts': agents(),
      'workflows.ts': 'export async function spins() { await Promise.resolve(); for (;;); }',
    });
    const options = { connection, taskQueue: randomUUID(), workflowsPath: join(dir, 'workflows.ts') };
    const own = await Worker.create({ ...options, plugins: [agentsPlugin({ app: dir })] });
    await own.runUntil(async () => {
      const run = await start('spins', options.taskQueue);
      const failed = async () => (await run.fetchHistory()).events?.find((e) => e.workflowTaskFailedEventAttributes);
      await expect
        .poll(async () => (await failed())?.workflowTaskFailedEventAttributes?.failure?.message)
        .toContain('TMPRL1101');
      await run.terminate();
      expect(await (await start('echo', options.taskQueue, 'Hello.')).result()).toBe('Hello.');
    });
  });

  it('refuses an activity with the name of a tool', async () => {
    const options = { connection, taskQueue, activities: { find_order() {} }, plugins: [agentsPlugin({ app })] };
    await expect(Worker.create(options)).rejects.toThrow(/activities and the app's tools both have "find_order"/);
  });

  it('refuses a workflow with the name of an agent', async () => {
    const dir = tempFolder({ 'agents.ts': agents(), 'workflows.ts': 'export async function echo() {}' });
    const plugins = [agentsPlugin({ app: dir })];
    const made = Worker.create({ connection, taskQueue, workflowsPath: join(dir, 'workflows.ts'), plugins });
    await expect(made).rejects.toThrow(/workflows and agents.ts both export "echo"/);
  });
});

it("keeps the host's default workflow, and disposes of dependencies when the worker stops", async () => {
  const dir = tempFolder({
    'agents.ts': agents('export const loadedAt = Date.now() + Math.random();'),
    'workflows.ts': "export default async function () { return 'by default'; }",
    'polder.config.ts': `
      import { writeFileSync } from 'node:fs';
      const close = () => writeFileSync(new URL('closed', import.meta.url), 'yes');
      export default { dependencies: () => ({ [Symbol.asyncDispose]: close }) };`,
  });
  const taskQueue = randomUUID();
  const plugins = [agentsPlugin({ app: dir })];
  const worker = await Worker.create({ connection, taskQueue, workflowsPath: join(dir, 'workflows.ts'), plugins });
  const results = worker.runUntil(() =>
    Promise.all(['anything', 'echo'].map(async (type) => (await start(type, taskQueue, 'hello')).result())),
  );
  expect(await results).toEqual(['by default', 'hello']);
  expect(readFileSync(join(dir, 'closed'), 'utf8')).toBe('yes');
});

it('refuses at start an app whose top-level code throws only in the sandbox', async () => {
  const dir = tempFolder({ 'agents.ts': agents('export const region = process.env.REGION;') });
  await expect(createWorker({ app: dir, connection })).rejects.toMatchObject({
    code: 'InvalidApp',
    message: expect.stringMatching(/process is not defined \(agents\.ts:5\).*use them in a tool/),
  });
});

describe('a bundle that was built ahead of time', () => {
  it('serves runs over TLS, with a client certificate and an API key from a profile', async () => {
    const dir = tempFolder();
    const codePath = join(dir, 'out', 'bundle.js');
    expect(await polder(['bundle', '--app', app, '--out', codePath])).toMatchObject({ code: 0, stderr: '' });

    const front = await startTlsFront({ dir, upstream: address, apiKey: 'key-of-the-test' });
    const profile = `
      [profile.hosted]
      address = "${front.address}"
      api_key = "key-of-the-test"
      [profile.hosted.tls]
      server_ca_cert_path = "${dir}/ca.pem"
      client_cert_path = "${dir}/client.pem"
      client_key_path = "${dir}/client.key"
      server_name = "localhost"`;
    writeFileSync(join(dir, 'temporal.toml'), profile);
    vi.stubEnv('TEMPORAL_CONFIG_FILE', join(dir, 'temporal.toml'));
    vi.stubEnv('TEMPORAL_PROFILE', 'hosted');

    const taskQueue = randomUUID();
    const worker = await workerWithBundle(codePath, taskQueue);
    const hosted = await AgentClient.connect({ taskQueue });
    onTestFinished(() => hosted.close());
    const result = worker.runUntil(async () => (await hosted.start('review', { orderId: 'A-2' })).result());
    expect(await result).toMatchObject({ total: 900 });
    expect([...front.methods]).toEqual(expect.arrayContaining(['StartWorkflowExecution', 'PollActivityTaskQueue']));

    vi.stubEnv('TEMPORAL_API_KEY', 'a-wrong-key');
    const refusal = {
      code: 'InvalidConfig',
      message: expect.stringMatching(/refused the credentials.*TEMPORAL_API_KEY/),
    };
    await expect(AgentClient.connect()).rejects.toMatchObject(refusal);
    await expect(workerWithBundle(codePath, taskQueue)).rejects.toMatchObject(refusal);
    vi.stubEnv('TEMPORAL_PROFILE', 'no-such-profile');
    await expect(AgentClient.connect()).rejects.toThrow(/no-such-profile.*TEMPORAL_PROFILE/);
  }, 240_000);

  it('is refused when it no longer matches the app or the worker', async () => {
    const tools = (name: string, effect: string) => `
      import { tool } from 'polder';
      import { z } from 'zod';
      export const one = tool({ name: '${name}', description: '', input: z.object({}), effect: '${effect}', execute() {} });`;
    const dir = tempFolder({ 'agents.ts': agents(), 'tools.ts': tools('pay', 'idempotent') });
    const workflowBundle = await bundleAgents({ app: dir });
    const refusal = (options = {}) =>
      expect(createWorker({ app: dir, connection, workflowBundle, ...options })).rejects;

    await refusal({ telemetry: true }).toThrow('it was built without telemetry or hooks');
    await refusal({ dataConverter: { payloadCodecs: [{}] } }).toThrow('it was built without a codec');
    await refusal({ workflowBundle: { code: 'var __TEMPORAL__;' } }).toThrow("does not hold the app's agents");
    await refusal({ workflowBundle: { codePath: join(dir, 'none.js') } }).toThrow('cannot be read');
    writeFileSync(join(dir, 'tools.ts'), tools('pay', 'once'));
    await refusal().toThrow('tool "pay" has changed. Build it again with "polder bundle"');
    writeFileSync(join(dir, 'tools.ts'), tools('charge', 'once'));
    await refusal().toThrow('tool "charge" is new; tool "pay" is gone');
  });

  it('is not written over a file that is no bundle', async () => {
    const file = join(tempFolder({ 'agents.ts': '// mine' }), 'agents.ts');
    expect(await polder(['bundle', '--app', app, '--out', file])).toMatchObject({ code: 2 });
    expect(readFileSync(file, 'utf8')).toBe('// mine');
  });
});
