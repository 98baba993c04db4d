import { randomUUID } from 'node:crypto';
import { loadApp, type App } from '../app/load-app.js';
import { connectedWorker, workerOptionsFor } from '../app/worker-options.js';
import type { AppWorkerOptions } from '../app/worker-settings.js';
import { AgentClient } from '../client/agent-client.js';
import { AgentError } from '../core/failure.js';
import { suggestion } from '../core/text.js';
import { connectClient, serverTarget } from '../host/connect.js';
import type { ModelGateway } from '../models/gateway.js';
import { startEmbeddedServer } from '../server/embedded-server.js';
import { overridden, type ToolOverrides } from './memory-effects.js';
import { withPrices } from './scripted-model.js';

/** What a test's server and worker are made of. */
export interface TestAppOptions {
  /** The folder that holds agents.ts. */
  app: string;
  /** Answers for every model. Without it the app's own providers do. */
  model?: ModelGateway;
  tools?: ToolOverrides;
  /** A server to use. Without it one is started, in memory. */
  address?: string;
  worker?: AppWorkerOptions;
}

/** An app that a real server and a real worker are running, on a task queue of its own. */
export interface TestApp {
  readonly client: AgentClient;
  readonly address: string;
  readonly taskQueue: string;
  /** Stops the worker, and the server if it was started for this. */
  close(): Promise<void>;
}

function toolsWith(app: App, overrides: ToolOverrides = {}): App['tools'] {
  const names = [...app.tools.keys()];
  for (const name of Object.keys(overrides)) {
    if (!app.tools.has(name))
      throw new AgentError('InvalidApp', `The app has no tool "${name}" to override.${suggestion(name, names)}`);
  }
  return new Map([...app.tools].map(([name, tool]) => [name, overridden(tool, overrides)]));
}

/** Gives a test a real Temporal server, and a worker for the app in this process. */
export async function startTestApp(options: TestAppOptions): Promise<TestApp> {
  const app = await loadApp(options.app);
  const given = { taskQueue: `test-${randomUUID()}`, shutdownGraceTime: 0, ...options.worker };
  const workerOptions = await workerOptionsFor(app, given, {
    gateway: options.model && withPrices(options.model, app.config.prices),
    tools: toolsWith(app, options.tools),
  });
  const { taskQueue, dataConverter } = workerOptions;
  const cleanUps: (() => Promise<unknown>)[] = [];
  async function close(): Promise<void> {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  }
  try {
    const server = options.address
      ? { address: options.address, stop: () => Promise.resolve() }
      : await startEmbeddedServer();
    cleanUps.push(() => server.stop());
    const target = serverTarget(server.address);
    const client = await connectClient(target, dataConverter);
    cleanUps.push(() => client.connection.close());
    const worker = await connectedWorker(workerOptions, target);
    const running = worker.run();
    cleanUps.push(() => {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return running;
    });
    return {
      client: new AgentClient({ client, taskQueue, app: app.dir, files: app.config.files }),
      address: server.address,
      taskQueue,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
