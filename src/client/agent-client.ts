import { WithStartWorkflowOperation, WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { randomUUID } from 'node:crypto';
import { toMilliseconds, type Duration } from '../core/duration.js';
import { AgentError } from '../core/failure.js';
import { asUiText, preview, toText } from '../core/text.js';
import { UPDATE } from '../format/names.js';
import type { InboxMessage, MessageReceipt } from '../format/people.js';
import type { Agent } from '../graph/agent-definition.js';
import { chooseTaskQueue, connectClient, serverTarget } from '../host/connect.js';
import { GRPC, grpcStatus, isRateLimit, RATE_LIMITED } from '../host/grpc.js';
import { sendWellFormedText } from '../host/well-formed.js';
import { listRuns, type ListOptions, type RunSummary } from '../record/list-runs.js';
import { inboxMessage, receiptInClosedRun, sent, type SentMessage } from './messages.js';
import { startSettings, type RunOptions } from './run-options.js';
import { DEFAULT_WORKER_TIMEOUT_MS, RunLink } from './run-link.js';
import { Run } from './run.js';
import { patient } from '../host/patient-client.js';

/** Settings of a client. */
export interface AgentClientOptions {
  taskQueue?: string;
  /** How long an answer, a message or a query waits for a worker before it fails with `NoWorker`. The default is 30 s. */
  workerTimeout?: Duration;
}

/** Where a message goes, and how its run starts if none is open. */
export interface SendOptions<In> extends RunOptions {
  /** The run's id. */
  id: string;
  /** The agent's input, if a run is started. The default is the empty string. */
  input?: In;
  /** Makes a resend harmless. */
  messageId?: string;
}

export function newWorkflowId(agent: string): string {
  return `${agent}-${randomUUID().replaceAll('-', '').slice(0, 12)}`;
}

function nameOf(agent: { name: string } | string): string {
  return typeof agent === 'string' ? agent : agent.name;
}

/** What Temporal UI shows at the top of the run. */
function summaryOf(agent: string, input: unknown): string {
  return asUiText(`${agent} · ${toText(input)}`);
}

/** Starts runs of agents, and finds them again. */
export class AgentClient {
  /** Temporal's own client. */
  readonly client: Client;
  readonly taskQueue: string;
  private readonly workerTimeoutMs: number;
  private ownsConnection = false;

  constructor(options: AgentClientOptions & { client: Client }) {
    sendWellFormedText();
    this.client = options.client;
    this.taskQueue = chooseTaskQueue(options.taskQueue);
    this.workerTimeoutMs = toMilliseconds(options.workerTimeout ?? DEFAULT_WORKER_TIMEOUT_MS, 'workerTimeout');
  }

  /** Connects by Temporal's own environment variables and profiles. */
  static async connect(options: AgentClientOptions & { dataConverter?: DataConverter } = {}): Promise<AgentClient> {
    const connected = new AgentClient({
      ...options,
      client: await connectClient(serverTarget(), options.dataConverter),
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
    const name = nameOf(agent);
    const workflowId = options.id ?? newWorkflowId(name);
    try {
      await patient(this.client).workflow.start(name, {
        workflowId,
        taskQueue: this.taskQueue,
        ...startSettings(input, options),
        staticSummary: summaryOf(name, input),
      });
    } catch (error) {
      if (isRateLimit(error)) throw new AgentError('ServerUnavailable', RATE_LIMITED, { cause: error });
      if (grpcStatus(error) === GRPC.unavailable) {
        const message = `The Temporal server did not answer. The run may have started: look for the id ${preview(workflowId)} when the server is back.`;
        throw new AgentError('ServerUnavailable', message, { cause: error });
      }
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      throw new AgentError(
        'RunOpen',
        `A run with the id ${preview(workflowId)} is still open. Use another id, or cancel that run.`,
        { cause: error },
      );
    }
    return this.get(workflowId);
  }

  /** Sends a message to the open run with this id, or starts a run for it, in one step. */
  async send<In, Out>(
    agent: Agent<In, Out> | string,
    text: string,
    options: SendOptions<NoInfer<In>>,
  ): Promise<SentMessage & { run: Run<Out> }> {
    const { id, input = '', messageId } = options;
    const message = inboxMessage(text, messageId);
    const link = this.link(id);
    const start = {
      workflowId: id,
      taskQueue: this.taskQueue,
      ...startSettings(input, options),
      staticSummary: summaryOf(nameOf(agent), text),
    };
    const receipt =
      (messageId === undefined ? undefined : await receiptInClosedRun(link, messageId)) ??
      (await link.deliver((updateId) =>
        link.client.workflow.executeUpdateWithStart<() => Promise<unknown>, MessageReceipt, [InboxMessage]>(
          UPDATE.send,
          {
            args: [message],
            updateId,
            startWorkflowOperation: new WithStartWorkflowOperation(nameOf(agent), {
              ...start,
              workflowIdConflictPolicy: 'USE_EXISTING',
            }),
          },
        ),
      ));
    return { ...sent(message, receipt), run: this.get(id) };
  }

  /** The run with this id. Nothing is checked until it is used. */
  get<Out = unknown>(id: string): Run<Out> {
    return new Run(this.link(id));
  }

  /** The task queue's runs: the open ones, and then the latest to end. A listing lags a moment behind. */
  list(options?: ListOptions): Promise<RunSummary[]> {
    return listRuns(patient(this.client), this.taskQueue, options);
  }

  private link(id: string): RunLink {
    return new RunLink(this.client, id, this.workerTimeoutMs);
  }

  /** Closes the connection, if `connect` made it. */
  async close(): Promise<void> {
    if (this.ownsConnection) await this.client.connection.close();
  }
}
