// Every activity and child workflow starts here, within the server's limits.
import {
  CancellationScope,
  condition,
  scheduleActivity,
  sleep,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { ActivityInput, Lineage, RunRef } from '../contracts/calls.js';
import { AgentError } from '../contracts/failure.js';
import { jsonBytes } from '../contracts/json.js';
import { MAX_BYTES_PER_TASK, MAX_HISTORY_BYTES, MAX_HISTORY_EVENTS, MAX_PENDING_CALLS } from '../contracts/limits.js';
import { FORMAT } from '../contracts/names.js';
import { formatBytes, shorten } from '../contracts/text.js';
import type { Cancellable } from '../interpreter/effects.js';
import { hashText } from '../prompt/hash.js';
import type { Journal } from './journal.js';

/** The server takes 1,000 bytes, and a character is three at most. */
const MAX_ID_CHARACTERS = 300;
/** An input this large leaves no room for the journal. */
const CROWDED_INPUT_BYTES = 1_000_000;
const COMMAND_OVERHEAD_BYTES = 500;

/** For Polder's own short activities, which only a lost worker or server can fail. */
export const BOOKKEEPING: ActivityOptions = {
  startToCloseTimeout: '5 minutes',
  heartbeatTimeout: '8 seconds',
  retry: { initialInterval: '500ms', maximumInterval: '30 seconds', maximumAttempts: 20 },
};

export function activityId(id: string): string {
  return id.length <= MAX_ID_CHARACTERS ? id : `${hashText(id)}…${id.slice(-200).replace(/^[\udc00-\udfff]/, '')}`;
}

/** Temporal UI renders summaries and details as Markdown. */
export function asUiText(text: string): string {
  return shorten(text, 160)
    .replace(/\s/g, ' ')
    .replace(/[\\`*[\]<>&~!|]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&');
}

export function checkHistorySize(): void {
  const { historyLength, historySize } = workflowInfo();
  if (historyLength < MAX_HISTORY_EVENTS && historySize < MAX_HISTORY_BYTES) return;
  throw new AgentError(
    'HistoryTooLarge',
    `The history has ${historyLength} events and ${formatBytes(historySize)}, near Temporal's limit, and a run cannot continue as new ` +
      'inside a function node or a parallel branch. Write the loop as edges of a graph, or move it into a subAgent.',
  );
}

export class Dispatcher {
  private readonly inFlight = new Set<{ scope: CancellationScope }>();
  private waking: Promise<void> | undefined;
  private task = { historyLength: 0, bytes: 0 };

  constructor(
    readonly journal: Journal,
    private readonly resumedBefore: readonly RunRef[],
  ) {}

  get idle(): boolean {
    return this.inFlight.size === 0;
  }

  /**
   * `runId` changes with a reset even in code that is replayed, so this may go into inputs, which a
   * replay does not compare, and must never decide a command.
   */
  get resumed(): RunRef[] | undefined {
    const { workflowId, runId, originalExecutionRunId } = workflowInfo();
    const resumed = [...this.resumedBefore, ...(runId === originalExecutionRunId ? [] : [{ workflowId, runId }])];
    return resumed.length > 0 ? resumed : undefined;
  }

  get lineage(): Lineage {
    return {
      original: workflowInfo().originalExecutionRunId,
      ...(this.resumedBefore.length > 0 && { resumed: [...this.resumedBefore] }),
    };
  }

  private hasRoomFor(bytes: number): boolean {
    const { historyLength } = workflowInfo();
    if (this.task.historyLength !== historyLength) this.task = { historyLength, bytes: 0 };
    return this.task.bytes === 0 || this.task.bytes + bytes <= MAX_BYTES_PER_TASK;
  }

  async start<T>(inputBytes: number, command: () => Promise<T>): Promise<T> {
    const bytes = inputBytes + COMMAND_OVERHEAD_BYTES;
    for (;;) {
      if (this.inFlight.size >= MAX_PENDING_CALLS) await condition(() => this.inFlight.size < MAX_PENDING_CALLS);
      else if (!this.hasRoomFor(bytes)) await this.nextTask();
      else break;
    }
    this.task.bytes += bytes;
    const call = { scope: CancellationScope.current() };
    this.inFlight.add(call);
    try {
      return await command();
    } finally {
      this.inFlight.delete(call);
    }
  }

  /** One timer serves all who wait. */
  private nextTask(): Promise<void> {
    return (this.waking ??= CancellationScope.nonCancellable(() => sleep(1)).finally(() => (this.waking = undefined)));
  }

  /** Schedules an activity whose input explains itself: its node, its lineage and the journal. */
  activity<Input extends ActivityInput, Output>(
    type: string,
    { id, node }: { id: string; node: string },
    fields: Omit<Input, keyof ActivityInput>,
    options: ActivityOptions & { summary: string },
  ): Promise<Output> {
    checkHistorySize();
    const bytes = jsonBytes(fields);
    return this.start(bytes, () => {
      if (bytes > CROWDED_INPUT_BYTES) this.journal.writeMemo();
      const input = { node, ...fields, format: FORMAT, run: this.lineage, journal: this.journal.take() };
      const summary = asUiText(`${node.slice(node.indexOf('/') + 1)} · ${options.summary}`);
      return scheduleActivity<Output>(type, [input], { ...options, activityId: activityId(id), summary });
    });
  }

  cancellable<T>(work: (cancel: () => void) => Promise<T>): Cancellable<T> {
    const scope = new CancellationScope();
    const cancel = (): void => scope.cancel();
    let ended = false;
    const working = scope.run(() => work(cancel)).finally(() => (ended = true));
    // Work that waits on a promise of its own never sees the cancel, and must not hold the run.
    const abandoned = scope.cancelRequested.catch(async (cancellation: unknown) => {
      if (!ended) await CancellationScope.nonCancellable(() => condition(() => ended || !this.isBusy(scope)));
      throw cancellation;
    });
    return { result: Promise.race([working, abandoned]), cancel };
  }

  private isBusy(scope: CancellationScope): boolean {
    for (const call of this.inFlight) {
      for (let owner: CancellationScope | undefined = call.scope; owner; owner = owner.parent)
        if (owner === scope) return true;
    }
    return false;
  }
}
