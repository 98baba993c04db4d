// Model calls and reads that a command makes itself, with the app's own providers and tools and no worker.
import { setTimeout as delay } from 'node:timers/promises';
import { executeTool, type Execution } from '../activities/execute-tool.js';
import { modelFailureOf } from '../activities/model-activity.js';
import { AgentError, failureOf } from '../core/failure.js';
import type { Files } from '../core/files.js';
import type { Json } from '../core/json.js';
import type { RunInfo, ToolDependencies } from '../core/tool.js';
import { bothUsages, type Usage } from '../core/usage.js';
import { openFiles } from '../files/open-files.js';
import { withFiles } from '../files/with-files.js';
import type { MadeCall } from '../format/recording.js';
import type { ActivityTool } from '../graph/tool.js';
import type { ModelCall } from '../interpreter/effects.js';
import { connectionsOf } from '../mcp/mcp-server.js';
import { createGateway } from '../models/create-gateway.js';
import type { ModelError, ModelGateway } from '../models/gateway.js';
import { storedMessage } from '../prompt/transcript.js';
import type { App } from './load-app.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;

function backoffMs(attempt: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), LAST_RETRY_MS);
}

/** It opens what a call needs when the first is made. */
export class DirectCalls {
  private readonly files: Files;
  private readonly closing = new AbortController();
  private gateway: ModelGateway | undefined;
  private dependencies: Promise<ToolDependencies | undefined> | undefined;

  constructor(
    private readonly app: App,
    private readonly standIn?: ModelGateway | undefined,
  ) {
    this.files = openFiles(app.config.files, { app: app.dir, dataConverter: app.config.dataConverter });
  }

  /** With the retries that the provider's configuration allows. */
  async model(node: string, { transcript, ...request }: ModelCall): Promise<MadeCall> {
    this.gateway ??= withFiles(this.standIn ?? createGateway(this.app.config, process.env), this.files);
    const { signal } = this.closing;
    let lost: Usage | undefined;
    const onLost = (usage: Usage | undefined): void => void (lost = bothUsages(lost, usage));
    for (let attempt = 1; ; attempt++) {
      try {
        const given = { attempt, node, signal, onDelta: () => undefined, onLost };
        const reply = await this.gateway.complete({ ...request, messages: transcript.messages }, given);
        return { result: { ok: true, value: storedMessage(reply) }, lost };
      } catch (error) {
        const { retryable, retryAfterMs, usage } = error as Partial<ModelError>;
        onLost(usage);
        if (!retryable) return { result: { ok: false, error: failureOf(modelFailureOf(error)) }, lost };
        await delay(retryAfterMs ?? backoffMs(attempt), undefined, { signal });
      }
    }
  }

  /** It runs the app's tool of that name, and only one that reads. */
  async read({ name }: ActivityTool, args: Json, run: RunInfo, idempotencyKey: string): Promise<Execution> {
    const tool = this.app.tools.get(name);
    if (tool?.effect !== 'read')
      throw new AgentError('InvalidApp', `The app exports no tool "${name}" that only reads.`);
    this.dependencies ??= Promise.resolve(this.app.config.dependencies?.());
    const dependencies = (await this.dependencies) ?? ({} as ToolDependencies);
    const { signal } = this.closing;
    for (let attempt = 1; ; attempt++) {
      const context = { ...run, idempotencyKey, attempt, signal, dependencies, files: this.files };
      const execution = await executeTool(tool, args, context);
      if (!execution.retry) return execution;
      await delay(backoffMs(attempt), undefined, { signal });
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    if (!this.dependencies) return;
    await Promise.allSettled(connectionsOf(this.app.tools.values()).map((connection) => connection.close()));
    const dependencies = (await this.dependencies.catch(() => undefined)) as Partial<AsyncDisposable> | undefined;
    await dependencies?.[Symbol.asyncDispose]?.();
  }
}
