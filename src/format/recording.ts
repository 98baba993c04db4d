// What a segment did, in the form from which other code re-enacts it. A migrated run's history holds one. Stored format.
import { AgentError, type Failure, type Result } from '../core/failure.js';
import { jsonBytes, type Json, type JsonObject } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import type { Budget, Extension, RunUsage, Usage } from '../core/usage.js';
import type { ModelId } from '../prompt/messages.js';
import type { ActivityInput, ModelRequestRef, PagedInput, SegmentRef } from './calls.js';
import type { Finding, Outcome, StoredEntry } from './ledger.js';
import { MAX_STATE_BYTES } from './limits.js';
import type { EventAddress, Publication } from './mailbox.js';
import type { Decision, HumanRequest, InboxMessage } from './people.js';
import type { RunState } from './state.js';
import type { SavedInbox, SavedRequests } from './workflow.js';

/** When the run learnt something. `at` is its clock then, and is absent if no code has seen it yet. */
export interface Cue {
  at?: number;
  /** Among those of one time. */
  order: number;
}

interface StepBase {
  /** The call's id, as far as the history tells it. */
  id: string;
  node: string;
  startedAt: number;
  /** Absent while it is open, for one that was cancelled, and for a message that did not come. */
  end?: Cue;
  /** The run had stopped waiting for it. */
  cancelled?: true;
}

export interface ModelStep extends StepBase {
  kind: 'model';
  key: string;
  model: ModelId;
  /** Absent for a call that was made for a migration. */
  request?: ModelRequestRef;
  /** The hash of the prompt's last message, which tells a call from its neighbours. */
  last?: string;
  result?: Result<Json>;
  /** What its attempts used beside the reply. */
  lost?: Usage;
}

interface ToolStepBase extends StepBase {
  tool: string;
  /** For a write, its entry's id. */
  key: string;
  args: Json;
  hash: string;
  result?: Result<Json>;
}

export interface ReadStep extends ToolStepBase {
  kind: 'read';
}

export interface WriteStep extends ToolStepBase {
  kind: 'write';
  /** Absent for one that no worker has begun, and for one that the ledger withheld. */
  outcome?: Outcome;
  withheld?: true;
}

/** A tool's `verify` or `undo`, and a person's word that an entry is undone or settled. */
export interface EntryStep extends StepBase {
  kind: 'verify' | 'undo' | 'settle';
  entry: string;
  tool: string;
  finding?: Finding;
  by?: string;
  report?: { outcome: Outcome; result: Result<Json> };
}

export interface RequestStep extends StepBase {
  kind: 'question' | 'approval';
  key: string;
  request: HumanRequest;
  /** When a worker had said whether anybody must be asked. */
  opened?: Cue & { needed: Result<boolean> };
  decision?: Decision;
  timedOut?: true;
}

export interface SleepStep extends StepBase {
  kind: 'sleep';
  endsAt: number;
}

export interface MessageStep extends StepBase {
  kind: 'message';
  message?: InboxMessage;
  /** With neither a message nor this, the run still waits. */
  timedOut?: true;
}

export interface EventStep extends StepBase {
  kind: 'event';
  address: EventAddress;
  event?: Pick<Publication, 'id' | 'value'>;
  /** That of the last event that it took, or set aside. */
  turn?: number;
}

export interface PublishStep extends StepBase {
  kind: 'publish';
  address: EventAddress;
  event: Publication;
}

export interface AgentStep extends StepBase {
  kind: 'agent';
  agent: string;
  workflowId: string;
  scope: string;
  budget: Budget;
  /** Of its input. */
  hash: string;
  result?: Result<Json>;
  usage?: RunUsage;
  ledger?: { entries: StoredEntry[]; complete: boolean };
  /** Of one that is still running. */
  recording?: Recording;
}

export interface InterruptStep extends StepBase {
  kind: 'interrupt';
}

/** A value that a person set with `resume`. `id` is the visit that it was stored for. */
export interface EditStep extends StepBase {
  kind: 'edit';
  name: string;
  value: Json;
}

export type Step =
  | ModelStep
  | ReadStep
  | WriteStep
  | EntryStep
  | RequestStep
  | SleepStep
  | MessageStep
  | EventStep
  | PublishStep
  | AgentStep
  | InterruptStep
  | EditStep;

/** The members of a union that can have this kind. */
export type OfKind<Union, Kind> = Union extends { kind: infer Kinds } ? (Kind extends Kinds ? Union : never) : never;

export type StepOf<Kind extends Step['kind']> = OfKind<Step, Kind>;

/** Where a segment began. */
export interface Opening {
  input: Json;
  storage?: JsonObject;
  /** In the place of those, if it had continued as new. */
  state?: RunState;
  /** When the agent's timeout ends, if the run had one. */
  deadline?: number;
}

export interface Recording extends Opening {
  base: SegmentRef;
  agent: string;
  /** The clock of each workflow task. */
  ticks: number[];
  /** In the order in which they began. */
  steps: Step[];
  /** The ledger's entries that were made or changed in it, those of its sub-agents too. */
  entries: StoredEntry[];
  /** Without the messages that steps have. */
  inbox: SavedInbox;
  closedRequests: SavedRequests['closed'];
  extension: Extension;
  /** Of the steps that earlier migrations did not come to, which `steps` no longer has. */
  droppedUsage?: RunUsage;
  /** Somebody has asked to cancel it. */
  cancelled?: true;
}

/** What a model or a tool answered to a call that the new code adds. */
export type MadeCall = { result: Result<Json>; lost?: Usage };

/** What an operator has decided about a migration, and what its plan has found out. */
export interface MigrationOrders {
  by?: string;
  /** Tools whose new writes may run before the run's position, and topics that may be published there. */
  allow: string[];
  /** Tools, and nodes, whose recorded calls stand as they are. */
  accept: string[];
  /** Keys of model calls whose reply goes to no call with another last message. */
  exact: string[];
  /** For the random numbers, so that the run draws those of its plan. */
  seed: string;
  /** When the plan was made. A new sleep that would have ended by then has. */
  at: number;
  /** Keys of the new calls whose results are kept for the run. */
  made: string[];
}

/** What `polder.readRecording` gives a segment that starts after a reset or a migration. */
export interface Briefing {
  /** For a migrated segment that has gone back to its start: what it began with, and the messages that came before the migration. */
  opening?: Opening;
  inbox?: SavedInbox;
  /** That of the migration's orders. */
  seed?: string;
  migration?: { recording: Recording; orders: MigrationOrders; made: Record<string, MadeCall> };
  /** The record cannot be brought to this code. */
  failure?: Failure;
}

/** A sub-agent's part in its parent's recording. */
export interface RecordingRef extends SegmentRef {
  step: number;
}

export interface ReadRecordingInput extends PagedInput {
  from?: RecordingRef;
}

/** A call of the new code: the index of its step in the recording, or a step of its own if it was made for the migration. */
export interface Played {
  step: number | Step;
  id: string;
  node: string;
  /** The call's own, by which a later reset finds its result. */
  key?: string;
  /** It had not ended, so the run has begun it again. */
  open?: true;
}

/** The input of `polder.reenacted`. Several may be needed. */
export interface ReenactedInput extends ActivityInput {
  played: Played[];
}

/** Whether the run was still waiting for it. */
export function isOpen(step: Step): boolean {
  return !step.end && !step.cancelled && !('timedOut' in step && step.timedOut);
}

/** Whether a person had to be asked. Undefined until a worker has said so. */
export function wasAsked({ opened }: RequestStep): boolean | undefined {
  return opened?.needed.ok ? opened.needed.value : undefined;
}

export function refuseLargeRecording(recording: Recording): void {
  const bytes = jsonBytes(recording);
  if (bytes <= MAX_STATE_BYTES) return;
  throw new AgentError(
    'HistoryTooLarge',
    `What the run has done since it last continued as new is ${formatBytes(bytes)}, and a migration can carry ${formatBytes(MAX_STATE_BYTES)}. Let it go on with its own code.`,
  );
}
