import {
  CancelledFailure,
  TerminatedFailure,
  TimeoutFailure,
  WorkflowFailedError,
  WorkflowNotFoundError,
  type WorkflowHandle,
} from '@temporalio/client';
import {
  AgentError,
  agentErrorBrand,
  describeFailure,
  unwrap,
  type ErrorCode,
  type Failure,
  type Result,
} from '../core/failure.js';
import type { LedgerEntry, Settlement } from '../core/tool.js';
import { decodeValue, encodePayload } from '../core/values.js';
import { failureIn, RUN_CANCELLED, RUN_TIMED_OUT, runTerminated } from '../format/failures.js';
import { publicJournal } from '../format/journal.js';
import { publicEntry } from '../format/ledger.js';
import { QUERY, UPDATE } from '../format/names.js';
import type { HumanRequest, MessageReceipt } from '../format/people.js';
import type { PublicRunStatus } from '../format/workflow.js';
import { inspectRun } from '../operations/inspect/inspect.js';
import type { RunReport } from '../operations/inspect/report.js';
import { loadAppSide } from '../operations/load-app-side.js';
import type { ReplayReport } from '../operations/replay/report.js';
import type { ResumeOptions, ResumePlan } from '../operations/resume/plan.js';
import { resumeRun } from '../operations/resume/resume.js';
import { unknownRun } from '../record/histories.js';
import { exportRun, type ExportedRun } from '../record/history-file.js';
import { readLedger } from '../record/ledger.js';
import { serverStore } from '../record/segment.js';
import { loadRun, type StoredRun } from '../record/stored-run.js';
import type { EventOptions, RunEvent } from './events/run-event.js';
import { watch } from './events/watch.js';
import { inboxMessage, receiptInClosedRun, sent, type SentMessage } from './messages.js';
import { pendingRequests, sendDecision } from './requests.js';
import type { RunLink } from './run-link.js';
import { settleEntry } from './settle.js';
import { isRateLimit, RATE_LIMITED } from '../host/grpc.js';
import type { JsonObject } from '../core/json.js';
import type { Attachment } from '../prompt/messages.js';

/** Who answers, and why. Both are kept in the history. Polder does not check who `by` is. */
export interface AnswerOptions {
  by?: string;
  reason?: string;
}

/** One run of an agent, through every continue-as-new and resume. */
export class Run<Out> {
  readonly id: string;
  readonly handle: WorkflowHandle;

  constructor(private readonly link: RunLink) {
    this.id = link.id;
    this.handle = link.handle;
  }

  private async explained<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof WorkflowFailedError) throw new RunFailedError(error);
      if (isRateLimit(error)) throw new AgentError('ServerUnavailable', RATE_LIMITED, { cause: error });
      throw error instanceof WorkflowNotFoundError ? unknownRun(this.id) : error;
    }
  }

  /** Waits for the output. Rejects with a `RunFailedError`, or after two minutes with no server with `ServerUnavailable`. */
  async result(): Promise<Out> {
    return decodeValue(await this.explained(this.link.result())) as Out;
  }

  /** Where the run is, what it has used, and its trace. A worker answers it. */
  async status(): Promise<PublicRunStatus> {
    const status = await this.link.status();
    return { ...status, journal: publicJournal(status.journal) };
  }

  /** The run's storage by key name, as it stands or as it ended. A worker answers it. */
  async storage(): Promise<Record<string, unknown>> {
    const stored = unwrap(await this.link.queryWhenReady<Result<JsonObject>>(QUERY.storage));
    return Object.fromEntries(Object.entries(stored).map(([name, value]) => [name, decodeValue(value)]));
  }

  /** What the run and its sub-agents did and do, up to an `end` event. It needs no worker, and adds nothing to the history. */
  events(options: EventOptions = {}): AsyncIterable<RunEvent> {
    return watch(this.link, options);
  }

  /** The questions and approvals that the run and its sub-agents wait for. */
  pending(): Promise<HumanRequest[]> {
    return pendingRequests(this.link);
  }

  /** Answers a question. The first answer wins, and a later one rejects with `AlreadyAnswered`. */
  async answer(requestId: string, value: unknown, { by, reason }: AnswerOptions = {}): Promise<void> {
    await sendDecision(this.link, requestId, {
      action: 'answer',
      value: encodePayload(value, 'The answer'),
      by,
      reason,
    });
  }

  /** Lets a call run. `args` replace its arguments, and are validated first. */
  async approve(requestId: string, { args, by, reason }: AnswerOptions & { args?: unknown } = {}): Promise<void> {
    const edited = args === undefined ? undefined : encodePayload(args, 'The arguments');
    await sendDecision(this.link, requestId, { action: 'approve', args: edited, by, reason });
  }

  /** Refuses a call or a question. The model or the node gets `ToolDenied` with the reason, and goes on. */
  deny(requestId: string, reason?: string, { by }: Pick<AnswerOptions, 'by'> = {}): Promise<void> {
    return sendDecision(this.link, requestId, { action: 'deny', by, reason });
  }

  /** Refuses a call or a question, and fails the run with `Aborted`. */
  abort(requestId: string, reason?: string, { by }: Pick<AnswerOptions, 'by'> = {}): Promise<void> {
    return sendDecision(this.link, requestId, { action: 'abort', by, reason });
  }

  /** Queues a message for `nextMessage`. `id` makes a resend harmless. */
  async send(text: string, options: { id?: string; attachments?: readonly Attachment[] } = {}): Promise<SentMessage> {
    const message = inboxMessage(text, options.id, options.attachments);
    try {
      return sent(message, await this.link.update<MessageReceipt>(UPDATE.send, message));
    } catch (error) {
      const closed = error instanceof AgentError && error.code === 'RunClosed';
      const earlier = closed && (await receiptInClosedRun(this.link, message.id));
      if (earlier) return sent(message, earlier);
      throw error;
    }
  }

  /** Stops the turn that is running, and leaves the conversation open. Tells whether there was one. */
  interrupt(): Promise<boolean> {
    return this.link.update<boolean>(UPDATE.interrupt);
  }

  private stored(runId?: string): Promise<StoredRun> {
    return loadRun(serverStore(this.link.client), { workflowId: this.id, runId });
  }

  /** The nodes visited and the calls made, from the history alone. `runId` picks one that a resume left behind. */
  async inspect({ runId }: { runId?: string } = {}): Promise<RunReport> {
    return inspectRun(await this.stored(runId));
  }

  /** Every call of an `idempotent` or `once` tool that the run and its sub-agents made, oldest first. It needs no worker. */
  async ledger(): Promise<LedgerEntry[]> {
    return (await readLedger(this.link.client, this.id)).entries.map(({ entry }) => publicEntry(entry));
  }

  /** Says what came of an entry that is in doubt, or releases one that is outstanding. For a closed run, use `resume`. */
  settle(entryId: string, outcome: Settlement & { by?: string }): Promise<void> {
    return settleEntry(this.link, entryId, outcome);
  }

  /** The run's histories as JSON, which `replay` from `polder/testing` and the command line read. */
  async export({ runId }: { runId?: string } = {}): Promise<ExportedRun> {
    return exportRun(await this.stored(runId));
  }

  /** Runs the history against the code in the folder `app`, with no model or tool. */
  async replay({ app = '.', runId }: { app?: string; runId?: string } = {}): Promise<ReplayReport> {
    const stored = await this.stored(runId);
    const { replayRun, withReplayer } = await loadAppSide();
    return withReplayer(app, (replayer) => replayRun(replayer, stored));
  }

  /** Continues a run that failed, timed out or was cancelled, and does not wait for it. Recorded results are reused. */
  resume(options?: ResumeOptions): Promise<ResumePlan> {
    return resumeRun(this.link.client, this.id, options);
  }

  /** Asks the run to stop. Calls in flight are aborted, and sub-agents cancelled. */
  async cancel(): Promise<void> {
    await this.explained(this.handle.cancel());
  }
}

/** Why a run ended, from the failure that Temporal recorded. */
function failureOfRun(cause: unknown): Failure {
  if (cause instanceof CancelledFailure) return { ...RUN_CANCELLED };
  if (cause instanceof TerminatedFailure) return runTerminated(cause.message);
  if (cause instanceof TimeoutFailure) return { ...RUN_TIMED_OUT };
  return failureIn(cause);
}

/** What `result()` rejects with. It is Temporal's `WorkflowFailedError`, and an `AgentError` too. */
export class RunFailedError extends WorkflowFailedError {
  readonly failure: Failure;
  readonly code: ErrorCode;
  readonly node: string | undefined;

  constructor({ cause, retryState }: WorkflowFailedError) {
    const failure = failureOfRun(cause);
    super(describeFailure(failure), cause, retryState);
    this.failure = failure;
    this.code = failure.code;
    this.node = failure.node;
    Object.defineProperty(this, agentErrorBrand, { value: true });
  }

  // Temporal's own check would take any WorkflowFailedError for one of these.
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof WorkflowFailedError && agentErrorBrand in value;
  }
}
