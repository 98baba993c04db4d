// The studio of `polder dev`. It loads the app only once it is opened, and again after each reload of the worker.
import type { Client } from '@temporalio/client';
import { loadConfig } from '../../app/load-app.js';
import { AgentClient, type AgentClientOptions } from '../../client/agent-client.js';
import { connectClient, serverTarget } from '../../host/connect.js';
import { AppAtHand } from '../../http/app-at-hand.js';
import type { Handler } from '../../http/serve.js';
import { ServerSource } from '../../http/sources/server-source.js';
import type { CommonOptions } from '../command.js';
import { installRuntime } from '../session/worker.js';
import { listenLocally, studioHandler, type LocalStudio } from './local-server.js';

export class DevStudio {
  private taskQueue: string | undefined;
  private handler: Promise<Handler> | undefined;
  private connected: (AgentClientOptions & { client: Client }) | undefined;
  private listening: LocalStudio | undefined;

  /** Without `server`, it is the configured one. */
  constructor(
    private readonly options: CommonOptions,
    private readonly server: { address: string; uiUrl?: string } | undefined,
  ) {}

  private async open(): Promise<Handler> {
    const { app } = this.options;
    if (!this.connected) {
      const { dataConverter, files } = await loadConfig(app);
      installRuntime();
      this.connected = { client: await connectClient(serverTarget(this.server?.address), dataConverter), files };
    }
    const client = new AgentClient({ ...this.connected, taskQueue: this.taskQueue, app });
    return studioHandler(new ServerSource(client), new AppAtHand(app), this.server?.uiUrl);
  }

  /** A worker with the latest code now serves this task queue. */
  follow(taskQueue: string): void {
    this.taskQueue = taskQueue;
    this.handler = undefined;
  }

  async listen(port: number | undefined): Promise<LocalStudio> {
    const handler = (): Promise<Handler> => {
      this.handler ??= this.open().catch((error: unknown) => {
        this.handler = undefined;
        throw error;
      });
      return this.handler;
    };
    this.listening = await listenLocally(handler, port);
    return this.listening;
  }

  close(): void {
    this.listening?.close();
  }
}
