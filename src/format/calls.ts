// The inputs and results of activities, and what activities and workflows say to each other. Stored format.
import type { Failure, Result } from '../core/failure.js';
import { parseJson, type Json } from '../core/json.js';
import type { RunInfo, ToolEffect } from '../core/tool.js';
import type { Budget, Extension, Usage } from '../core/usage.js';
import { decodeValue } from '../core/values.js';
import type { ModelId } from '../prompt/messages.js';
import type { Delta } from '../prompt/request.js';
import type { JournalEntry } from './journal.js';
import type { Labels } from './labels.js';
import type { Outcome, StoredEntry, StoredSettlement } from './ledger.js';
import type { Decision, HumanRequest } from './people.js';
import type { Supplier } from './repairs.js';

export interface SegmentRef {
  workflowId: string;
  runId: string;
}

/** How an activity finds the histories that a reset left behind. */
export interface Lineage {
  /** The run's `originalExecutionRunId`. An activity that runs under another id is in a reset run. */
  original: string;
  /** Reset runs that this one continues, or whose sub-agent it is. */
  resumed?: SegmentRef[];
}

/** Whose run it is. */
export interface Owner {
  runId: string;
  caller?: Json;
  labels?: Labels;
}

export function runInfoOf({ runId, caller, labels }: Owner): RunInfo {
  return { runId, caller: decodeValue(caller), labels: { ...labels } };
}

/**
 * Whom a call is for, if not the user. `graph`: a model's text that a later node works on. `server`: a side request, a
 * structured one, or anything in a team or in a node that is marked so.
 */
export type InnerAudience = 'graph' | 'server';

export interface ActivityInput {
  audience?: InnerAudience;
  format: number;
  /** The node's path. */
  node: string;
  run: Lineage;
  /** What happened since the last entry that reached the history. */
  journal?: JournalEntry[];
  /** It is part of a saga's undoing, or of `ctx.shielded`. */
  cleanUp?: true;
  /** For a tool's code. Without a `runId`, that is the workflow's id. */
  owner?: Partial<Owner>;
}

export interface CallInput extends ActivityInput {
  /** Equal keys mean the same call. A tool gets it as its idempotency key. */
  key: string;
}

/** A value, or the hash of one that the history already holds. The value is never a string. */
export type Blob = Json;

/** A request, with whatever the history already holds named by its hash. */
export interface ModelRequestRef {
  prompt: {
    hash: string;
    /** The hash of a prefix that was sent before. */
    after?: string;
    /** The messages after it. A tool result's value may be `{ $polder: 'ref', hash }`. */
    add: Blob[];
  };
  tools: Blob;
  params: Blob;
}

export interface ModelInput extends CallInput, ModelRequestRef {
  model: ModelId;
  /** A node reads the reply as it comes, so frames are signalled. */
  stream?: true;
  /** The run has asked for its text as it is written. */
  live?: true;
  /** How many model calls the run had in flight with this one, if that lowers its share of live text. */
  among?: number;
  /** What the run's budget has left. The call is not retried once its attempts have used that. */
  room?: Budget;
}

/** The workflow's code changed under a model call, and it no longer has that prompt. */
export interface Stale {
  stale: true;
  /** Or else it could not be asked, for this reason. */
  unanswered?: string;
}

/** `lost`: what the attempts before this one reported. */
export type ModelOutput = ({ key: string; reply: Json; reused?: true; supplied?: Supplier } | Stale) & { lost?: Usage };

/** The first detail of a failed or cancelled model activity. `usage` is that of all its attempts. */
export interface ModelFailure extends Failure {
  usage?: Usage;
}

export interface ToolInput extends CallInput {
  /** The call's id, for a local activity, to which Temporal gives only a number. */
  id?: string;
  args: Json;
  effect: ToolEffect;
  /**
   * For a write, the latest reset segment whose past the ledger knew when it let the call run, or ''. A call may be
   * let through before a reset's point, and reach a worker after it.
   */
  knows?: string;
  /** What let this gated call through was recorded for other arguments, which a deploy has changed since. */
  unchecked?: true;
  /** A model made the call, of a tool that has more to tell a model than a graph. */
  forModel?: true;
}

export type ToolOutput = Result<Json> & {
  reused?: true;
  supplied?: Supplier;
  /** An unchecked call that was not run, because it needs approval. */
  unapproved?: true;
  /** For a write that gave no value. */
  outcome?: Outcome;
  /** For a write, what it was called with. A replay gives the workflow no inputs, and a deploy may have changed them. */
  ran?: { key: string; hash: string; args?: Json };
  /** Only in release 1: the key of a `once` call from before a reset, because of which this one was not run. */
  standsFor?: string;
};

/** What the node gets of it, still in the stored form. */
export function resultIn(output: ToolOutput): Result<Json> {
  return output.ok ? { ok: true, value: output.value } : { ok: false, error: output.error };
}

/** What a write gets in the place of running: an entry's result, or a refusal because of the entries `heldBy`. */
export interface RecallAnswer {
  claims?: string;
  heldBy?: string[];
  result?: Result<Json>;
  /** Where the result is, if it was too large to come along. */
  source?: SegmentRef;
}

export interface RecallInput extends CallInput, RecallAnswer {
  tool: string;
  effect: ToolEffect;
  args: Json;
}

export interface VerifyInput extends ActivityInput {
  entry: string;
  tool: string;
  args: Json;
}

export interface UndoInput extends VerifyInput {
  result: Json;
}

export interface SettleInput extends ActivityInput {
  entry: string;
  tool: string;
  settlement: StoredSettlement | { undone: true; by?: string };
  /** The segment in which the person saw the entry. */
  runId?: string;
}

/** With `child`, that sub-agent's entries. Otherwise those that the segments `unread` have left behind. */
export interface ReadLedgerInput extends PagedInput {
  child?: string;
  unread?: SegmentRef[];
}

export interface PagedInput extends ActivityInput {
  /** Counts the segment's readings. */
  reading: number;
  page: number;
}

/** A page of the JSON of a `LedgerReading` or a `Briefing`, with the hash of the whole. */
export interface Page {
  text: string;
  pages: number;
  digest: string;
}

export interface AwaitStallInput {
  format: number;
  children: string[];
}

export interface RequestInput extends CallInput {
  request: HumanRequest;
  /** The tool's other calls, for its approval rule. Absent if the rule takes none, or the run does not know them all. */
  calls?: StoredEntry[];
  /** People were given this request before a migration, so it stands whatever the rule says now. */
  wasAsked?: true;
}

/**
 * `id` is that of the request as it was recorded, which a deploy may change. `earlier` is what was decided before a reset. With
 * `askAgain`, answers that the reset re-applies are void. `formerId` is the id that release 1 gave this request
 * before a reset to the segment's first task, which people may still answer by.
 */
export type RequestOutput = Result<{
  needed: boolean;
  id?: string;
  /** For a question, its `substanceOf`. Release 1 recorded neither this nor its id. */
  substance?: string;
  earlier?: Decision;
  /** It had, before the run went back. */
  timedOut?: true;
  askAgain?: true;
  formerId?: string;
}>;

export interface CheckEditInput extends ActivityInput {
  tool: string;
  args: Json;
}

export interface ExtensionInput extends ActivityInput {
  limit: keyof Extension;
}

export interface SaveStateInput {
  format: number;
  index: number;
  text: string;
}

export interface LoadStateInput {
  format: number;
  /** The run that saved it. */
  runId: string;
  index: number;
}

/** The argument of the `polder.prompt` query. */
export interface PromptQuery {
  key: string;
  /** Hashes of transcripts that the worker has. */
  have: string[];
  offset: number;
}

/** A page of the JSON of a `ModelRequestRef` that holds every value itself. */
export type PromptPage = { text: string; more: boolean } | Stale;

/** The argument of the `polder.frames` signal. */
export interface FrameBatch {
  /** The activity's id. */
  call: string;
  /** Differs for each attempt. */
  stream: string;
  /** Batches of one stream count from 0. */
  index: number;
  frames: Delta[];
}

/** The heartbeat details of a model call: the end of the reply so far. */
export interface LiveText {
  stream: string;
  /** Where `text` starts in the reply. */
  offset: number;
  text: string;
  /** The start of the reasoning, as far as the text leaves room. */
  reasoning?: string;
}

/** The reason of a reset that `resume` makes, as JSON. Activities read it from the history. */
export interface ResumeNote {
  polder: 'resume';
  format: number;
  /** How the run had ended. A reason passes through no codec, so the message is left out. */
  after?: Pick<Failure, 'code' | 'node'>;
  /** In all, earlier resumes included. */
  extension?: Extension;
  /** The node that was gone back to. Model calls, `read` tools and requests to people are repeated. */
  from?: string;
  /** When the run entered that node, if a migration has re-enacted it. The reset then goes further back, and what lies between stands. */
  fromTime?: number;
  /** Keys of calls whose recorded outcome is not reused. */
  repeat?: string[];
  /** Ledger entries whose calls run again, and entries that no longer hold other calls back. */
  again?: string[];
  release?: string[];
  /** What a person has settled: a payload that has been through the codecs, in base64. */
  settled?: string;
  /** The `Repairs` that a person has made, in the same form. */
  repaired?: string;
  /** Only for a reset that `migrate` makes: its `MigrationOrders`, in the same form. */
  migration?: string;
  /** How long the run has lain closed, in all. Its timeout is put off by as much. */
  closedMs?: number;
  /** Ids of this workflow's runs that are left behind. */
  abandoned?: string[];
  /** Only in release 1: keys of the `once` calls in those runs, which outlive the runs' retention here. */
  once?: string[];
}

export function resumeNoteIn(reason: string | null | undefined): ResumeNote | undefined {
  const note = parseJson(reason ?? '')?.value as Partial<ResumeNote> | null | undefined;
  return note?.polder === 'resume' ? (note as ResumeNote) : undefined;
}

/** A reset terminates the open segment with its own reason, and the run goes on. */
export function isMigration(reason: string | undefined): boolean {
  return resumeNoteIn(reason)?.migration !== undefined;
}
