// What each call gets in a back-test. Every answer is a step: the rules have no way to send a call to the world.
import { needsApproval, type Execution, type RunnableTool } from '../../activities/execute-tool.js';
import { describeFailure, unwrap, type Result } from '../../core/failure.js';
import { fromJson } from '../../core/from-json.js';
import { validateNow } from '../../core/schema.js';
import { preview } from '../../core/text.js';
import type { RunInfo } from '../../core/tool.js';
import { decodeValue } from '../../core/values.js';
import { runInfoOf } from '../../format/calls.js';
import { shownRequest } from '../../format/people.js';
import {
  isOpen,
  wasAsked,
  type AgentStep,
  type Cue,
  type RequestStep,
  type Step,
  type StepOf,
  type WriteStep,
} from '../../format/recording.js';
import { approvalRequest, checkDecision } from '../../interpreter/decisions.js';
import type { Call, CallOf, Deliberation } from '../../interpreter/reenactment/reenactment.js';
import type { Script } from '../../interpreter/reenactment/script.js';
import { inThePresent, withOwnChance } from '../../memory/chance.js';
import { subRecording } from '../../record/whole-recording.js';
import type { Part, PartRules } from '../playback/playthrough.js';
import { isSame, sameStep } from '../playback/same-step.js';
import { blankRecording, hasHistory } from './blank-recording.js';
import type { BacktestCall } from './report.js';
import { callStandIn } from './stand-ins.js';
import type { Trial } from './trial.js';

type Answer = Step | 'never' | Deliberation;

/** A loop that reads and sleeps would otherwise get the same answer for ever. */
const MAX_MADE_UP_STEPS = 10_000;
/** A sleep that a migration began again is not its old length to the millisecond. */
const SLEEP_TOLERANCE_MS = 2_000;

/** Why the tool's schema refuses a call, if it does. An asynchronous schema is not asked: waiting would reorder the run. */
function refusalOf({ tool, args }: CallOf<'read' | 'write'>): Result<never> | undefined {
  const schema = fromJson((tool as unknown as RunnableTool).implementation.input);
  try {
    const parsed = validateNow(schema, decodeValue(args), 'InvalidToolCall', `Invalid arguments for "${tool.name}"`);
    return parsed.ok ? undefined : parsed;
  } catch {
    return undefined;
  }
}

function wasRefused({ outcome, result }: WriteStep): boolean {
  return outcome === 'notStarted' && result?.ok === false && result.error.code === 'InvalidToolCall';
}

export class BacktestRules implements PartRules {
  private readonly script: Script;
  private readonly paired = new Set<Step>();
  /** The recorded writes whose results went to other calls, by those calls' entries. */
  private readonly lenders = new Map<string, WriteStep>();

  constructor(
    private readonly part: Part,
    private readonly trial: Trial,
  ) {
    this.script = part.reenactment.script;
  }

  private get now(): Cue & { at: number } {
    return { at: this.part.playthrough.playback.now, order: 0 };
  }

  private get run(): RunInfo {
    return runInfoOf(this.part.run.owner);
  }

  /** The fields of a step that is made up for this call, and ends at once. */
  private here({ site: { id, node, key } }: Call): Pick<WriteStep, 'id' | 'node' | 'key' | 'startedAt' | 'end'> {
    return { id, node, key, startedAt: this.now.at, end: this.now };
  }

  private toolStep<Kind extends 'read' | 'write'>(call: CallOf<'read' | 'write'>, kind: Kind) {
    return { ...this.here(call), kind, tool: call.tool.name, args: call.args, hash: call.hash };
  }

  private madeUp<Made extends Step>(call: Call, step: Made, source: BacktestCall['source']): Made {
    this.part.playthrough.hasParted = true;
    this.trial.sources.set(step, source);
    this.script.take(step, call.site);
    return step;
  }

  /** Only this branch stands, so that the others may still show their writes. */
  private miss(call: Call, what: string, step?: Step): 'never' {
    this.part.playthrough.hasParted = true;
    this.trial.miss ??= `At ${this.part.nodePrefix}${call.site.node}, ${what}.`;
    if (step) this.madeUp(call, step, 'none');
    return 'never';
  }

  /** At the call's own place, or else wherever its node may have been. */
  private same<Found extends Step>(call: Call): Found | undefined {
    const step = sameStep(this.script, call) ?? this.script.find<Step['kind']>(call.kind, (one) => isSame(call, one));
    return step as Found | undefined;
  }

  /** What was cancelled then may be waited for now. */
  private isOfUse(step: Step): boolean {
    return !step.cancelled || !this.part.playthrough.hasParted;
  }

  /** The recorded call of this place that one which differs stands for. The place's calls are paired in their order. */
  private counterpart<Kind extends 'model' | 'write'>(
    { site }: Call,
    kind: Kind,
    fits: (step: StepOf<Kind>) => boolean = () => true,
  ): StepOf<Kind> | undefined {
    const isFree = (step: StepOf<Kind>): boolean => !this.paired.has(step) && fits(step);
    const own = this.script.findAt<Kind>(site, kind, (step) => step.id === site.id && isFree(step));
    const step = own ?? this.script.findAt<Kind>(site, kind, isFree);
    if (step) this.paired.add(step);
    return step;
  }

  private standIn(call: CallOf<'read' | 'write'>, toStep: (execution: Execution) => Step): Deliberation | undefined {
    const run = { ...this.run, idempotencyKey: call.site.key };
    const executing = callStandIn(this.trial.settings, call.tool, call.args, run);
    return (
      executing &&
      this.trial.deliberate(executing.then((execution) => this.madeUp(call, toStep(execution), 'simulated')))
    );
  }

  ruleOn(call: Call): Answer {
    if (this.trial.sources.size > MAX_MADE_UP_STEPS)
      return this.miss(call, `the run goes on after ${MAX_MADE_UP_STEPS} calls that it had not made`);
    switch (call.kind) {
      case 'model':
        return this.model(call);
      case 'read':
        return this.read(call);
      case 'write':
        return this.write(call);
      case 'approval':
        return this.trial.deliberate(this.approval(call));
      case 'question':
        return this.question(call);
      case 'sleep':
        return this.sleep(call);
      case 'message':
        return this.message(call);
      case 'event':
        return this.event(call);
      case 'publish':
        return this.publish(call);
      case 'agent':
        return this.subAgent(call);
      default:
        return this.aboutEntry(call);
    }
  }

  /** A live reply comes when the recorded one did, so that the clock, races and interrupts stay as they were. */
  private model(call: CallOf<'model'>): Answer {
    const { trial } = this;
    const { live, resample } = trial.settings;
    const same = resample ? undefined : this.same(call);
    if (same && this.isOfUse(same)) return same;
    const step = { ...this.here(call), kind: 'model', model: call.call.model } as const;
    const recorded = this.counterpart(call, 'model');
    if (recorded && isOpen(recorded)) return this.madeUp(call, { ...step, end: undefined }, 'none');
    const latest = { at: this.part.recording.ticks.at(-1), order: 0 };
    const end = recorded ? (recorded.end ?? latest) : step.end;
    return trial.callLive(call.site.key, async (key) => {
      const { result, lost } = await live.model(key, call.site.node, call.call);
      if (!result.ok && result.error.code === 'ModelFailed') trial.outage ??= describeFailure(result.error);
      return this.madeUp(call, { ...step, result, lost, end }, 'live');
    });
  }

  private read(call: CallOf<'read'>): Answer {
    const same = this.same(call);
    if (same) return same;
    const { trial } = this;
    const step = this.toolStep(call, 'read');
    // Another agent of the run may have made it, or this one a moment ago.
    const elsewhere = [...trial.recordedSteps].findLast((one) => one.end && isSame(call, one)) as WriteStep | undefined;
    const result = refusalOf(call) ?? elsewhere?.result;
    if (result) return this.madeUp(call, { ...step, result }, 'recorded');
    const given = this.standIn(call, (execution) => ({ ...step, result: execution.result }));
    if (given) return given;
    const { live, liveReads } = trial.settings;
    if (!liveReads)
      return this.miss(call, `the record has no read ${call.tool.name} ${preview(decodeValue(call.args))}`, step);
    return trial.callLive(call.site.key, async (key) =>
      this.madeUp(call, { ...step, ...(await live.read(key, call.tool, call.args, this.run)) }, 'live'),
    );
  }

  private write(call: CallOf<'write'>): Answer {
    const same = this.same<WriteStep>(call);
    const refusal = refusalOf(call);
    if (same && (same.withheld || wasRefused(same) === (refusal !== undefined))) return same;
    // A saga repeats a call in doubt under its key.
    const entry = this.part.run.ledger.book.get(call.site.key);
    const isRepeat = entry?.effect === 'idempotent' && entry.doubt !== undefined;
    const step = { ...this.toolStep(call, 'write'), key: isRepeat ? entry.id : this.trial.freeKey(call.site.key) };
    if (refusal) return this.madeUp(call, { ...step, outcome: 'notStarted', result: refusal }, 'recorded');

    const lender = this.counterpart(
      call,
      'write',
      ({ tool, end, outcome }) => tool === call.tool.name && end?.at !== undefined && outcome !== 'notStarted',
    );
    if (lender) {
      this.lenders.set(step.key, lender);
      const { outcome, withheld, result, end } = lender;
      return this.madeUp(call, { ...step, outcome, withheld, result, end }, 'simulated');
    }
    return (
      this.standIn(call, ({ outcome, result }) => ({ ...step, outcome, result })) ??
      this.miss(call, `the record has no result that could stand for this call of ${call.tool.name}`, step)
    );
  }

  private aboutEntry(call: CallOf<'verify' | 'undo' | 'settle'>): Step {
    const same = this.same(call);
    if (same) return same;
    const { kind, entry, tool } = call;
    const lender = this.lenders.get(entry);
    const lent = lender && this.script.find(kind, (step) => step.entry === lender.key);
    const { finding, report = { outcome: 'done', result: { ok: true, value: null } } as const } = lent ?? {};
    return this.madeUp(call, { ...this.here(call), kind, entry, tool, finding, report }, 'simulated');
  }

  /** It stays open, unless the case has no history and the test plays its people. */
  private async newRequest(call: Call, request: RequestStep['request']): Promise<RequestStep> {
    const { trial } = this;
    const decision = hasHistory(trial.playthrough.root.recording)
      ? undefined
      : await trial.settings.answer?.(shownRequest(request));
    if (decision && decision.action !== 'answer') unwrap(checkDecision(decision, request.kind));
    const opened = { ...this.now, needed: { ok: true, value: true } as const };
    const step = { ...this.here(call), kind: request.kind, request, opened, decision, end: decision && this.now };
    trial.newRequests.add(step);
    return this.madeUp(call, step, decision ? 'simulated' : 'none');
  }

  /** The tool's rule is asked again, since it is part of the code. A person's decision holds for the same arguments alone. */
  private async approval(call: CallOf<'approval'>): Promise<Step> {
    const { site, tool, args, earlier } = call;
    // It ran on a worker, so it has the run's time, and draws none of the run's numbers.
    const chance = { now: () => this.now.at, random: () => inThePresent(Math.random) };
    const needed = await withOwnChance(chance, () =>
      needsApproval(tool as unknown as RunnableTool, args, this.run, earlier),
    );
    const same = this.same<RequestStep>(call);
    if (same && (!same.opened || wasAsked(same) === (needed.ok ? needed.value : undefined))) {
      this.script.take(same, site);
      return same;
    }
    const request = approvalRequest(site, tool, { id: site.id, name: tool.name, args });
    if (needed.ok && needed.value) return this.newRequest(call, request);
    return this.madeUp(
      call,
      { ...this.here(call), kind: 'approval', request, opened: { ...this.now, needed } },
      'recorded',
    );
  }

  /** A model seldom words a question the same way twice, so one in other words gets the answer of its place. */
  private question(call: CallOf<'question'>): Answer {
    const same = this.same(call);
    if (same) return same;
    const { site, request, answer } = call;
    const other = this.script.findAt(site, 'question');
    if (!other?.decision || !checkDecision(other.decision, 'question', answer).ok)
      return this.trial.deliberate(this.newRequest(call, request));
    // It answers no second question, and is not itself among what the run did.
    this.script.take(other, site);
    this.script.giveBack(other);
    const step = { ...other, request };
    this.trial.newRequests.add(step);
    return this.madeUp(call, step, 'simulated');
  }

  private sleep(call: CallOf<'sleep'>): Step {
    const { site, milliseconds } = call;
    const same = this.script.findAt(site, 'sleep');
    if (same && this.isOfUse(same) && Math.abs(same.endsAt - same.startedAt - milliseconds) <= SLEEP_TOLERANCE_MS)
      return same;
    const endsAt = this.now.at + milliseconds;
    return this.madeUp(call, { ...this.here(call), kind: 'sleep', endsAt, end: { at: endsAt, order: 0 } }, 'recorded');
  }

  private message(call: CallOf<'message'>): Answer {
    const step = this.script.findNear(call.site, 'message', () => true);
    return step ?? this.miss(call, 'the run waits for a message, and the record has no more');
  }

  private event(call: CallOf<'event'>): Answer {
    const { topic, key } = call.address;
    const step = this.same<StepOf<'event'>>(call);
    const problem = step?.event && call.problemWith(step.event.value);
    if (problem) return this.miss(call, `the recorded event is set aside: ${problem}`);
    return step ?? this.miss(call, `the record has no event of ${preview(topic)} under the key ${preview(key)}`);
  }

  private publish(call: CallOf<'publish'>): Step {
    const { address, event } = call;
    return this.same(call) ?? this.madeUp(call, { ...this.here(call), kind: 'publish', address, event }, 'simulated');
  }

  subAgent(call: CallOf<'agent'>): AgentStep {
    const { site, agent, scope, budget, hash } = call;
    const isPlayable = (step: AgentStep): boolean => step.agent === agent.name && subRecording(step) !== undefined;
    const step = this.same<AgentStep>(call) ?? this.script.findNear(site, 'agent', isPlayable);
    if (step && !step.recording)
      this.trial.notes.add(
        `The history of the sub-agent ${agent.name} is not at hand, so its result is taken as it was.`,
      );
    if (step) return step;
    const recording = blankRecording(agent.name, { scope, at: this.now.at });
    const fields = { agent: agent.name, workflowId: '', scope, budget, hash, recording };
    return this.madeUp(call, { ...this.here(call), kind: 'agent', ...fields }, 'recorded');
  }
}
