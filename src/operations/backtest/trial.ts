// One playing of one case: what all its agents' rules share.
import { AgentError } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import type { JsonObject } from '../../core/json.js';
import type { Step } from '../../format/recording.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import type { Deliberation } from '../../interpreter/reenactment/reenactment.js';
import type { ModelId } from '../../prompt/messages.js';
import { subRecording, type WholeRecording } from '../../record/whole-recording.js';
import { Playthrough } from '../playback/playthrough.js';
import { holdingValues } from './held-values.js';
import type { LiveCalls } from './live-calls.js';
import type { BacktestCall } from './report.js';
import { BacktestRules } from './rules.js';
import type { StandIns } from './stand-ins.js';

export interface TrialSettings extends StandIns {
  /** The app's tools by name, for what they declare. */
  readonly declared: ReadonlyMap<string, unknown>;
  readonly live: LiveCalls;
  readonly model?: ModelId;
  readonly held: JsonObject;
  readonly liveReads?: boolean;
  readonly resample?: boolean;
}

export function everyStep({ steps }: WholeRecording): Step[] {
  return steps.flatMap((step) => {
    const inner = subRecording(step);
    return inner ? [step, ...everyStep(inner)] : [step];
  });
}

export class Trial {
  readonly playthrough: Playthrough;
  /** Where the steps that the rules have made up got their results. Any other is recorded. */
  readonly sources: Map<Step, BacktestCall['source']> = new Map();
  /** The requests that nobody was given before. */
  readonly newRequests: Set<Step> = new Set();
  readonly notes: Set<string> = new Set();
  /** The first call that the record had no answer to. */
  miss: string | undefined;
  /** Why a model gave no reply. Whatever the graph makes of that says nothing of the change. */
  outage: string | undefined;
  isLive = false;
  private halt: { error: unknown } | undefined;
  private recorded: Set<Step> | undefined;
  private writeKeys: Set<string> | undefined;

  constructor(
    agent: AgentDefinition,
    recording: WholeRecording,
    readonly settings: TrialSettings,
    private readonly number: number,
  ) {
    this.playthrough = new Playthrough(agent, recording, {
      tools: settings.declared,
      model: settings.model,
      rulesFor: (part) => new BacktestRules(part, this),
      adapt: (effects) => holdingValues(effects, settings.held),
    });
  }

  /** Those of all the run's agents. */
  get recordedSteps(): ReadonlySet<Step> {
    return (this.recorded ??= new Set(everyStep(this.playthrough.root.recording)));
  }

  /**
   * The key for a write that the record lacks. Another call may have taken the recorded write of this very place, and
   * under one key the two would count as one payment.
   */
  freeKey(own: string): string {
    this.writeKeys ??= new Set([...this.recordedSteps].flatMap((step) => (step.kind === 'write' ? [step.key] : [])));
    let key = own;
    while (this.writeKeys.has(key)) key = hashJson([key, 'again']);
    this.writeKeys.add(key);
    return key;
  }

  /** For an answer that takes a while. If it fails, that is no failure of the run, and ends the trial. */
  deliberate(finding: Promise<Step>): Deliberation {
    const ruling = finding.catch((error: unknown) => {
      this.halt ??= { error };
      this.playthrough.playback.stop();
      return 'never' as const;
    });
    return { ruling };
  }

  /** `make` is given a key that is the same when the back-test is run again. */
  callLive(siteKey: string, make: (key: string) => Promise<Step>): Deliberation {
    this.playthrough.hasParted = true;
    this.isLive = true;
    return this.deliberate(make(hashJson([siteKey, this.number])));
  }

  /** It rejects with `Withheld` if a live call was not made. */
  async play(): Promise<void> {
    if (this.playthrough.root.recording.overran)
      throw new AgentError('NodeTimedOut', 'A node of this run computed until it was stopped, so it is not played.');
    await this.playthrough.play();
    if (this.halt) throw this.halt.error;
  }
}
