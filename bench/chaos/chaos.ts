// Many runs at once, while workers are killed, the server restarts and the provider fails.
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Client } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { AgentClient, RunFailedError, type Run } from '../../src/client.js';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { historiesOf } from '../../test/support/histories.js';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { bundleAgents } from '../../src/worker.js';
import { readLedger } from '../../test/support/ledger.js';
import { spawnWorker } from '../../test/support/worker-process.js';
import { startFailingProvider } from './provider.js';
import { problemsOf, type Ending, type LedgerEntry } from './verdict.js';

export interface ChaosPlan {
  /** Decides the provider's failures, the approvals and the pauses. The processes race all the same. */
  seed: number;
  runs: number;
  workers: number;
  kills: number;
  /** A run that is open after this long counts as stuck. */
  timeoutSeconds: number;
}

export const FULL: ChaosPlan = { seed: 1, runs: 200, workers: 3, kills: 20, timeoutSeconds: 900 };
export const QUICK: ChaosPlan = { seed: 1, runs: 12, workers: 2, kills: 2, timeoutSeconds: 200 };

const APP = fileURLToPath(new URL('app', import.meta.url));
const TASK_QUEUE = 'chaos';
const DENIED_SHARE = 0.2;
/** One run in this many continues as new at every node. */
const CONTINUING_EVERY = 6;
const POLL_MS = 500;
/** A fault waits this long for a payment, so that it can hit the worker that makes it. */
const AMBUSH_MS = 3000;

/** A linear congruential generator, with the constants of Numerical Recipes. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Each answer is sent until it is known to have arrived, as a person's client would across an outage. */
async function answerRequests(run: Run<unknown>, approved: boolean, mayAnswer: () => boolean, over: AbortSignal) {
  for (let answered = false; !answered && !over.aborted; await delay(POLL_MS)) {
    if (!mayAnswer()) continue;
    try {
      const [request] = await run.pending();
      if (request) await (approved ? run.approve(request.id) : run.deny(request.id, 'Not this one.'));
      answered = request !== undefined;
    } catch {
      // The worker or the server is down.
    }
  }
}

async function endOf(run: Run<string>, over: AbortSignal): Promise<Pick<Ending, 'output' | 'failure'>> {
  for (; !over.aborted; await delay(POLL_MS)) {
    try {
      return { output: await run.result() };
    } catch (error) {
      if (error instanceof RunFailedError || (error as { code?: string }).code === 'UnknownRun')
        return { failure: (error as Error).message };
    }
  }
  return { failure: 'it is stuck' };
}

async function replayAll(client: Client, ids: readonly string[], workflowBundle: { code: string }) {
  let histories = 0;
  async function* all() {
    for (const workflowId of ids)
      for (const events of await historiesOf(client, workflowId)) yield { workflowId, history: { events } };
  }
  const problems: string[] = [];
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, all())) {
    histories++;
    if (error) problems.push(`A history of ${workflowId} does not replay: ${error.message}`);
  }
  return { histories, problems };
}

async function openWorld({ seed, workers: workerCount }: ChaosPlan, cleanUps: (() => unknown)[]) {
  const folder = mkdtempSync(join(tmpdir(), 'polder-chaos-'));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true }));
  const [dbFile, ledger, codePath] = [join(folder, 'temporal.db'), join(folder, 'ledger'), join(folder, 'bundle.js')];
  const bundle = await bundleAgents({ app: APP });
  writeFileSync(codePath, bundle.code);
  const provider = await startFailingProvider(seeded(seed + 1));
  cleanUps.push(() => provider.close());
  let server = await startEmbeddedServer({ dbFile });
  cleanUps.push(() => server.stop());
  const { address } = server;
  const client = await connectClient(serverTarget(address));
  cleanUps.push(() => client.connection.close());

  const env = (index: number) => ({ ...provider.env, CHAOS_LEDGER: ledger, CHAOS_WORKER: `${index}` });
  const spawn = (index: number) =>
    spawnWorker({
      app: APP,
      address,
      taskQueue: TASK_QUEUE,
      env: env(index),
      worker: { workflowBundle: { codePath } },
    });
  const workers: Awaited<ReturnType<typeof spawn>>[] = [];
  cleanUps.push(() => Promise.all(workers.map((worker) => worker.kill())));
  while (workers.length < workerCount) workers.push(await spawn(workers.length));
  return {
    client,
    bundle,
    provider,
    ledger: () => readLedger<LedgerEntry & { worker: number }>(ledger),
    async replaceWorker(index: number) {
      await workers[index]!.kill('SIGKILL');
      workers[index] = await spawn(index);
    },
    async restartServer() {
      await server.stop();
      server = await startEmbeddedServer({ dbFile, port: Number(address.split(':')[1]) });
    },
  };
}

async function disturb(plan: ChaosPlan, world: Awaited<ReturnType<typeof openWorld>>, say: (line: string) => void) {
  const { client } = world;
  const random = seeded(plan.seed);
  const orders = Array.from({ length: plan.runs }, (_, order) => ({
    order,
    id: `order-${order}`,
    approved: random() >= DENIED_SHARE,
  }));
  await Promise.all(
    orders.map(({ order, id }) => {
      const args = [order, { alwaysContinueAsNew: order % CONTINUING_EVERY === 0 }];
      return client.workflow.start('order', { workflowId: id, taskQueue: TASK_QUEUE, args });
    }),
  );

  // Approvals come a share at a time, so that every fault meets runs that are paying.
  const faults = plan.kills + 1;
  let released = 0;
  const over = AbortSignal.timeout(plan.timeoutSeconds * 1000);
  setMaxListeners(0, over);
  const agents = new AgentClient({ client, taskQueue: TASK_QUEUE });
  const endings = client.withAbortSignal(over, () =>
    Promise.all(
      orders.map(async ({ order, id, approved }): Promise<Ending> => {
        const run = agents.get<string>(id);
        const ended = new AbortController();
        void answerRequests(run, approved, () => order < released, ended.signal);
        return { order, approved, ...(await endOf(run, over).finally(() => ended.abort())) };
      }),
    ),
  );

  const payments = () => world.ledger().filter(({ tool }) => tool === 'pay');
  for (let fault = 1; fault <= faults && !over.aborted; fault++) {
    released = (plan.runs * fault) / faults;
    const [before, giveUpAt] = [payments().length, Date.now() + AMBUSH_MS];
    while (payments().length === before && Date.now() < giveUpAt) await delay(20);
    await delay(random() * 200);
    if (fault === Math.ceil(faults / 2)) {
      say(`Fault ${fault} of ${faults}: the server restarts on its file.`);
      await world.restartServer();
    } else {
      const anyone = Math.floor(random() * plan.workers);
      const victim = payments()[before]?.worker ?? anyone;
      say(`Fault ${fault} of ${faults}: worker ${victim + 1} is killed.`);
      await world.replaceWorker(victim);
    }
  }
  return { ids: orders.map(({ id }) => id), endings: await endings };
}

export async function runChaos(plan: ChaosPlan, say: (line: string) => void = () => undefined) {
  const began = Date.now();
  const cleanUps: (() => unknown)[] = [];
  try {
    const world = await openWorld(plan, cleanUps);
    const { ids, endings } = await disturb(plan, world, say);
    say('Replaying every history.');
    const replayed = await replayAll(world.client, ids, world.bundle);
    const ledger = world.ledger();
    const told = (result: string) => endings.filter(({ output }) => output?.includes(result)).length;
    return {
      plan,
      seconds: Math.round((Date.now() - began) / 1000),
      completed: endings.filter(({ output }) => output !== undefined).length,
      payments: { made: told('pay bill'), denied: told('ToolDenied'), unknown: told('OutcomeUnknown') },
      repeatedExecutions: ledger.length - new Set(ledger.map((entry) => entry.idempotencyKey)).size,
      provider: world.provider.counts,
      historiesReplayed: replayed.histories,
      problems: [...problemsOf(endings, ledger), ...replayed.problems],
    };
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
