// The HTTP API as types: every route, its parameters and its answer. It has no code, so a browser's may import it.
//
// The page    The studio is built into dist/studio/: index.html and its files, named by relative URLs. It is served at
//             `<base>/` and `<base>/index.html` with no sign-in, so it calls `api/…` by relative URLs too, and keeps its
//             own routes in the fragment. Its policy allows scripts, styles, fonts and requests of its own origin alone,
//             images also from `data:`, and no inline script, `<style>` or eval.
// The token   `polder studio` and `polder dev` print `http://127.0.0.1:PORT/#token=TOKEN`. The page takes the token out of
//             the fragment, and sends it with every request as `Authorization: Bearer TOKEN`. Each start makes a new one.
//             Behind a team's own sign-in there is no token, and the page sends no such header.
// Requests    Put `:id` and `:name` through `encodeURIComponent`. A POST is `application/json`, and refuses unknown fields.
// Answers     A status of 400 or more has an `ErrorBody`. Times are in milliseconds since 1970. Values are plain JSON: a
//             date is text. What a user may not see is answered as if it did not exist.
import type { RunEvent } from '../client/events/run-event.js';
import type { Failure } from '../core/failure.js';
import type { FileRef } from '../core/files.js';
import type { JsonSchema } from '../core/json.js';
import type { LedgerEntry, Settlement } from '../core/tool.js';
import type { Budget, UsageTotal } from '../core/usage.js';
import type { HumanRequest } from '../format/people.js';
import type { AgentSummary, AgentView, ToolView } from '../operations/app-catalog.js';
import type { BacktestReport } from '../operations/backtest/report.js';
import type { CallReport, RunReport, VisitReport } from '../operations/inspect/report.js';
import type { MigrationReport } from '../operations/migrate/report.js';
import type { PlayedVisit, StorageChange } from '../operations/playback/played-visits.js';
import type { ResumePlan } from '../operations/resume/plan.js';
import type { RunStanding, RunSummary } from '../record/list-runs.js';
import type { RecordedRequest } from '../record/model-requests.js';

export type { AgentSummary, AgentView, StorageChange, ToolView };

/** Every route. Those marked "operator" need `Session.user.mayOperate`. */
export interface Api {
  'GET /api/session': { answer: Session };
  'GET /api/openapi.json': { answer: Record<string, unknown> };

  /** Open runs first, and then the latest to end. `limit` is 50 by default, and 200 at most. */
  'GET /api/runs': {
    query: RunFilter & { status?: RunStanding; waiting?: boolean; after?: string; limit?: number };
    answer: { runs: RunSummary[]; next?: string };
  };
  /** Spend in buckets of `step` milliseconds from `since`. The default is 30 buckets of a day, up to now. 400 at most. */
  'GET /api/usage': { query: RunFilter & { bucketMs?: number }; answer: Spend };
  /** Starts a run. Use the `id` of the answer: that of a user with labels gets a prefix. */
  'POST /api/runs': { body: Start & { agent: string; ifExists?: 'join' }; answer: { id: string } };

  /** `latest` reads only the latest history, so it is quick however long the run is. If it says `partial`, ask for the whole. */
  'GET /api/runs/:id': { query: { latest?: boolean }; answer: RunView };
  /** One call whole, with a model's exact prompt. `call` is a `CallRow.id`, or the `call` of an event. */
  'GET /api/runs/:id/call': { query: { call: string; latest?: boolean }; answer: CallDetail };
  /** One visit's input, output and change to storage. `visit` is a `VisitRow.id`. The first one asked for re-enacts the run. */
  'GET /api/runs/:id/step': { query: { visit: string }; answer: Step };
  'GET /api/runs/:id/ledger': { answer: Ledger };
  'GET /api/runs/:id/requests': { answer: { requests: InboxRequest[] } };
  /**
   * Server-sent events, each `data:` a `RunEvent`. A stream that closes before an `end` event has reached its time limit
   * or lost its server: ask again, `after` the last cursor. `event: error` has an `ErrorBody`, and closes it too.
   */
  'GET /api/runs/:id/events': { query: { after?: string; follow?: boolean; reasoning?: boolean }; answer: RunEvent };

  /** Answers a question or an approval. */
  'POST /api/runs/:id/answer': { body: Decision; answer: Done };
  /** Sends a message to an open run. */
  'POST /api/runs/:id/messages': { body: ChatMessage; answer: Sent };
  /** Stops the turn that is running, and leaves the conversation open. */
  'POST /api/runs/:id/interrupt': { body: Nothing; answer: { interrupted: boolean } };
  /** Operator. */
  'POST /api/runs/:id/cancel': { body: Nothing; answer: Done };
  /** Operator. For an open run. A closed one is settled by `resume`, with `settle`. */
  'POST /api/runs/:id/settle': { body: { entry: string } & Outcome; answer: Done };
  /** Operator. With `dryRun` it gives the plan, and changes nothing. */
  'POST /api/runs/:id/resume': { body: Resume; answer: ResumePlan & { segment: string } };

  /** The open questions and approvals of all runs, the nearest deadline first. `total` may be more than are listed. */
  'GET /api/requests': {
    query: { label?: string[]; assignee?: string; limit?: number };
    answer: { requests: InboxRequest[]; total: number };
  };
  /** The doubtful outcomes in one page of runs, in the order of `GET /api/runs`. A page may have none, and still a `next`. */
  'GET /api/doubts': {
    query: RunFilter & { after?: string };
    answer: { doubts: Doubt[]; runs: number; next?: string };
  };

  'GET /api/agents': { answer: { agents: AgentSummary[] } };
  'GET /api/agents/:name': { answer: AgentView };
  'GET /api/agents/:name/positions': { answer: Positions };
  /** A chat's first message, which starts its run. Read the reply from the run's events, `after` the cursor. */
  'POST /api/agents/:name/messages': { body: ChatMessage & Omit<Start, 'attachments'>; answer: Sent };
  /** Operator. What `migrate` would do to the agent's open runs, 20 at a time. It changes nothing. */
  'POST /api/agents/:name/migration-plan': {
    body: { allow?: string[]; accept?: string[]; after?: string };
    answer: MigrationReport & { next?: string };
  };

  /** Operator. A user with labels can publish only under the id of a run of theirs. */
  'POST /api/publish': { body: { topic: string; key: string; value: unknown; id?: string }; answer: Done };
  /** `data` is base64. */
  'POST /api/files': { body: { name: string; mediaType: string; data: string }; answer: Upload };

  /** Operator with no labels. The saved reports, the latest first. */
  'GET /api/backtests': { answer: { backtests: { name: string; savedAt: number }[] } };
  /** Operator with no labels. What `polder backtest --json` prints. */
  'GET /api/backtests/:name': { answer: BacktestReport };
}

export interface ErrorBody {
  /** `issues` are those of a request that does not have the route's shape. */
  error: Failure & { issues?: { path: (string | number)[]; message: string }[] };
}

/** A file that was uploaded. Pass it on whole: `proof` shows that a user with labels has had its bytes. */
export interface Upload extends FileRef {
  proof?: string;
}

export type Nothing = Record<string, never>;

export interface Done {
  ok: true;
}

/** Who asks, and what this server can do for them. */
export interface Session {
  user: { name: string; roles: string[]; labels: Record<string, string>; mayOperate: boolean };
  /** From a `file` nothing can be changed, and there are no events, positions or plans. */
  source: { kind: 'server'; namespace: string; taskQueue: string } | { kind: 'file'; name: string };
  /** Graphs, schemas, steps and migration plans need the app's code. */
  app: { loaded: true } | { loaded: false; reason: string };
  /** In the local studio, the header `Polder-Caller` gives the `caller` of a run that is started, as URI-encoded JSON. */
  setsCaller: boolean;
  /** Which page the handler serves, if any. */
  page?: 'studio' | 'inbox';
}

export interface RunFilter {
  agent?: string;
  /** Each is `name=value`, and a parameter of its own: `?label=a=1&label=b=2`. */
  label?: string[];
  /** Of a run's start. */
  since?: number;
  until?: number;
}

/** A run's whole usage counts in the bucket of its start. */
export interface Spend {
  bucketMs: number;
  buckets: (UsageTotal & { start: number; runs: number })[];
  total: UsageTotal & { runs: number };
  /** There were too many runs, so those that ended longest ago are left out. */
  partial?: true;
}

export interface Start {
  input?: unknown;
  id?: string;
  attachments?: Upload[];
  /** Operator. Values that storage starts with, by key name. */
  storage?: Record<string, unknown>;
  /** Operator. Overrides every model of the run. */
  model?: string;
}

export interface ChatMessage {
  text: string;
  /** Makes a resend harmless. */
  messageId?: string;
  attachments?: Upload[];
}

export interface Sent {
  /** The run's. */
  id: string;
  cursor: string;
  messageId: string;
}

/** A call in a list. Its values are cut to one short line. */
export interface CallRow extends Omit<CallReport, 'input' | 'output' | 'request'> {
  inputPreview?: string;
  outputPreview?: string;
}

/** A visit in a list. In a sub-agent, ids have the prefix that events have, and paths go on from the node that runs it. */
export interface VisitRow extends Omit<VisitReport, 'calls' | 'children' | 'subAgent' | 'emitted'> {
  /** How many visits lie around it. Its parent is the last row before it with a lower depth. */
  depth: number;
  calls: CallRow[];
  /** The rows below it are this sub-agent's. */
  subAgent?: Pick<RunReport, 'id' | 'agent' | 'status' | 'usage'>;
  /** `Step.emitted` has them whole. */
  emitted?: { name: string; preview: string }[];
}

export interface RunView extends Omit<RunReport, 'root'> {
  /** Each comes before those inside it. */
  visits: VisitRow[];
  /** The ids of the innermost visits that an open run is in. */
  active: string[];
  /** The events after it hold all that this view lacks, live text included. The first of them may be in the view too. */
  cursor: string;
  /** The run's page in Temporal UI, where that is known. */
  temporalUrl?: string;
}

export interface CallDetail extends Omit<CallReport, 'request'> {
  /** What a model was sent. A message that was too large for the history is null. */
  request?: RecordedRequest;
}

export type Step = { visit: string; emitted: { name: string; data: unknown }[] } & (
  | ({ known: true } & PlayedVisit)
  /** Only the history speaks of this visit: its calls, and what it emitted. `reason` is a sentence for the user. */
  | { known: false; why: 'noApp' | 'codeChanged' | 'notReached'; reason: string }
);

export interface Ledger {
  entries: (LedgerEntry & {
    madeAt: number;
    /** It changes when the call is made again, under the same id. */
    triedAt: number;
    /** The doubt is about its `undo`. */
    undoing?: true;
    /** For the form that settles it. It needs the app's code. */
    resultSchema?: JsonSchema;
  })[];
  /** Parts of the run that the server no longer has, so that entries may be missing. */
  gaps: string[];
}

/** The run that something in the inbox belongs to. */
export interface OfRun {
  runId: string;
  agent: string;
  startedAt: number;
  labels?: Record<string, string>;
}

export type InboxRequest = HumanRequest &
  OfRun & {
    /** Whether this user has the role that it needs. */
    mayAnswer: boolean;
    /** For an approval, with the app's code. `parameters` is the schema of its arguments. */
    tool?: ToolView;
    /** A saga asks what to do about this ledger entry. */
    entry?: string;
  };

/** A write that may or may not have taken effect. Unless its run is `running`, settle it with `resume`. */
export interface Doubt extends OfRun {
  status: RunStanding;
  entry: Ledger['entries'][number];
  tool?: ToolView;
}

/** `deny` is told to the model or the node, which goes on. `abort` fails the run. `args` replace the call's. */
export type Decision = { requestId: string; reason?: string } & (
  | { action: 'answer'; value: unknown }
  | { action: 'approve'; args?: unknown }
  | { action: 'deny' }
  | { action: 'abort' }
);

/** With the entry's `triedAt`, it is refused if the call has been made again since. */
export type Outcome = (Settlement | { happened: true }) & { triedAt?: number };

/** See `ResumeOptions`. `set` and `results` need the app's code. */
export interface Resume {
  dryRun?: boolean;
  /** That of a plan. The resume is refused if the run has been resumed since. */
  segment?: string;
  from?: string;
  /** Such as "2 hours". */
  timeout?: string;
  budget?: Budget;
  iterations?: number;
  repeat?: string[];
  settle?: Record<string, Outcome>;
  set?: Record<string, unknown>;
  results?: Record<string, unknown>;
}

/** Where an agent's open runs stand. A run with branches is at several nodes. */
export interface Positions {
  open: number;
  /** By the path of the innermost node. */
  nodes: Record<string, number>;
  /** Open runs whose place is not known, since no worker told it. */
  unplaced: number;
  /** There are more open runs than were counted. */
  partial?: true;
}

/** All of one run's view, for a page that has no server: the answers of its GET routes. */
export interface RunData {
  session: Session;
  run: RunView;
  agent: AgentView;
  ledger: Ledger;
  requests: InboxRequest[];
  /** By id. Prompts share their starts, so each names only its last message, and its tools, by an index. */
  calls: Record<
    string,
    Omit<CallDetail, 'request'> & { request?: { last?: number; tools: number; params: RecordedRequest['params'] } }
  >;
  /** `before` is the index of the message before it in the prompt. */
  messages: { before?: number; message: RecordedRequest['messages'][number] }[];
  toolLists: RecordedRequest['tools'][];
  /** By the visit's id. */
  steps: Record<string, Step>;
}
