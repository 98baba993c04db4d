// The interpreter's one way to the world. Temporal implements it, and so does the in-memory runner.
import type { Failure, Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import type { Budget, Extension, RunUsage, Usage } from '../core/usage.js';
import type { InnerAudience, RecallAnswer, ToolOutput } from '../format/calls.js';
import type { JournalEvent } from '../format/journal.js';
import type {
  Finding,
  Inheritance,
  Outcome,
  ParentMessage,
  ParentReplies,
  StoredEntry,
  Verdict,
} from '../format/ledger.js';
import type { EventAddress, Publication } from '../format/mailbox.js';
import type { InboxMessage } from '../format/people.js';
import type { AgentDefinition } from '../graph/agent-definition.js';
import type { GraphNode } from '../graph/node.js';
import type { ActivityTool } from '../graph/tool.js';
import type { AssistantMessage, ModelId, ToolCall } from '../prompt/messages.js';
import type { Delta, ModelParams, ToolSpec } from '../prompt/request.js';
import type { Transcript } from '../prompt/transcript.js';
import type { Book } from './ledger/book.js';
import type { SubAgentAccount } from './ledger/sub-agent.js';
import type { Place } from './place.js';
import type { Visit } from './visit.js';

/** The identity of one call. */
export interface CallSite {
  /** The visit's id and the call's ordinal in it. */
  readonly id: string;
  /** The node's path. */
  readonly node: string;
  /** A hash of the run, the visit and the input: equal keys mean the same call, also after a reset. */
  readonly key: string;
  /** For a request that was open when its run was migrated: its id, and whether people have been given that. */
  readonly reopens?: { id: string; wasAsked: boolean };
  /** Absent for a call that is for the user. */
  readonly audience?: InnerAudience;
}

export interface ModelCall {
  readonly model: ModelId;
  readonly transcript: Transcript;
  readonly tools: readonly ToolSpec[];
  readonly params: ModelParams;
}

/** A model call's side of the budget. */
export interface ModelTab {
  /** The tokens and the cost that are left. Its attempts stop when they have used that much. */
  readonly room?: Budget;
  /** Takes what attempts have reported beside the result: those that were retried, replaced or cancelled. */
  readonly lost: (usage: Usage) => void;
}

export type LiveFrame = Delta | { type: 'restart' };

export interface Approval {
  /** A person has been asked. */
  readonly waiting: boolean;
  /** The arguments to run with, or why the call must not run. An abort rejects. */
  readonly decision: Promise<Result<Json>>;
  /** Who decided, once somebody has. */
  decidedBy?: () => string | undefined;
}

export interface Question {
  readonly assignee?: string;
  readonly data?: Json;
  readonly question: string;
  readonly answer?: Schema;
  readonly timeoutMs?: number;
}

export interface EventWait {
  readonly address: EventAddress;
  readonly timeoutMs: number | undefined;
  /** The run's scope, and its place in each mailbox. */
  readonly taker: string;
  readonly turns: Map<string, number>;
  /** Why an event is set aside, if it is. */
  problemWith(value: Json): string | undefined;
}

export interface ChildCall {
  readonly agent: AgentDefinition;
  readonly input: Json;
  /** Keeps the keys of its calls apart from those of every other run. */
  readonly scope: string;
  readonly budget: Budget;
  readonly ledger: Inheritance;
  /** As the parent has parsed it. */
  readonly caller: Json | undefined;
  /** Answers its messages, and must be closed with its entries. */
  readonly account: SubAgentAccount;
  /** Takes what it has used, however it ends. */
  readonly used: (usage: RunUsage) => void;
  /** It goes on for one that was running when the run was migrated, under that one's id and from that step's recording. */
  readonly reenacts?: { step: number; workflowId: string };
}

export interface WriteReport extends Pick<ToolOutput, 'ran'> {
  readonly outcome: Outcome;
  readonly result: Result<Json>;
}

/** How the ledger follows a call of an `idempotent` or `once` tool. */
export interface WriteWatcher {
  /** See `ToolInput.knows`. */
  readonly knows: string;
  /** Whether a cancel waits for what an `idempotent` call did. It always waits for a `once` call. */
  readonly awaitOnCancel: boolean;
  /** Called once, however the call ends. If it gives a promise, that is the call's result. */
  ended(report: WriteReport): Promise<Result<unknown>> | undefined;
}

/** A sub-agent's way to the ledger of the agent that started it. */
export interface ParentLink {
  ask<Type extends keyof ParentReplies>(
    message: ParentMessage & { type: Type },
    onHeld?: () => void,
  ): Promise<ParentReplies[Type]>;
  tell(message: ParentMessage): void;
}

/** What a run needs that a reset or a retry can take back. A run in memory never goes back. */
export interface GoingBack {
  /** A promise while entries from beyond the point are being added to the book. */
  catchUp(book: Book): Promise<void> | undefined;
  /** The same, for a node that is about to be entered: the past may hold a person's edits for it. */
  beforeNode(book: Book): Promise<void> | undefined;
  /** Waits, and can be cancelled. */
  until: (holds: () => boolean) => Promise<void>;
  /** True once every branch has ended, is held or waits for the outside. False as soon as nobody wants to know. */
  untilStalled(isWanted: () => boolean): Promise<boolean>;
  /** Lets work that is started later be cancelled with the work that asks. */
  inThisScope(): <T>(work: () => Promise<T>) => Promise<T>;
}

export interface LedgerEffects {
  readonly parent?: ParentLink;
  readonly goingBack?: GoingBack;
  toolNamed: (name: string) => ActivityTool | undefined;
  recall: (site: CallSite, tool: ActivityTool, args: Json, answer: RecallAnswer) => Promise<Result<unknown>>;
  /** It cannot be cancelled. Undefined if the tool cannot tell. */
  verify: (site: CallSite, entry: StoredEntry) => Promise<Finding | undefined>;
  undo: (site: CallSite, entry: StoredEntry) => Promise<WriteReport>;
  recordUndone: (site: CallSite, entry: StoredEntry, by: string | undefined) => Promise<void>;
}

/** How long a map that should continue as new waits for its items in flight. */
export interface Patience {
  /** Whether the history can take more items. */
  hasRoom(): boolean;
  /** False if the items seem to wait for the outside, which may take days. */
  outwait(haveEnded: () => boolean): Promise<boolean>;
}

export interface Cancellable<T> {
  /** After a cancel it settles once the calls in flight have, whether or not the work heeds it. */
  readonly result: Promise<T>;
  cancel(): void;
}

/** Sees each node and call, also in a replay. It must change nothing. */
export interface RunObserver {
  /** On Temporal, once for each run of the workflow. */
  runStarted?(usage: () => RunUsage): void;
  nodeStarted?(visit: string, input: unknown): void;
  nodeEnded?(visit: string, outcome: Result<unknown>, storage: () => Record<string, Json>): void;
  modelCalled?(site: CallSite, call: ModelCall): void;
  agentCalled?(site: CallSite, workflowId: string): void;
  toolCalled?(site: CallSite, tool: string, args: Json): void;
}

/** What a re-enactment must be told, beside the calls that it answers. */
export interface Reenacting {
  entered: (node: GraphNode, visit: Visit, place: Place) => void;
  /** A write that the record has is entered `again` with its verdict and its arguments of then. Any other is made `anew`. */
  write: (
    call: { site: CallSite; tool: ActivityTool; args: Json },
    again: (verdict: Verdict, recorded: Pick<StoredEntry, 'args' | 'hash'>) => Promise<Result<unknown>>,
    anew: () => Promise<Result<unknown>>,
  ) => Promise<Result<unknown>>;
}

/** Failures come back as results. A rejection is a cancellation, or a limit that ends the run. */
export interface Effects {
  readonly observers: readonly RunObserver[];
  readonly ledger: LedgerEffects;
  /** For as long as a record answers for the world. */
  readonly reenacting?: Reenacting;
  /** Absent where waiting for a map's items costs nothing, and in format 1. */
  readonly patience?: Patience;
  /** `live`, or in a replay what that was. Each flag is asked once. */
  decide: (flag: string, live: boolean) => boolean;
  now(): number;
  sleep(site: CallSite, milliseconds: number): Promise<void>;
  /** The timer of the agent's timeout. */
  awaitDeadline(milliseconds: number): Promise<void>;
  journal(event: JournalEvent): void;

  callModel(
    site: CallSite,
    call: ModelCall,
    tab: ModelTab,
    onFrame?: (frame: LiveFrame) => void,
  ): Promise<{ ok: true; value: AssistantMessage } | { ok: false; error: Failure; usage?: Usage }>;
  callTool(site: CallSite, tool: ActivityTool, args: Json, write?: WriteWatcher): Promise<Result<unknown>>;
  callAgent(site: CallSite, call: ChildCall): Promise<Result<unknown>>;

  /** Validates a gated call, and asks a person if it needs that. The site's id is the request's. */
  requestApproval(
    site: CallSite,
    tool: ActivityTool,
    call: ToolCall & { args: Json },
    timeoutMs: number | undefined,
    earlier: StoredEntry[] | undefined,
  ): Promise<Approval>;
  /** The site's id is the request's. */
  ask(site: CallSite, question: Question): Promise<{ result: Result<unknown>; by?: string }>;
  nextMessage(site: CallSite, timeoutMs?: number): Promise<Result<InboxMessage>>;
  /** Undefined once the time is up. */
  nextEvent(site: CallSite, wait: EventWait): Promise<Pick<Publication, 'id' | 'value'> | undefined>;
  publish(site: CallSite, address: EventAddress, event: Publication): Promise<void>;

  /** Runs work so that it, and all it starts, can be cancelled. */
  cancellable<T>(work: (cancel: () => void) => Promise<T>): Cancellable<T>;
  /** Runs work that a cancel of the scopes around it waits for. */
  awaited<T>(work: () => Promise<T>): Promise<T>;
  /** The same, and the cancel does not reach it. */
  shielded<T>(work: () => Promise<T>): Promise<T>;
  /** What to throw if the work that asks has been cancelled. */
  cancellation(): Error | undefined;
  /** The same, but only if the reason is that a node has computed for too long. */
  overrun(): Error | undefined;

  /** What `resume` has granted so far. Asked when a limit is reached. */
  extension(limit: keyof Extension, node: string): Promise<Extension>;
  /** Called before each node. A promise asks for a pause. */
  beforeNode(visit: string): Promise<void> | undefined;
  /** Called before each call, and before the later branches of a wide fork. A promise asks it to wait its turn. */
  beforeCall(): Promise<void> | undefined;
  /** Whether the run should stop at the next point from which it can be carried on. */
  wantsToSuspend(): boolean;
  /** No call and no wait is outstanding. */
  isIdle(): boolean;
}
