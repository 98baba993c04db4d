// One scenario's server, provider and worker processes, all on loopback.
import { fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { connectClient, serverTarget } from '../src/host/connect.js';
import { startEmbeddedServer } from '../src/server/embedded-server.js';
import { freePort } from '../src/server/ports.js';
import { startStandIn, type StandInOptions, type StandInRequest } from '../test/support/stand-in.js';
import type { Figure } from './figures.js';
import { ANSWER, reply, task, type Task } from './model.js';

export const benchFile = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export interface Scenario {
  /** It needs the packages in bench/peers. */
  peers?: boolean;
  /** More of the server's dynamic configuration. */
  settings?: string[];
  measure(lab: Lab): Promise<Figure[]>;
}

export interface BenchWorker {
  readonly taskQueue: string;
  start(workflow: string, input: unknown): Promise<WorkflowHandle>;
  /** Runs a tool loop to its answer. */
  loop(work: Task, workflow?: string): Promise<WorkflowHandle>;
  /** After a garbage collection of the main thread. */
  memory(): Promise<NodeJS.MemoryUsage>;
  kill(): Promise<void>;
}

const WORKERS = {
  polder: 'polder-worker.js',
  handwritten: 'handwritten/worker.js',
  openaiAgents: 'peers/openai-agents-worker.js',
};
const RUN_TIMEOUT = '20 minutes';

export class Lab {
  /** Called for each request that the model gets. */
  onRequest: (request: StandInRequest) => void = () => undefined;
  private readonly cleanUps: (() => Promise<unknown>)[] = [];
  private metricsPort = 0;
  world!: { address: string; client: Client; env: Record<string, string> };

  constructor(private readonly quick: boolean) {}

  /** The full size, or that of a smoke run. */
  size<T>(full: T, quick: T): T {
    return this.quick ? quick : full;
  }

  async open(settings?: string[]): Promise<void> {
    this.metricsPort = await freePort();
    const server = await startEmbeddedServer({ settings, metricsPort: this.metricsPort });
    this.cleanUps.push(() => server.stop());
    const answer: StandInOptions['reply'] = (request) => (this.onRequest(request), reply(request));
    const provider = await startStandIn({ reply: answer, record: false });
    this.cleanUps.push(() => provider.close());
    const client = await connectClient(serverTarget(server.address));
    this.cleanUps.push(() => client.connection.close());
    this.world = { address: server.address, client, env: provider.env };
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0).reverse()) await cleanUp();
  }

  /** What the server has counted so far of what Temporal Cloud bills. */
  async actions(): Promise<number> {
    const metrics = await (await fetch(`http://127.0.0.1:${this.metricsPort}/metrics`)).text();
    const counts = [...metrics.matchAll(/^action\{.*namespace="default".*\} (\d+)$/gm)];
    return counts.reduce((sum, [, count]) => sum + Number(count), 0);
  }

  /** Its environment holds the stand-in's keys and nothing of this machine's. */
  async worker(kind: keyof typeof WORKERS, options: object = {}): Promise<BenchWorker> {
    const { address, client, env } = this.world;
    const provider = { url: env.OPENAI_BASE_URL, key: env.OPENAI_API_KEY };
    const own = kind === 'polder' ? { app: benchFile('app') } : { provider };
    const settings = { address, taskQueue: randomUUID(), ...own, ...options };
    const child = fork(benchFile(WORKERS[kind]), [JSON.stringify(settings)], {
      env: { ...env, OPENAI_AGENTS_DISABLE_TRACING: '1' },
      execArgv: ['--expose-gc'],
      silent: true,
    });
    let log = '';
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (log = (log + text).slice(-4000)));
    const exited = once(child, 'exit');
    const unlessItDies = <T>(work: Promise<T>) =>
      Promise.race([work, exited.then(() => Promise.reject(new Error(`The ${kind} worker exited:\n${log}`)))]);
    const kill = async () => void (child.kill('SIGKILL'), await exited);
    this.cleanUps.push(kill);
    await unlessItDies(once(child, 'message'));

    const { taskQueue } = settings;
    const start = (workflow: string, input: unknown) =>
      client.workflow.start(workflow, {
        workflowId: randomUUID(),
        taskQueue,
        args: [input],
        workflowExecutionTimeout: RUN_TIMEOUT,
      });
    return {
      taskQueue,
      start,
      kill,
      async loop(work, workflow = 'loop') {
        const handle = await start(workflow, task(work));
        const output: unknown = await unlessItDies(handle.result());
        if (!String(output).endsWith(ANSWER)) throw new Error(`The ${kind} run ended with ${JSON.stringify(output)}.`);
        return handle;
      },
      async memory() {
        child.send('memory');
        return (await unlessItDies(once(child, 'message')))[0] as NodeJS.MemoryUsage;
      },
    };
  }
}
