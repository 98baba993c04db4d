// Plays a whole run in memory, with its sub-agents, on one recorded clock. Its world is silent: a call gets what the rules
// give it, or no answer. So nothing here can run a tool.
import { blame } from '../../core/blame.js';
import { errorOf, failureOf, type Result } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { decodeResult } from '../../core/values.js';
import { FLAG } from '../../format/flags.js';
import type { JournalEvent } from '../../format/journal.js';
import { hashArguments } from '../../format/ledger.js';
import type { AgentStep, Step } from '../../format/recording.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import type { CallSite, ChildCall, Effects } from '../../interpreter/effects.js';
import { checkChildInput, storedOutput, withinLimits } from '../../interpreter/lifecycle.js';
import { recordedEffects } from '../../interpreter/reenactment/effects.js';
import { startFrom } from '../../interpreter/reenactment/migration.js';
import { Playback } from '../../interpreter/reenactment/playback.js';
import { never, Reenactment, type CallOf, type Rules } from '../../interpreter/reenactment/reenactment.js';
import { runAgent } from '../../interpreter/run-agent.js';
import { Run, type RunSettings } from '../../interpreter/run.js';
import { withChance, withOwnChance } from '../../memory/chance.js';
import { withHarmlessRejections } from '../../memory/harmless-rejections.js';
import { MemoryScheduler } from '../../memory/scheduler.js';
import { memoryParentLink, memoryStage, silentEffects } from '../../memory/stage.js';
import { subRecording, type WholeRecording } from '../../record/whole-recording.js';
import { recordedRandom } from './recorded-random.js';

export interface PartRules extends Rules {
  /** The step whose recording the sub-agent is played from. Without a recording, the step's result stands for it. */
  subAgent(call: CallOf<'agent'>): AgentStep | 'never';
}

/** What differs between the uses of a playthrough. */
export interface Direction {
  /** The app's tools by name, for what they declare. */
  readonly tools: ReadonlyMap<string, unknown>;
  /** Overrides every model. */
  readonly model?: RunSettings['model'];
  rulesFor(part: Part): PartRules;
  /** To add observers, for example. */
  adapt?(effects: Effects, part: Part): Effects;
}

/** What release 1 never did, so that its records have no answer to it. */
const NOT_IN_RELEASE_1 = [FLAG.recovers(''), FLAG.weighsJson(''), FLAG.refuses(''), FLAG.ownBudget('')];

/** How a sub-agent hangs from its parent. */
interface Descent {
  readonly parent: Part;
  readonly site: CallSite;
  readonly call: ChildCall;
  /** Aborts when the parent cancels it. */
  readonly signal: AbortSignal;
}

/** One agent's part: the root's, or a sub-agent's. */
export class Part {
  readonly reenactment: Reenactment;
  readonly run: Run;
  readonly journal: JournalEvent[] = [];
  /** By the step that each was played for. */
  readonly subAgents: Map<Step, Part> = new Map();
  /** What the run puts before this part's nodes. */
  readonly nodePrefix: string;
  /** Absent for as long as it has not ended. */
  result: Result<Json> | undefined;
  private readonly rules: PartRules;
  private cancel: (() => void) | undefined;

  constructor(
    readonly playthrough: Playthrough,
    readonly agent: AgentDefinition,
    readonly recording: WholeRecording,
    readonly descent?: Descent | undefined,
  ) {
    this.nodePrefix = descent ? `${descent.parent.nodePrefix}${descent.site.node}/` : '';
    this.reenactment = new Reenactment(recording, playthrough.playback, () => ({
      ruleOn: (call) => this.rules.ruleOn(call),
    }));
    const effects = this.effects();
    this.run = new Run(agent, playthrough.direction.adapt?.(effects, this) ?? effects, this.settings());
    this.rules = playthrough.direction.rulesFor(this);
  }

  private settings(): RunSettings {
    const { scope, format, options, extension, base } = this.recording;
    const own = { scope, format, extension };
    if (!this.descent)
      return {
        ...own,
        runId: base.workflowId,
        start: options,
        model: this.playthrough.direction.model ?? options.model,
      };
    const { runId, model, start } = this.descent.parent.run.settings;
    const { budget, ledger, caller: parentsCaller } = this.descent.call;
    const inherited = { caller: start?.caller, labels: start?.labels };
    return { ...own, runId, model, start: inherited, budget, ledger, parentsCaller };
  }

  private effects(): Effects {
    const { playthrough, recording } = this;
    const { scheduler, playback, direction } = playthrough;
    const silent = silentEffects(scheduler, direction.tools);
    const world: Effects = {
      ...silent,
      ledger: { ...silent.ledger, parent: this.descent && memoryParentLink(this.descent.call.account) },
      decide: (flag, live) =>
        live && (recording.format >= 2 || playthrough.hasParted || !NOT_IN_RELEASE_1.some((id) => flag.startsWith(id))),
      journal: (event) => {
        this.journal.push(event);
        if (event.type === 'node') playback.now = Math.max(playback.now, recording.continuedAt[event.visit] ?? 0);
      },
    };
    return {
      ...recordedEffects(this.reenactment, world, () => this.run),
      callAgent: (site, call) => {
        const checked = checkChildInput(call);
        if (!checked.ok) return Promise.resolve(checked);
        const ruled = { kind: 'agent', site, ...call, hash: hashArguments(call.input) } as const;
        const step = this.rules.subAgent(ruled);
        return step === 'never' ? never() : world.awaited(() => this.callAgent(ruled, step));
      },
    };
  }

  private async callAgent(call: CallOf<'agent'>, step: AgentStep): Promise<Result<unknown>> {
    const recording = subRecording(step);
    const { reenactment, playthrough } = this;
    const untilEnded = (): Promise<void> =>
      reenactment.answerInTime(call, step, { isAwaited: true, recorded: () => undefined, live: never });
    let { result, usage, ledger } = step;
    if (recording) {
      reenactment.script.take(step, call.site);
      const { signal } = playthrough.scheduler;
      const part = new Part(playthrough, call.agent, recording, { parent: this, site: call.site, call, signal });
      this.subAgents.set(step, part);
      // On the record, it learns of a cancel when it did then.
      signal.addEventListener('abort', () => playthrough.hasParted && part.cancel?.());
      result = await playthrough.scheduler.awaited(() => part.play(call.input), true);
      const { book } = part.run.ledger;
      [usage, ledger] = [part.run.usage, { entries: book.all(), complete: book.isComplete }];
    }
    if (!recording || step.end || !playthrough.hasParted) await untilEnded();
    if (usage) call.used(usage);
    call.account.close(ledger);
    this.run.throwIfCancelled();
    if (!result) return never();
    return decodeResult(result);
  }

  /** Resolves when the record says that the part was stopped, if it was. */
  private async stopped(): Promise<void> {
    const { playthrough, recording, descent } = this;
    if (recording.stop?.cue.at === undefined) return never();
    await playthrough.playback.wait(recording.stop.cue, { isAwaited: true });
    // Its parent cancelled it, and may not do so in other code.
    if (descent?.signal.aborted === false && !recording.stop.failure && playthrough.hasParted) return never();
  }

  private async work(input: Json): Promise<Json> {
    const { run, recording, playthrough } = this;
    const { failure } = recording.stop ?? {};
    const perform = async (): Promise<Json> => {
      const reached = await runAgent(run, startFrom({ ...recording, input }));
      return storedOutput((reached as { output: unknown }).output);
    };
    const timeout = failure && (() => this.stopped().then(() => errorOf(failure)));
    const working = playthrough.scheduler.cancellable(() =>
      withinLimits(run, undefined, perform, timeout).finally(() => playthrough.scheduler.afterCleanUps()),
    );
    this.cancel = () => working.cancel();
    if (!failure) void this.stopped().then(this.cancel);
    // It was cancelled before a worker had begun it.
    if (recording.stop?.cue.at === recording.ticks[0]) working.cancel();
    this.reenactment.expectPeople(run);
    // Its end ends its waits.
    return working.result.finally(this.cancel);
  }

  async play(input: Json): Promise<Result<Json>> {
    const { recording, playthrough } = this;
    const { playback } = playthrough;
    await playback.wait({ at: recording.ticks[0] ?? playback.now, order: 0 });
    const now = (): number => playback.now;
    try {
      this.result = {
        ok: true,
        value: await withOwnChance({ now, random: recordedRandom(recording, now) }, () => this.work(input)),
      };
    } catch (error) {
      this.result = { ok: false, error: failureOf(blame(error)) };
    }
    playback.noteMove();
    return this.result;
  }
}

export class Playthrough {
  readonly scheduler: MemoryScheduler = new MemoryScheduler();
  readonly playback: Playback;
  /** The rules say so, once a call has been answered otherwise than it was. */
  hasParted = false;
  readonly root: Part;

  constructor(
    agent: AgentDefinition,
    recording: WholeRecording,
    readonly direction: Direction,
  ) {
    this.playback = new Playback(memoryStage(this.scheduler), recording.ticks[0] ?? 0);
    this.root = new Part(this, agent, recording);
  }

  /** Resolves when the run has ended, or when the record has nothing more for it. Then `root.result` is absent. */
  play(): Promise<void> {
    const { root, playback, scheduler } = this;
    // This replaces the globals. Each part then draws numbers of its own.
    const chance = { now: () => playback.now, random: () => 0 };
    return withChance(chance, () =>
      withHarmlessRejections(
        () => scheduler.isCurrent,
        () => {
          void root.play(root.recording.input).then(() => playback.stop());
          return playback.play(() => undefined);
        },
      ),
    );
  }
}
