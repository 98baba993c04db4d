// The ledger's entries, and how what happens to a call changes one. A workflow applies these rules as it runs, and a
// reader applies the same to its history. Stored format.
import { isTooDeep, MAX_KEPT_DEPTH, tooDeep } from '../core/depth.js';
import { failed, type Failure, type Result } from '../core/failure.js';
import { hashText } from '../core/hash.js';
import { isRecord, jsonBytes, type Json } from '../core/json.js';
import { preview, withinSize } from '../core/text.js';
import type { LedgerEntry, Settlement, ToolEffect } from '../core/tool.js';
import type { RunUsage } from '../core/usage.js';
import { decodeValue, encodePayload } from '../core/values.js';
import type { SegmentRef, ToolOutput } from './calls.js';
import { MAX_REPORT_BYTES } from './limits.js';
import { HISTORIES_UNREADABLE } from './names.js';
import type { StorageEdit } from './repairs.js';

/** The tool of an entry that stands for a part of the past which can no longer be read. */
export const ANY_TOOL = '*';

/**
 * What came of a call in the world. `threw` and `cutOff` leave that in doubt, and after `cutOff` the call may even
 * be going on. `outdated`: it was scheduled before a reset, so the worker handed it back.
 */
export type Outcome = 'done' | 'failed' | 'threw' | 'cutOff' | 'notStarted' | 'outdated';

export interface StoredEntry {
  /** The call's idempotency key. */
  id: string;
  tool: string;
  effect: Exclude<ToolEffect, 'read'>;
  /** The path and the visit. Those of a sub-agent's call go on from the node that ran it. */
  node: string;
  visit: string;
  /** Of the arguments. It stays when they are too large to keep. */
  hash: string;
  status: LedgerEntry['status'];
  args?: Json;
  /** What the call gave its node, and gives a call that claims it. */
  result?: Result<Json>;
  /** The segment whose history holds a result that is too large to keep here. */
  source?: SegmentRef;
  /** `undoing`: an undo began, and did not report success. */
  doubt?: 'threw' | 'cutOff' | 'undoing';
  approvedBy?: string;
  /** The number of the turn that made it, once a message has named its turn. */
  turn?: number;
  settled?: { by?: string };
  /** It was made beyond the point that the run has gone back to, and no call has claimed it yet. */
  outstanding?: true;
  /** Outstanding, but a person has said that calls with other arguments are other effects. */
  released?: true;
  /** A person has asked for this effect a second time, so no call claims it. */
  repeated?: true;
  /** `verify` found no effect, and a person has resumed the run since. */
  mayRetry?: true;
  /** A saga has passed it over, so the sagas around that one do too. */
  left?: true;
}

/** What `verify` or a person has found out about an entry. `undone`: the person has reversed it. */
export type Finding = { happened: false } | { happened: true; result: Result<Json> } | { undone: true };

/** A run's ledger as continue-as-new carries it. */
export interface SavedLedger {
  entries: StoredEntry[];
  /** Keys that no new call may take, with their tools. */
  spent: [key: string, tool: string][];
  /** Tools that have entries which are no longer kept. */
  forgotten: string[];
  /** The present turn's number, and for those tools the latest turn that has lost an entry. */
  turn?: number;
  forgottenIn?: [tool: string, turn: number][];
  /** Every entry is there, with its arguments and result. */
  whole: boolean;
  /** Ids of the segments, made by a reset or a retry, whose past is in the entries. */
  known: string[];
  /** The visits of entries that the run holds as done, and that were undone beyond the point of a reset. */
  undoneBehind: string[];
  /** See `LedgerReading.winners`. These races have not ended again yet. */
  winners?: string[];
  /** Those whose visits the run has yet to enter. */
  edits?: StorageEdit[];
}

/** What a sub-agent is told of its parent's ledger when it starts. */
export interface Inheritance {
  known: string[];
  /** Tools whose calls the parent must decide, because it has gone back. */
  contested: string[];
  /** A saga is around it, which will need its entries whole. */
  inSaga: boolean;
  /** Tools with a call in doubt, whose key a model's same call must go on with. */
  doubted: string[];
  /** See `LedgerReading.winners`. These races are the sub-agent's own. */
  winners?: string[];
  /** The visits of its branches that took over from others and wrote. See `Book.lastWritersIn`. */
  writers?: string[];
  /** What a person has edited in its storage. */
  edits?: StorageEdit[];
  /** It runs inside a tool that a model has called. */
  byModel?: boolean;
  /** See `SavedTurns.barred`. */
  barred?: readonly string[];
}

/** Entries that a worker has read from histories. */
export interface LedgerReading {
  entries: StoredEntry[];
  /** For the run's own past: the segments whose past this is. */
  known: string[];
  /** For the run's own past: the visits of branches that won a `firstSuccess` which a write rests on. */
  winners?: string[];
  /** For the run's own past: the edits of its latest resume. They replace those that the run holds. */
  edits?: StorageEdit[];
  /** For a sub-agent: none of its entries is missing. */
  complete: boolean;
  /** For a sub-agent: what it has used. */
  usage?: RunUsage;
}

/** A write that asks to run. `call` is its call's id, and `intent` the id under which approval rules saw it. */
export interface Proposal {
  entry: StoredEntry;
  call: string;
  byModel: boolean;
  intent?: string;
  /** The visit of a race's branch that it is made in, and that had lost before the run went back. */
  lostIn?: string;
}

/** `run`: with this key, and what `doubt` there is about it. `claim`: it is this outstanding entry, and if it `hasLost` a race it does not run again. `heldBy`: the entries because of which it is refused. */
export type Verdict =
  | { run: string; doubt?: StoredEntry['doubt'] }
  | { claim: StoredEntry; hasLost?: true }
  | { refuse: Failure; heldBy: string[] };

/** What a sub-agent says to its parent, where its siblings matter. */
export type ParentMessage =
  | { type: 'intend'; intent: StoredEntry }
  | { type: 'withdraw'; intent: string }
  | { type: 'admit'; proposal: Proposal }
  | { type: 'note'; entry: StoredEntry }
  | { type: 'adopt'; visit: string };

/** The answers to those that have one. `null`: there are more earlier calls than a rule is shown. */
export interface ParentReplies {
  intend: StoredEntry[] | null;
  admit: Verdict;
  adopt: StoredEntry[];
}

/** The argument of the `polder.toParent` signal. A message with a `ticket` gets a reply. */
export interface ToParent {
  from: string;
  ticket?: string;
  message: ParentMessage;
}

/** The argument of the `polder.toChild` signal. After `held`, the reply follows. */
export type ToChild = { ticket: string } & ({ held: true } | { reply: Json } | { error: Failure });

/** The result of the `polder.stalled` query: whether a segment has no work of its own, and its sub-agents. */
export interface Stalled {
  stalled: boolean;
  children: string[];
}

/** What a person says of an entry. */
export type StoredSettlement = Settlement<Json> & { by?: string };

/** The argument of the `polder.settle` update. `runId` is the segment in which the sender saw the entry. */
export interface SettleMessage {
  entry: string;
  settlement: StoredSettlement;
  runId: string;
}

function sortedKeys(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1)));
}

/** A model may write the same arguments in another order. */
export function hashArguments(args: Json): string {
  return hashText(JSON.stringify(args, sortedKeys));
}

/** Release 1 recorded no outcome, so there it is told from the result, whose wording in that release is fixed. */
export function outcomeIn(output: ToolOutput, tool: string): Outcome {
  if (output.outcome) return output.outcome;
  if (output.ok) return 'done';
  const { code, message } = output.error;
  if (output.unapproved || message.startsWith(`"${tool}" was not run: before the run was resumed`)) return 'notStarted';
  if (code === 'InvalidToolCall' && message.startsWith(`Invalid arguments for "${tool}"`)) return 'notStarted';
  if (message.startsWith(`"${tool}" ran, but its result`)) return 'done';
  if (code === 'OutcomeUnknown' || code === 'TimedOut') return 'cutOff';
  return code === 'ToolFailed' ? 'threw' : 'failed';
}

/** For an activity that failed: no worker had its tool, or one of release 1 could not learn what had run before. */
export function neverExecuted(error: unknown): boolean {
  const { type } = (error ?? {}) as { type?: unknown };
  return type === 'NotFoundError' || type === HISTORIES_UNREADABLE;
}

export function applyOutcome(entry: StoredEntry, outcome: Outcome, result?: Result<Json>): void {
  // An attempt that never began says nothing of an earlier one under the same key.
  if (outcome === 'notStarted' || outcome === 'outdated') {
    entry.status = entry.doubt ? 'unknown' : 'failed';
    return;
  }
  entry.result = result;
  // Nor does one that was turned down.
  if (outcome === 'failed' && entry.doubt && entry.effect === 'idempotent') {
    entry.status = 'unknown';
    return;
  }
  entry.doubt = outcome === 'threw' || outcome === 'cutOff' ? outcome : undefined;
  entry.status = outcome === 'done' || outcome === 'failed' ? outcome : 'unknown';
}

/** The `Finding` in a verifier's result, which was put in stored form once more as a whole. */
export function findingIn(result: Result<Json>): Finding | undefined {
  return result.ok ? ((decodeValue(result.value) as Finding | null) ?? undefined) : undefined;
}

export function applyUndo(entry: StoredEntry, outcome: Outcome): void {
  if (outcome === 'done') applyFinding(entry, { undone: true });
  else if (outcome === 'threw' || outcome === 'cutOff') entry.doubt = 'undoing';
}

/** With `settled`, it is a person's word. Without, it is that of the tool's `verify`. */
export function applyFinding(entry: StoredEntry, finding: Finding, settled?: { by?: string }): void {
  const wasCertain = entry.doubt === undefined;
  if (settled) entry.settled = settled;
  // The bank, or a worker that has only stopped, may yet finish a call that was cut off. `verify` cannot know.
  const mayYetHappen = !settled && entry.doubt === 'cutOff' && 'happened' in finding && !finding.happened;
  if (!mayYetHappen) entry.doubt = undefined;

  if ('undone' in finding) {
    entry.status = 'undone';
  } else if (finding.happened) {
    entry.status = 'done';
    entry.result = finding.result;
    // To confirm what was never in doubt can only mean that other calls are not this one.
    if (settled && wasCertain) entry.released = true;
  } else {
    entry.status = 'failed';
    if (settled) entry.result = undefined;
  }
}

/** Whether an outstanding entry has had its effect, or may have. */
export function isClaimable({ status, doubt, mayRetry, repeated }: StoredEntry): boolean {
  if (repeated || status === 'undone') return false;
  return status !== 'failed' || (doubt !== undefined && !mayRetry);
}

/** Whether an entry keeps calls of its tool with other arguments from running. */
export function holdsOthers(entry: StoredEntry): boolean {
  return entry.outstanding === true && !entry.released && isClaimable(entry);
}

/** Checks the shape and the size of a settlement that is in stored form. */
export function checkSettlement(given: unknown): Result<StoredSettlement> {
  if (!isRecord(given) || typeof given.happened !== 'boolean' || !['string', 'undefined'].includes(typeof given.by))
    return failed(
      'InvalidAnswer',
      'A settlement is { happened: true, result } or { happened: false }, and "by" is text.',
    );
  if (isTooDeep(given, MAX_KEPT_DEPTH + 1)) return tooDeep('The settlement');
  return withinSize(given as StoredSettlement, MAX_REPORT_BYTES, 'The settlement', 'Give a shorter result.');
}

export function storedSettlement(given: unknown): Result<StoredSettlement> {
  return checkSettlement(encodePayload(given, 'The settlement'));
}

/** Why a person cannot settle an entry, if they cannot. */
export function unsettleable(id: string, entry: StoredEntry | undefined): Failure | undefined {
  if (!entry) {
    const message = `The run's ledger has no entry ${preview(id)}. "polder ledger" shows those that it has.`;
    return { code: 'UnknownRequest', message };
  }
  if (entry.doubt && entry.status !== 'pending') return undefined;
  if (entry.settled) {
    const message = `The entry is already settled${entry.settled.by ? ` by ${entry.settled.by}` : ''}, and is ${entry.status}. This changed nothing.`;
    return { code: 'AlreadyAnswered', message };
  }
  if (holdsOthers(entry)) return undefined;
  const message = `The entry is ${entry.status}, and is neither in doubt nor outstanding. There is nothing to settle.`;
  return { code: 'InvalidInput', message };
}

/** What cannot be read counts as done. This entry stands for whatever that part of the run wrote. */
export function gapEntry(what: string): StoredEntry {
  const place = { node: what, visit: 'past' };
  return { id: hashText(what), tool: ANY_TOOL, effect: 'once', ...place, hash: '', status: 'unknown', doubt: 'cutOff' };
}

/** A sub-agent's entry as its parent keeps it. */
export function underParent(entry: StoredEntry, parent: { node: string; visit: string }): StoredEntry {
  return { ...entry, node: `${parent.node}/${entry.node}`, visit: `${parent.visit}/${entry.visit}` };
}

/** The inverse of `underParent`. */
export function asSubAgentsOwn(entry: StoredEntry, parent: { node: string; visit: string }): StoredEntry {
  return {
    ...entry,
    node: entry.node.slice(parent.node.length + 1),
    visit: entry.visit.slice(parent.visit.length + 1),
  };
}

/** The entry with no result, and no arguments, of more than this many bytes. */
export function trimmed(entry: StoredEntry, bytes: number): StoredEntry {
  const { args, result, ...rest } = entry;
  return { ...rest, ...(jsonBytes(args) <= bytes && { args }), ...(jsonBytes(result) <= bytes && { result }) };
}

export function publicEntry(entry: StoredEntry): LedgerEntry {
  const { id, tool, node, status, result, approvedBy, settled } = entry;
  return {
    id,
    tool,
    args: decodeValue(entry.args),
    node,
    status,
    ...(result?.ok && { result: decodeValue(result.value) }),
    ...(approvedBy !== undefined && { approvedBy }),
    ...(settled?.by !== undefined && { settledBy: settled.by }),
    ...(entry.doubt && status !== 'pending' && { inDoubt: true }),
    ...(holdsOthers(entry) && { outstanding: true }),
  };
}
