// What a run did, in one form for the recorded run and for the one that is played, so that the two can be compared.
import type { Failure } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { addUsage, NO_USAGE } from '../../core/usage.js';
import { decodeValue } from '../../core/values.js';
import { laneOf, outerOf, parseVisitId, pathOfVisit, visitOfCall } from '../../format/ids.js';
import type { JournalEvent } from '../../format/journal.js';
import { usageOfReply } from '../../format/recorded-usage.js';
import type { AgentStep, RequestStep, Step, StepOf } from '../../format/recording.js';
import type { Renames } from '../../graph/renames.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import { subRecording, type WholeRecording } from '../../record/whole-recording.js';
import type { Part } from '../playback/playthrough.js';
import type { BacktestCall, BacktestRequest, BacktestRun } from './report.js';
import type { Trial } from './trial.js';

/** Where and when a write ran. In one lane, nodes run one after another. */
export interface Timing {
  readonly lane: string;
  readonly startedAt: number;
  readonly endedAt?: number;
}

export interface Side {
  readonly run: BacktestRun;
  /** By visit, the nodes that were entered in it. Branches end in any order, so a whole path cannot be compared. */
  readonly order?: ReadonlyMap<string, readonly string[]>;
  /** Of the writes that a history tells one by one, in the order of `run.calls`. */
  readonly timings?: ReadonlyMap<BacktestCall, Timing>;
  /** The history left out some nodes. */
  readonly hasGaps?: boolean;
}

/** One agent's part, recorded or played. */
interface Account {
  readonly journal: readonly JournalEvent[];
  readonly steps: readonly { step: Step; id: string; node: string; source: BacktestCall['source']; inner?: Account }[];
  /** What the code calls a node now. */
  readonly presentPath: (path: string) => string;
}

function resultOf({ result }: Pick<StepOf<'read'>, 'result'>): Pick<BacktestCall, 'result' | 'error'> {
  if (!result) return {};
  return result.ok ? { result: decodeValue(result.value) } : { error: result.error };
}

function replyOf(step: StepOf<'model'>): Pick<BacktestCall, 'result' | 'error'> {
  const { result, error } = resultOf(step);
  if (!result) return { error };
  const { text, toolCalls } = result as AssistantMessage;
  return { result: { text, toolCalls: toolCalls.map(({ name, args }) => ({ name, args })) } };
}

function requestOf({ request, decision }: RequestStep, node: string): BacktestRequest {
  const asked =
    request.kind === 'approval'
      ? { tool: request.call.name, args: decodeValue(request.call.args) }
      : { question: request.question };
  return { kind: request.kind, node, ...asked, ...(decision && { action: decision.action }) };
}

class Summary {
  readonly run: BacktestRun;
  readonly order = new Map<string, string[]>();
  readonly requests = new Map<Step, BacktestRequest>();
  readonly timings = new Map<BacktestCall, Timing>();
  hasGaps = false;
  /** The arguments of the ledger's entries. */
  private readonly entries = new Map<string, unknown>();

  constructor(ending: Pick<BacktestRun, 'ending' | 'output' | 'error'>, account: Account) {
    this.run = { ...ending, path: [], calls: [], writes: [], requests: [], replies: [], usage: NO_USAGE };
    this.addNodes(account, '', '');
    this.addSteps(account, '', '');
    for (const event of account.journal) if (event.type === 'reply') this.run.replies.push(event.text);
  }

  private addNodes({ journal, steps, presentPath }: Account, prefix: string, outer: string): void {
    const subAgents = new Map(steps.flatMap(({ id, inner }) => (inner ? [[visitOfCall(id), inner] as const] : [])));
    const keyOf = (visit: string): string =>
      `${outer}${presentPath(pathOfVisit(visit))} ${parseVisitId(visit)
        .map((level) => `${level.branch}#${level.visit}`)
        .join()}`;
    for (const event of journal) {
      this.hasGaps ||= event.type === 'skipped';
      if (event.type !== 'node') continue;
      const { visit } = event;
      const path = pathOfVisit(visit);
      this.run.path.push(prefix + path);
      const around = keyOf(outerOf(visit));
      this.order.set(around, this.order.get(around) ?? []);
      this.order.get(around)?.push(presentPath(path));
      const inner = subAgents.get(visit);
      if (inner) this.addNodes(inner, `${prefix}${path}/`, `${keyOf(visit)}/`);
    }
  }

  /** A saga repeats a call in doubt under its key, and that is no second write. */
  private addWrite(key: string, call: Omit<BacktestCall, 'kind'>, timing?: Timing): void {
    if (this.entries.has(key)) return;
    this.entries.set(key, call.args);
    const write: BacktestCall = { kind: 'write', ...call };
    this.run.calls.push(write);
    if (timing) this.timings.set(write, timing);
    this.run.writes.push({ tool: call.name, args: call.args });
  }

  /** For a sub-agent that is known only by what it reported. */
  private addReported({ ledger, usage }: AgentStep, node: string): void {
    for (const entry of ledger?.entries ?? []) {
      const call = { name: entry.tool, args: decodeValue(entry.args), source: 'recorded' as const, ...resultOf(entry) };
      this.addWrite(entry.id, { ...call, node: `${node}/${entry.node}` });
    }
    if (usage) this.run.usage = addUsage(this.run.usage, usage.total);
  }

  private addSteps({ steps }: Account, prefix: string, outerLane: string): void {
    const { run } = this;
    for (const { step, id, source, inner, node: own } of steps) {
      const lane = outerLane + laneOf(id);
      const node = prefix + own;
      const add = (call: Omit<BacktestCall, 'node' | 'source'>): void => void run.calls.push({ ...call, node, source });
      if (step.kind === 'model') {
        add({ kind: 'model', name: step.model, ...replyOf(step) });
        run.usage = addUsage(run.usage, { modelCalls: 1, ...usageOfReply(step) });
      }
      if (step.kind === 'read') add({ kind: 'read', name: step.tool, args: decodeValue(step.args), ...resultOf(step) });
      if (step.kind === 'write' && !step.withheld && step.outcome !== 'notStarted') {
        const call = { node, source, name: step.tool, args: decodeValue(step.args), ...resultOf(step) };
        this.addWrite(step.key, call, { lane, startedAt: step.startedAt, endedAt: step.end?.at });
      }
      if (step.kind === 'undo')
        add({ kind: 'undo', name: step.tool, args: this.entries.get(step.entry), ...resultOf(step.report ?? {}) });
      if (step.kind === 'publish')
        add({
          kind: 'publish',
          name: step.address.topic,
          args: { key: step.address.key, value: decodeValue(step.event.value) },
        });
      if (
        (step.kind === 'approval' || step.kind === 'question') &&
        step.opened?.needed.ok &&
        step.opened.needed.value
      ) {
        const request = requestOf(step, node);
        run.requests.push(request);
        this.requests.set(step, request);
      }
      if (inner) this.addSteps(inner, `${node}/`, lane);
      else if (step.kind === 'agent') this.addReported(step, node);
    }
  }
}

function endingOf(
  output: Json | undefined,
  error: Failure | undefined,
): Pick<BacktestRun, 'ending' | 'output' | 'error'> {
  if (!error) return { ending: 'completed', output: decodeValue(output) };
  return error.code === 'Cancelled' ? { ending: 'cancelled' } : { ending: 'failed', error };
}

function recordedAccount(recording: WholeRecording, renamesOf: (agent: string) => Renames | undefined): Account {
  const renames = renamesOf(recording.agent);
  return {
    journal: recording.journal,
    steps: recording.steps.map((step) => {
      const inner = subRecording(step);
      return {
        step,
        id: step.id,
        node: step.node,
        source: 'recorded',
        inner: inner && recordedAccount(inner, renamesOf),
      };
    }),
    presentPath(path) {
      const { paths = [] } = renames?.find(path) ?? {};
      return paths.includes(path) ? (paths[0] ?? path) : path;
    },
  };
}

export function recordedSide(recording: WholeRecording, renamesOf: (agent: string) => Renames | undefined): Side {
  const { status = 'terminated', output, failure } = recording.ending ?? {};
  const hasEnded = status !== 'terminated' && status !== 'timedOut';
  return new Summary(
    hasEnded ? endingOf(output, failure) : { ending: 'waiting' },
    recordedAccount(recording, renamesOf),
  );
}

function playedAccount({ journal, reenactment, subAgents }: Part, trial: Trial): Account {
  const steps = [...reenactment.script.played].map(([step, { id, node }]) => {
    const inner = subAgents.get(step);
    const source = trial.sources.get(step) ?? 'recorded';
    return { step, id, node, source, inner: inner && playedAccount(inner, trial) };
  });
  return { journal, steps, presentPath: (path) => path };
}

/** `isOpen`: the record itself ends before the run does. */
export function playedSide(trial: Trial, isOpen: boolean): Side & { newRequests: BacktestRequest[] } {
  const { root } = trial.playthrough;
  const { result } = root;
  const waitsForPerson = [...trial.newRequests].some(({ end }) => !end);
  let ending: Pick<BacktestRun, 'ending'> = { ending: isOpen || waitsForPerson ? 'waiting' : 'offRecord' };
  if (result) ending = result.ok ? endingOf(result.value, undefined) : endingOf(undefined, result.error);
  if (trial.miss) ending = { ending: 'offRecord' };
  const { run, order, timings, requests } = new Summary(ending, playedAccount(root, trial));
  return { run, order, timings, newRequests: [...trial.newRequests].flatMap((step) => requests.get(step) ?? []) };
}
