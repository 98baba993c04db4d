// Every activity and child workflow starts here, within the server's limits.
import {
  CancellationScope,
  condition,
  scheduleActivity,
  scheduleLocalActivity,
  workflowInfo,
  type ActivityOptions,
  type LocalActivityOptions,
} from '@temporalio/workflow';
import { jsonBytes } from '../core/json.js';
import { asUiText } from '../core/text.js';
import type { ActivityInput, Lineage, Owner, SegmentRef } from '../format/calls.js';
import {
  FULL_HISTORY_BYTES,
  MAX_LOCAL_RESULT_BYTES,
  MAX_PAYLOAD_BYTES,
  MAX_PENDING_CALLS,
  RESERVED_RESULT_BYTES,
} from '../format/limits.js';
import { ACTIVITY, FORMAT } from '../format/names.js';
import type { CallSite, Cancellable } from '../interpreter/effects.js';
import { throwIfCancelled } from './failures.js';
import { HEARTBEAT_TIMEOUT_MS } from './heartbeat-timeout.js';
import { checkHistorySize } from './history-room.js';
import type { Journal } from './journal.js';
import { activityId } from '../format/ids.js';
import type { TaskBudget } from './task-budget.js';

const COMMAND_OVERHEAD_BYTES = 1_000;

/** As many as have room for their results in one task. */
const MAX_LOCAL_CALLS = 9;

/** For Polder's own short activities, which only a lost worker or server can fail. */
export const BOOKKEEPING: ActivityOptions = {
  startToCloseTimeout: '5 minutes',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500ms', maximumInterval: '30 seconds', maximumAttempts: 20 },
};

function summaryAt(node: string, what: string): string {
  return asUiText(`${node.slice(node.indexOf('/') + 1)} · ${what}`);
}

interface Call {
  readonly scope: CancellationScope;
  readonly bytes: number;
  /** A `local` call's bytes reach the server with its result, not with its command. */
  readonly kind: 'remote' | 'local' | 'child';
}

function isInside(inner: CancellationScope, outer: CancellationScope): boolean {
  for (let scope: CancellationScope | undefined = inner; scope; scope = scope.parent) if (scope === outer) return true;
  return false;
}

const RUN_TOOL_CODE: readonly string[] = [ACTIVITY.request, ACTIVITY.verify, ACTIVITY.undo, ACTIVITY.readLedger];

type Site = Pick<CallSite, 'id' | 'node' | 'audience'>;
type Fields<Input> = Omit<Input, keyof ActivityInput>;

/** Bytes decide in which task a command is issued. So a field that release 1 did not send is not counted. */
function countedBytes(fields: object, format: number): number {
  const uncounted = format < 2 && { owner: undefined };
  return jsonBytes({ ...fields, ...uncounted, knows: undefined, room: undefined, live: undefined, among: undefined });
}

export class Dispatcher {
  /** How many calls have ended. */
  ended = 0;
  /** Set once there is a run. */
  owner = (): Owner | undefined => undefined;
  private readonly inFlight = new Set<Call>();
  /** Calls for which there is no room yet, oldest first. */
  private readonly queue: { call: Call; admit: () => void }[] = [];
  private awaitingTask = false;
  /** Sagas and clean-ups, which a cancel waits for as it does for a call. */
  private readonly awaitedWork = new Set<{ scope: CancellationScope; isCleanUp: boolean }>();

  constructor(
    readonly journal: Journal,
    readonly budget: TaskBudget,
    private readonly resumedBefore: readonly SegmentRef[],
  ) {}

  get idle(): boolean {
    return this.inFlight.size === 0 && this.queue.length === 0;
  }

  /** Whether a call is under way, sub-agents apart. */
  get isWorking(): boolean {
    return this.queue.length > 0 || [...this.inFlight].some(({ kind }) => kind !== 'child');
  }

  get isInCleanUp(): boolean {
    if (this.awaitedWork.size === 0) return false;
    const here = CancellationScope.current();
    return [...this.awaitedWork].some((work) => work.isCleanUp && isInside(here, work.scope));
  }

  get hasAwaitedWork(): boolean {
    return this.awaitedWork.size > 0;
  }

  /**
   * `runId` changes with a reset even in code that is replayed, so this may go into inputs, which a
   * replay does not compare, and must never decide a command.
   */
  get resumed(): SegmentRef[] | undefined {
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

  private hasSlot(): boolean {
    const results = (FULL_HISTORY_BYTES - workflowInfo().historySize) / RESERVED_RESULT_BYTES;
    return this.inFlight.size < Math.max(1, Math.min(MAX_PENDING_CALLS, results));
  }

  /** Refusals that rest on no size, and so cost no record. */
  private isSurelyFull({ kind }: Call): boolean {
    if (this.budget.format < 2) return false;
    if (this.awaitingTask) return true;
    return kind === 'local' && [...this.inFlight].filter((call) => call.kind === 'local').length >= MAX_LOCAL_CALLS;
  }

  private tryToAdmit(call: Call): boolean {
    if (!this.hasSlot() || this.isSurelyFull(call) || this.budget.recorded(!this.budget.fits(call.bytes))) return false;
    this.inFlight.add(call);
    if (call.kind === 'local') this.budget.held += call.bytes;
    else this.budget.spend(call.bytes);
    return true;
  }

  private admitQueued(): void {
    for (let first = this.queue[0]; first; first = this.queue[0]) {
      if (!first.call.scope.consideredCancelled && !this.tryToAdmit(first.call)) break;
      this.queue.shift();
      first.admit();
    }
    this.awaitRoom();
  }

  private awaitRoom(): void {
    // If a call in flight holds the room, its end brings us back here.
    if (this.queue.length === 0 || this.awaitingTask || !this.hasSlot() || this.budget.held > 0) return;
    this.awaitingTask = true;
    void this.budget.next().then(() => {
      this.awaitingTask = false;
      this.admitQueued();
    });
  }

  /** Issues a command once the workflow task and the history have room for it. */
  async start<T>(inputBytes: number, command: () => Promise<T>, kind: Call['kind'] = 'remote'): Promise<T> {
    const call = { scope: CancellationScope.current(), bytes: inputBytes + COMMAND_OVERHEAD_BYTES, kind };
    try {
      if (this.queue.length > 0 || !this.tryToAdmit(call)) {
        await new Promise<void>((admit) => {
          this.queue.push({ call, admit });
          if (this.budget.format < 2) this.admitQueued();
          else this.awaitRoom();
        });
        throwIfCancelled();
      }
      return await command();
    } finally {
      this.ended++;
      if (this.inFlight.delete(call) && kind === 'local') this.budget.held -= call.bytes;
      this.admitQueued();
    }
  }

  /** Only what the worker could not know, and only for activities that run a tool's code. */
  private withOwner<T extends object>(type: string, fields: T): T {
    const { runId, caller, labels } = this.owner() ?? {};
    const owner = { runId: runId === workflowInfo().workflowId ? undefined : runId, caller, labels };
    const isNeeded = !type.startsWith('polder.') || RUN_TOOL_CODE.includes(type);
    return isNeeded && Object.values(owner).some((value) => value !== undefined) ? { ...fields, owner } : fields;
  }

  /** An input that explains itself: its node, its lineage and the journal. */
  private input(node: string, fields: object, bytes: number): ActivityInput {
    checkHistorySize();
    const journal = this.journal.take(MAX_PAYLOAD_BYTES - bytes);
    return { node, ...fields, ...(this.isInCleanUp && { cleanUp: true }), format: FORMAT, run: this.lineage, journal };
  }

  activity<Input extends ActivityInput, Output>(
    type: string,
    { id, node, audience }: Site,
    given: Fields<Input>,
    options: ActivityOptions & { summary: string },
  ): Promise<Output> {
    const fields = this.withOwner(type, given);
    const bytes = countedBytes(fields, this.budget.format);
    return this.start(bytes, () =>
      scheduleActivity<Output>(type, [this.input(node, { ...fields, audience }, bytes)], {
        ...options,
        activityId: activityId(id, this.budget.format),
        summary: summaryAt(node, options.summary),
      }),
    );
  }

  localActivity<Input extends ActivityInput, Output>(
    type: string,
    { id, node, audience }: Site,
    given: Fields<Input>,
    options: LocalActivityOptions & { summary: string },
  ): Promise<Output> {
    const fields = this.withOwner(type, given);
    const bytes = countedBytes(fields, this.budget.format);
    const command = async (): Promise<Output> => {
      let output: Output | undefined;
      try {
        output = await scheduleLocalActivity<Output>(type, [this.input(node, { id, ...fields, audience }, bytes)], {
          ...options,
          summary: summaryAt(node, options.summary),
          includeArgumentsInMarker: true,
        });
        return output;
      } finally {
        this.budget.spend(bytes + jsonBytes(output) + COMMAND_OVERHEAD_BYTES);
      }
    };
    return this.start(bytes + MAX_LOCAL_RESULT_BYTES, command, 'local');
  }

  /** Resolves when the journal is written, in a task that has room for the run's result or continuation. */
  async prepareToEnd(): Promise<void> {
    this.journal.makeRoomForEnd();
    if (this.journal.draining) await this.journal.draining;
    if (this.budget.recorded(!this.budget.fits(MAX_PAYLOAD_BYTES))) await this.budget.next();
  }

  cancellable<T>(work: (cancel: () => void) => Promise<T>): Cancellable<T> {
    const scope = new CancellationScope();
    const cancel = (): void => scope.cancel();
    let ended = false;
    const working = scope
      .run(() => work(cancel))
      .finally(() => {
        ended = true;
      });
    // Work that waits on a promise of its own never sees the cancel, and must not hold the run.
    const abandoned = scope.cancelRequested.catch(async (cancellation: unknown) => {
      if (!ended) await CancellationScope.nonCancellable(() => condition(() => ended || !this.isBusy(scope)));
      throw cancellation;
    });
    return { result: Promise.race([working, abandoned]), cancel };
  }

  /** With `isCleanUp`, a cancel does not reach the work. */
  async awaited<T>(work: () => Promise<T>, isCleanUp: boolean): Promise<T> {
    const awaited = { scope: new CancellationScope({ cancellable: !isCleanUp }), isCleanUp };
    this.awaitedWork.add(awaited);
    try {
      return await awaited.scope.run(work);
    } finally {
      this.awaitedWork.delete(awaited);
    }
  }

  private isBusy(scope: CancellationScope): boolean {
    return [...this.inFlight, ...this.awaitedWork].some((work) => isInside(work.scope, scope));
  }
}
