// Many runs at once, while workers are killed, the server restarts and the provider fails.
import { setMaxListeners } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import { AgentClient, RunFailedError, type Run } from '../../src/client.js';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { historiesOf } from '../../test/support/histories.js';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { bundleAgents } from '../../src/worker.js';
import { readLedger, writeLedger } from '../../test/support/ledger.js';
import { spawnWorker } from '../../test/support/worker-process.js';
import { FATES, playBooking, type Desk } from './bookings.js';
import { startFailingProvider } from './provider.js';
import { problemsOf, type Ending, type OutsideEntry } from './verdict.js';

export interface ChaosPlan {
  /** Decides the provider's failures, the approvals and the pauses. The processes race all the same. */
  seed: number;
  runs: number;
  workers: number;
  kills: number;
  /** A run that is open after this long counts as stuck. */
  timeoutSeconds: number;
}

export const FULL: ChaosPlan = { seed: 1, runs: 1000, workers: 3, kills: 100, timeoutSeconds: 3600 };
export const QUICK: ChaosPlan = { seed: 1, runs: 20, workers: 2, kills: 2, timeoutSeconds: 200 };

const APP = fileURLToPath(new URL('app', import.meta.url));
const TASK_QUEUE = 'chaos';
const DENIED_SHARE = 0.2;
/** One run in this many continues as new at every node. */
const CONTINUING_EVERY = 6;
/** The histories of this many runs are replayed, and of every run if there are fewer. */
const REPLAYED_RUNS = 150;
/** With no bound, a slow machine falls behind for good, and then measures only its own backlog. */
const MAX_OPEN_RUNS = 60;
const LEDGER_FRESH_MS = 50;
const POLL_MS = 500;
/** A fault waits this long for a payment, so that it can hit the worker that makes it. */
const AMBUSH_MS = 3000;

/** A linear congruential generator, with the constants of Numerical Recipes. */
function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Each answer is sent until it is known to have arrived, as a person's client would across an outage. */
async function answerRequests(run: Run<unknown>, approved: boolean, over: AbortSignal) {
  for (let answered = false; !answered && !over.aborted; await delay(POLL_MS)) {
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
  let lines = { at: 0, entries: [] as (OutsideEntry & { worker: number })[] };
  return {
    client,
    bundle,
    provider,
    /** Hundreds of runs look at it, so it is read a few times a second. */
    ledger() {
      if (Date.now() - lines.at > LEDGER_FRESH_MS) lines = { at: Date.now(), entries: readLedger(ledger) };
      return lines.entries;
    },
    repair: (order: number) => writeLedger(`${ledger}.repaired`, order),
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
  const over = AbortSignal.timeout(plan.timeoutSeconds * 1000);
  setMaxListeners(0, over);
  const agents = new AgentClient({ client, taskQueue: TASK_QUEUE });
  const desk: Desk = {
    agents,
    over,
    counts: { cancels: 0, resumes: 0, settled: 0 },
    outside: (order) => world.ledger().filter((line) => line.order === order),
    repair: world.repair,
    secondTime: (order, fate) => world.provider.secondTimes.set(order, fate),
  };
  const endings: Ending[] = [];
  const bookings: string[][] = [];

  async function playOrder(order: number, alwaysContinueAsNew: boolean) {
    const approved = random() >= DENIED_SHARE;
    const run = agents.get<string>(`order-${order}`);
    const options = { workflowId: run.id, taskQueue: TASK_QUEUE, args: [order, { alwaysContinueAsNew }] };
    for (let started = false; !started && !over.aborted; await delay(POLL_MS)) {
      started = await client.workflow.start('order', { ...options, workflowIdReusePolicy: 'REJECT_DUPLICATE' }).then(
        () => true,
        (error: unknown) => error instanceof WorkflowExecutionAlreadyStartedError,
      );
    }
    const ended = new AbortController();
    void answerRequests(run, approved, ended.signal);
    endings.push({ order, approved, ...(await endOf(run, over).finally(() => ended.abort())) });
  }

  /** One run in five is an order, and the others are bookings with each fate in turn. */
  async function play(order: number) {
    const fate = FATES[(order % (FATES.length + 1)) - 1];
    const continues = order % CONTINUING_EVERY === 0;
    if (fate) bookings.push(await playBooking(desk, order, fate, continues));
    else await client.withAbortSignal(over, () => playOrder(order, continues));
  }

  // Runs start a share at a time, so that every fault meets some that are paying.
  const faults = plan.kills + 1;
  const playing: Promise<void>[] = [];
  const payments = () => world.ledger().filter(({ tool }) => tool === 'pay' || tool === 'charge');
  for (let fault = 1; fault <= faults && !over.aborted; fault++) {
    while (playing.length - endings.length - bookings.length > MAX_OPEN_RUNS && !over.aborted) await delay(POLL_MS);
    while (playing.length < (plan.runs * fault) / faults) playing.push(play(playing.length));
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
  await Promise.all(playing);
  return { endings, bookings, counts: desk.counts };
}

export async function runChaos(plan: ChaosPlan, say: (line: string) => void = () => undefined) {
  const began = Date.now();
  const cleanUps: (() => unknown)[] = [];
  try {
    const world = await openWorld(plan, cleanUps);
    const { endings, bookings, counts } = await disturb(plan, world, say);
    say('Replaying histories.');
    const ids = Array.from({ length: Math.min(plan.runs, REPLAYED_RUNS) }, (_, order) => `order-${order}`);
    const replayed = await replayAll(world.client, ids, world.bundle);
    const ledger = world.ledger();
    const called = (name: string) => ledger.filter(({ tool }) => tool === name).length;
    const told = (result: string) => endings.filter(({ output }) => output?.includes(result)).length;
    return {
      plan,
      seconds: Math.round((Date.now() - began) / 1000),
      completed:
        endings.filter(({ output }) => output !== undefined).length +
        bookings.filter((found) => found.length === 0).length,
      bookings: { ...counts, charges: called('charge'), undos: called('undo') },
      payments: { made: told('pay bill'), denied: told('ToolDenied'), unknown: told('OutcomeUnknown') },
      repeatedExecutions: ledger.length - new Set(ledger.map((entry) => entry.idempotencyKey)).size,
      provider: world.provider.counts,
      historiesReplayed: replayed.histories,
      problems: [...problemsOf(endings, ledger), ...bookings.flat(), ...replayed.problems],
    };
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}
