import { publish, untakenEvents, type PublishOptions, type UntakenEvent } from './outside-events.js';
import { WithStartWorkflowOperation, WorkflowExecutionAlreadyStartedError, type Client } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { randomUUID } from 'node:crypto';
import { toMilliseconds, type Duration } from '../core/duration.js';
import { AgentError } from '../core/failure.js';
import { asUiText, preview, toText } from '../core/text.js';
import { UPDATE } from '../format/names.js';
import type { InboxMessage, MessageReceipt, MessageTurn } from '../format/people.js';
import type { Agent } from '../graph/agent-definition.js';
import { chooseTaskQueue, connectClient, serverTarget } from '../host/connect.js';
import { GRPC, grpcStatus, isRateLimit, RATE_LIMITED } from '../host/grpc.js';
import { sendWellFormedText } from '../host/well-formed.js';
import type { RunOutcome } from '../operations/many-runs.js';
import type { ResumePlan } from '../operations/resume/plan.js';
import { resumeMany, type ResumeFilter, type ResumeManyOptions } from '../operations/resume/resume-many.js';
import { loadAppSide } from '../operations/load-app-side.js';
import type { MigrateOptions, MigrationReport } from '../operations/migrate/report.js';
import { listRuns, type ListOptions, type RunSummary } from '../record/list-runs.js';
import { inboxMessage, receiptInClosedRun, sent, type SentMessage } from './messages.js';
import { startSettings, type RunOptions, type WithCaller } from './run-options.js';
import { DEFAULT_WORKER_TIMEOUT_MS, RunLink } from './run-link.js';
import { Run } from './run.js';
import { patient } from '../host/patient-client.js';
import type { Files, FileRef } from '../core/files.js';
import { openFiles } from '../files/open-files.js';
import type { FileStoreOptions } from '../files/store-options.js';
import { startDigest } from '../format/workflow.js';
import type { Topic } from '../graph/topic.js';
import type { Attachment } from '../prompt/messages.js';
import { refuseOtherRun } from './join.js';
import { type RequestFilter, type OpenRequest, openRequests } from './open-requests.js';

/** Settings of a client. */
export interface AgentClientOptions {
  taskQueue?: string;
  /** How long an answer, a message or a query waits for a worker before it fails with `NoWorker`. The default is 30 s. */
  workerTimeout?: Duration;
  /** Where `upload` puts files: the `files` of polder.config.ts. The default is `.polder/` in the folder `app`. */
  files?: FileStoreOptions;
  /** The app's folder, for `upload` and `migrate`. The default is the current one. */
  app?: string;
}

/** Where a message goes, and how its run starts if none is open. */
export interface SendOptions<In, Caller = unknown> extends Omit<RunOptions<Caller>, 'ifExists'> {
  /** The run's id. */
  id: string;
  /** The agent's input, if a run is started. The default is the empty string. */
  input?: In;
  /** Makes a resend harmless. */
  messageId?: string;
  /** Files that go with the message. */
  attachments?: readonly Attachment[];
  /** Lets a later message take this one's place, as after an edit. */
  turn?: MessageTurn;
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

function wantsToJoin({ id, ifExists }: { id?: string; ifExists?: unknown }): boolean {
  if (ifExists === undefined) return false;
  if (ifExists === 'join' && id) return true;
  throw new AgentError('InvalidInput', `The option ifExists takes "join", and needs an id that a retry would repeat.`);
}

/** A framework may bundle one copy of this module for each route, and share a client between them. */
const FILES = Symbol.for('polder.files');

/** The store that a client's `upload` writes to. */
export function filesOf(client: AgentClient): Files {
  return Reflect.get(client, FILES) as Files;
}

/** Starts runs of agents, and finds them again. */
export class AgentClient {
  /** Temporal's own client. */
  readonly client: Client;
  readonly taskQueue: string;
  private readonly workerTimeoutMs: number;
  private readonly app: string;
  private readonly files: Files;
  private ownsConnection = false;

  constructor(options: AgentClientOptions & { client: Client }) {
    sendWellFormedText();
    this.client = options.client;
    this.app = options.app ?? '.';
    this.files = openFiles(options.files, { app: this.app, dataConverter: options.client.options.dataConverter });
    Object.defineProperty(this, FILES, { value: this.files });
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
  start<In, Out, Caller = unknown>(
    agent: Agent<In, Out, Caller> | string,
    input: NoInfer<In>,
    ...options: undefined extends Caller
      ? [options?: RunOptions<NoInfer<Caller>>]
      : [options: RunOptions<NoInfer<Caller>> & { caller: NoInfer<Caller> }]
  ): Promise<Run<Out>>;
  async start(agent: { name: string } | string, input: unknown, options: RunOptions = {}): Promise<Run<unknown>> {
    const name = nameOf(agent);
    const workflowId = options.id ?? newWorkflowId(name);
    const joins = wantsToJoin(options);
    const client = patient(this.client);
    let digest = (): string => '';
    try {
      const settings = await startSettings(client, input, options);
      digest = () => startDigest(name, settings.args[0], settings.args[1] ?? {});
      await client.workflow.start(name, {
        ...settings,
        workflowId,
        taskQueue: this.taskQueue,
        staticSummary: summaryOf(name, input),
        ...(joins && { workflowIdReusePolicy: 'REJECT_DUPLICATE' }),
      });
    } catch (error) {
      if (isRateLimit(error)) throw new AgentError('ServerUnavailable', RATE_LIMITED, { cause: error });
      if (grpcStatus(error) === GRPC.unavailable) {
        const message = `The Temporal server did not answer. The run may have started: look for the id ${preview(workflowId)} when the server is back.`;
        throw new AgentError('ServerUnavailable', message, { cause: error });
      }
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      if (joins) return refuseOtherRun(client, workflowId, digest()).then(() => this.get(workflowId));
      throw new AgentError(
        'RunOpen',
        `A run with the id ${preview(workflowId)} is still open. Use another id, cancel that run, or join it with ifExists: 'join'.`,
        { cause: error },
      );
    }
    return this.get(workflowId);
  }

  /** Sends a message to the open run with this id, or starts a run for it, in one step. */
  async send<In, Out, Caller = unknown>(
    agent: Agent<In, Out, Caller> | string,
    text: string,
    options: SendOptions<NoInfer<In>, NoInfer<Caller>> & WithCaller<NoInfer<Caller>>,
  ): Promise<SentMessage & { run: Run<Out> }> {
    const { id, input = '', messageId, attachments, turn } = options;
    const message = inboxMessage(text, messageId, attachments, turn);
    const link = this.link(id);
    const start = {
      workflowId: id,
      taskQueue: this.taskQueue,
      ...(await startSettings(link.client, input, { ...options, attachments: undefined })),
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

  /** Resumes the runs with these ids, or the task queue's that fit a filter, and waits for none. One's refusal stops no other. */
  resume(
    runs: readonly string[] | ResumeFilter,
    options?: ResumeManyOptions,
  ): Promise<{ runs: RunOutcome<ResumePlan>[] }> {
    return resumeMany(patient(this.client), this.taskQueue, runs, options);
  }

  /** The open questions and approvals of the task queue's runs. It lags a moment behind, as a listing does. */
  async requests(filter: RequestFilter = {}): Promise<OpenRequest[]> {
    return (await openRequests(patient(this.client), this.taskQueue, (id) => this.link(id), filter)).requests;
  }

  /** Hands an event to whichever run waits for it, now or later. It needs no worker and no run. A repeated `id` is dropped. */
  publish<Given>(topic: Topic<unknown, Given> | string, value: NoInfer<Given>, options: PublishOptions): Promise<void> {
    return publish(patient(this.client), this.taskQueue, topic, value, options);
  }

  /** The events that no run has taken, those that were set aside included. A worker answers it. */
  untakenEvents({ topic, key }: { topic?: Topic<unknown> | string; key?: string } = {}): Promise<UntakenEvent[]> {
    const filter = { topic: topic === undefined ? undefined : nameOf(topic), key };
    return untakenEvents(patient(this.client), this.taskQueue, (id) => this.link(id), filter);
  }

  /** Moves open runs to the code in the app's folder, which the workers must be running. What is recorded is not done again. */
  async migrate({ app = this.app, ...options }: MigrateOptions): Promise<MigrationReport> {
    return (await loadAppSide()).migrateRuns(patient(this.client), this.taskQueue, app, options);
  }

  /** Puts a file into the store. A run gets only the reference, as an attachment or as part of its input. */
  upload(data: Uint8Array | Blob, options: { name: string; mediaType: string }): Promise<FileRef> {
    return this.files.write(data, options);
  }

  private link(id: string): RunLink {
    return new RunLink(this.client, id, this.workerTimeoutMs);
  }

  /** Closes the connection, if `connect` made it. */
  async close(): Promise<void> {
    if (this.ownsConnection) await this.client.connection.close();
  }
}
