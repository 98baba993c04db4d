import { randomUUID } from 'node:crypto';
import { WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { connectClient, defaultTaskQueue, serverTarget } from '../connection/connect.js';
import { AgentError } from '../contracts/failure.js';
import { jsonBytes } from '../contracts/json.js';
import { MAX_PAYLOAD_BYTES } from '../contracts/limits.js';
import { formatBytes, preview } from '../contracts/text.js';
import { encodePayload } from '../contracts/values.js';
import type { StartOptions } from '../contracts/workflow.js';
import type { Agent } from '../graph/agent-definition.js';
import type { ModelId } from '../prompt/messages.js';
import { Run } from './run.js';

/** Settings of a new run. */
export interface RunOptions {
  /** The workflow id. The default is the agent's name and a random suffix. */
  id?: string;
  /** Overrides every model of the run. */
  model?: ModelId;
}

function workflowArguments(input: unknown, { model }: RunOptions): unknown[] {
  const stored = encodePayload(input, "The agent's input");
  const bytes = jsonBytes(stored);
  if (bytes > MAX_PAYLOAD_BYTES) {
    throw new AgentError(
      'PayloadTooLarge',
      `The input is ${formatBytes(bytes)}, and the limit is ${formatBytes(MAX_PAYLOAD_BYTES)}. Pass a reference, and read the data with a tool.`,
    );
  }
  return model ? [stored, { model } satisfies StartOptions] : [stored];
}

/** Starts runs of agents, and finds them again. */
export class AgentClient {
  /** Temporal's own client. */
  readonly client: Client;
  readonly taskQueue: string;
  private ownsConnection = false;

  constructor(options: { client: Client; taskQueue?: string }) {
    this.client = options.client;
    this.taskQueue = options.taskQueue ?? defaultTaskQueue();
  }

  /** Connects by Temporal's own environment variables and profiles. */
  static async connect(options: { taskQueue?: string; dataConverter?: DataConverter } = {}): Promise<AgentClient> {
    const connected = new AgentClient({
      client: await connectClient(serverTarget(), options.dataConverter),
      taskQueue: options.taskQueue,
    });
    connected.ownsConnection = true;
    return connected;
  }

  /** Starts a run, and does not wait for it. */
  async start<In, Out>(
    agent: Agent<In, Out> | string,
    input: NoInfer<In>,
    options: RunOptions = {},
  ): Promise<Run<Out>> {
    const name = typeof agent === 'string' ? agent : agent.name;
    const workflowId = options.id ?? `${name}-${randomUUID().replaceAll('-', '').slice(0, 12)}`;
    try {
      await this.client.workflow.start(name, {
        workflowId,
        taskQueue: this.taskQueue,
        args: workflowArguments(input, options),
      });
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      throw new AgentError(
        'RunOpen',
        `A run with the id ${preview(workflowId)} is still open. Use another id, or cancel that run.`,
        { cause: error },
      );
    }
    return this.get(workflowId);
  }

  /** The run with this id. Nothing is checked until it is used. */
  get<Out = unknown>(id: string): Run<Out> {
    return new Run(this.client, id);
  }

  /** Closes the connection, if `connect` made it. */
  async close(): Promise<void> {
    if (this.ownsConnection) await this.client.connection.close();
  }
}
