// An agent workflow's arguments, result, memo and status. Stored format.
import type { Json, JsonObject } from '../core/json.js';
import type { Budget, Extension, RunUsage } from '../core/usage.js';
import type { Attachment, ModelId } from '../prompt/messages.js';
import type { SegmentRef } from './calls.js';
import type { JournalEntry, PublicJournalEntry, TraceRecord } from './journal.js';
import type { Labels } from './labels.js';
import { hashArguments, type Inheritance, type StoredEntry } from './ledger.js';
import { FORMAT, MEMO_KEY } from './names.js';
import type { Answer, HumanRequest, InboxMessage, MessageReceipt } from './people.js';
import type { RecordingRef } from './recording.js';
import type { RunState } from './state.js';

export interface SavedInbox {
  messages: InboxMessage[];
  receipts: [id: string, receipt: MessageReceipt][];
}

export interface SavedRequests {
  /** How each of the latest requests ended. */
  closed: [id: string, how: string][];
  early: Answer[];
}

/** What one Temporal run hands to the next. */
export interface Continuation {
  /** Large state stays in the old run's history, in chunks. */
  state: RunState | { runId: string; chunks: number };
  /** A saga is open, so the state must be loaded even if the run is cancelled. */
  inSaga?: true;
  seq: number;
  /** When the agent's timeout ends, before any extension. */
  deadline?: number;
  extension: Extension;
  inbox: SavedInbox;
  requests: SavedRequests;
  migrationSeed?: string;
}

/** What a run is given beside its input. */
export interface StartValues {
  caller?: Json;
  labels?: Labels;
  /** By key name. */
  storage?: JsonObject;
  attachments?: readonly Attachment[];
}

/** Where a sub-agent stands in its run: what the run's clients put before its requests' ids and its nodes' paths. */
export interface PlaceInRun {
  runId: string;
  idPrefix: string;
  nodePrefix: string;
}

/** An agent workflow's optional second argument. */
export interface StartOptions extends StartValues {
  format?: number;
  /** Overrides every model of the run. */
  model?: ModelId;
  /** Whether text is sent as it is written while nobody watches. By default it is once the run has had a message. */
  liveText?: boolean;
  /** For tests: continue as new wherever that is possible. */
  alwaysContinueAsNew?: boolean;
  /** Set for a sub-agent, whose result is then a `ChildOutput`. */
  parent?: { scope: string; budget: Budget; ledger?: Inheritance; place?: PlaceInRun; caller?: Json };
  /** The client has indexed the labels, or found that the server cannot. */
  indexed?: true;
  /** After continue-as-new, the `startDigest` of the run's first segment. */
  startedWith?: string;
  /** For a firing of a cron workflow, whose scope is not that of the first. */
  scope?: string;
  resumed?: SegmentRef[];
  /** For a sub-agent that was running when its run was migrated. */
  reenacts?: RecordingRef;
  continued?: Continuation;
}

export interface ChildOutput {
  output: Json;
  usage: RunUsage;
  /** Absent if the entries do not fit, and then a worker reads them. */
  ledger?: StoredEntry[];
}

/** What a run waits for people to do, and in which node. */
export interface Wait {
  kind: 'question' | 'approval' | 'message';
  node: string;
  /** The message is an outside event of this topic. */
  topic?: string;
}

/** The memo under `polder`. It is written when a run waits or ends, since no activity follows then. */
export interface RunMemo {
  format: number;
  waiting?: Wait[];
  journal?: JournalEntry[];
  labels?: Labels;
  /** The open requests of a run that has labels or assignees, so that one listing finds them. `tooLarge`: ask the run. */
  requests?: HumanRequest[] | 'tooLarge';
  /** While a sub-agent waits. */
  place?: PlaceInRun;
  /** At the end of a Temporal run. */
  usage?: RunUsage;
}

/** What a segment with labels starts with, so that it is its tenant's before it has written a memo of its own. */
export function startMemo(labels: Labels | undefined): Record<string, RunMemo> | undefined {
  return labels && { [MEMO_KEY]: { format: FORMAT, labels } };
}

/** Polder's memo in a run's description or listing. */
export function memoOf({ memo }: { memo?: Record<string, unknown> } = {}): Partial<RunMemo> {
  return memo?.[MEMO_KEY] ?? {};
}

/** Where a run is, and what it has used. */
export interface PublicRunStatus {
  format: number;
  /** The paths of the nodes that are running. */
  position: string[];
  usage: RunUsage;
  trace: TraceRecord[];
  requests: HumanRequest[];
  /** Workflow ids of the sub-agents that are running, with the paths of their nodes. */
  children: { workflowId: string; node: string }[];
  /** Entries that have not reached the history yet. */
  journal: PublicJournalEntry[];
}

/** The result of the `polder.status` query. */
export interface RunStatus extends Omit<PublicRunStatus, 'journal'> {
  journal: JournalEntry[];
}

/** Tells whether two starts ask for the same run. */
export function startDigest(agent: string, input: unknown, { caller, storage, attachments }: StartValues): string {
  return hashArguments([agent, input, caller, storage, attachments] as Json);
}
