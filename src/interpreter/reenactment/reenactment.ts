// Runs a graph from a recording: what is recorded is not done again, and rules decide about the rest.
import type { Json } from '../../core/json.js';
import type { Schema } from '../../core/schema.js';
import type { StoredEntry } from '../../format/ledger.js';
import type { EventAddress, Publication } from '../../format/mailbox.js';
import type { HumanRequest } from '../../format/people.js';
import type { Cue, MadeCall, OfKind, Played, Recording, Step, StepOf, WriteStep } from '../../format/recording.js';
import type { GraphNode } from '../../graph/node.js';
import type { ActivityTool } from '../../graph/tool.js';
import type { CallSite, ChildCall, EventWait, ModelCall } from '../effects.js';
import type { Place } from '../place.js';
import type { Run } from '../run.js';
import { storeName } from '../storage.js';
import type { Visit } from '../visit.js';
import { Playback, type Stage, type Waiting } from './playback.js';
import { Script } from './script.js';

/** Something that the code asks of the world. */
export type Call = { readonly site: CallSite } & (
  | { kind: 'model'; call: ModelCall }
  | { kind: 'read' | 'write'; tool: ActivityTool; args: Json; hash: string }
  | { kind: 'approval'; tool: ActivityTool; args: Json; hash: string; earlier: StoredEntry[] | undefined }
  | { kind: 'question'; request: OfKind<HumanRequest, 'question'>; answer: Schema | undefined }
  | { kind: 'sleep'; milliseconds: number }
  | { kind: 'message' }
  | ({ kind: 'event' } & Pick<EventWait, 'address' | 'problemWith'>)
  | { kind: 'publish'; address: EventAddress; event: Publication }
  | ({ kind: 'agent'; hash: string } & ChildCall)
  | { kind: 'verify' | 'undo' | 'settle'; entry: string; tool: string }
);

export type CallOf<Kind extends Call['kind']> = OfKind<Call, Kind>;

/**
 * A step answers the call, and so does the promise of a model call or a read that is made elsewhere. Otherwise the call
 * goes to the world `now`, or `later` when the record has run out, or `never`, which leaves its branch standing.
 */
export type Ruling = Step | Promise<MadeCall> | 'now' | 'later' | 'never';

/** A ruling that takes a moment. The record waits for it. */
export interface Deliberation {
  readonly ruling: Promise<Step | 'never'>;
}

/** What differs between the uses of a re-enactment. */
export interface Rules {
  ruleOn(call: Call): Ruling | Deliberation;
}

/** How one kind of call is answered. */
export interface Answers<Kind extends Step['kind'], T> extends Waiting {
  /** The default is the step's end. */
  cue?(step: StepOf<Kind> | undefined): Cue | undefined;
  recorded(step: StepOf<Kind>): T | Promise<T>;
  /** `step`: the recorded call that had not ended, and that this one goes on with. */
  live(step?: StepOf<Kind>): Promise<T>;
  stepOf?(made: MadeCall): StepOf<Kind>;
}

interface WriteAnswers<T> {
  again: (step: WriteStep) => Promise<T>;
  anew: () => Promise<T>;
}

/** A call that waits while the record plays. Without a cue, it is one at which the run will stand. */
export interface Standing {
  readonly call: Call;
  readonly step?: Step;
  readonly cue?: Cue;
}

export function never(): Promise<never> {
  return new Promise(() => undefined);
}

export class Reenactment {
  readonly script: Script;
  readonly playback: Playback;
  readonly standing: Set<Standing> = new Set();
  readonly rules: Rules;
  /** What each visit runs, and in which surroundings. */
  readonly places: WeakMap<Visit, { node: GraphNode; place: Place }> = new WeakMap();

  /** Given a playback for its stage, it shares that one's clock. */
  constructor(
    readonly recording: Recording,
    stage: Stage | Playback,
    rulesFor: (reenactment: Reenactment) => Rules,
  ) {
    this.script = new Script(recording);
    this.playback = stage instanceof Playback ? stage : new Playback(stage, recording.ticks[0] ?? 0);
    this.rules = rulesFor(this);
  }

  private whenRuled<T>(call: Call, follow: (ruling: Ruling) => Promise<T>): Promise<T> {
    const ruled = this.rules.ruleOn(call);
    if (typeof ruled !== 'object' || !('ruling' in ruled)) return follow(ruled);
    return this.playback.hold(ruled.ruling).then(follow);
  }

  answer<Kind extends Step['kind'], T>(call: Call & { kind: Kind }, answers: Answers<Kind, T>): Promise<T> {
    return this.whenRuled(call, (ruling) => this.follow(call, ruling, answers));
  }

  private follow<Kind extends Step['kind'], T>(call: Call, ruling: Ruling, answers: Answers<Kind, T>): Promise<T> {
    if (ruling === 'never') return never();
    if (ruling === 'now') return this.playback.inTurn(answers.live());
    if (typeof ruling === 'object' && 'then' in ruling) return this.answerMade(call, ruling, answers);
    return this.answerInTime(call, ruling === 'later' ? undefined : (ruling as StepOf<Kind>), answers);
  }

  /** A recorded write goes through the ledger at once, and waits for its outcome there. */
  answerWrite<T>(call: CallOf<'write'>, answers: WriteAnswers<T>): Promise<T> {
    return this.whenRuled(call, (ruling) => this.followWrite(call, ruling, answers));
  }

  private followWrite<T>(call: CallOf<'write'>, ruling: Ruling, { again, anew }: WriteAnswers<T>): Promise<T> {
    if (ruling === 'never') return never();
    if (ruling === 'now') return this.playback.inTurn(anew());
    const step = ruling === 'later' ? undefined : (ruling as WriteStep);
    // One that no worker had begun is the ledger's to decide, in case the run has been here before.
    if (!step?.end) return this.answerInTime<'write', T>(call, step, { recorded: anew, live: anew });
    this.script.take(step, call.site);
    return again(step);
  }

  private async answerMade<Kind extends Step['kind'], T>(
    { site }: Call,
    making: Promise<MadeCall>,
    answers: Answers<Kind, T>,
  ): Promise<T> {
    const step = answers.stepOf?.(await this.playback.inTurn(making)) as StepOf<Kind>;
    this.script.take(step, site);
    return answers.recorded(step);
  }

  async answerInTime<Kind extends Step['kind'], T>(
    call: Call,
    step: StepOf<Kind> | undefined,
    answers: Answers<Kind, T>,
  ): Promise<T> {
    if (step) this.script.take(step, call.site);
    const cue = answers.cue ? answers.cue(step) : step?.end;
    const standing = { call, step, cue };
    this.standing.add(standing);
    try {
      await this.playback.wait(cue, { isAwaited: answers.isAwaited && cue !== undefined });
    } finally {
      this.standing.delete(standing);
    }
    return cue ? answers.recorded(step as StepOf<Kind>) : answers.live(step);
  }

  entered(node: GraphNode, visit: Visit, place: Place): void {
    const { script } = this;
    script.entered(node, visit.id);
    this.places.set(visit, { node, place });
    const site = { id: visit.id, node: visit.path, key: '' };
    for (let edit; (edit = script.findAt(site, 'edit', (step) => script.isOfRound(visit.id, step)));) {
      script.take(edit, site);
      place.store.put(storeName(place, edit), edit.value);
    }
  }

  /** What people did to the run unasked. */
  expectPeople(run: Run): void {
    for (const step of this.recording.steps) {
      const isSettlement = step.kind === 'settle' && step.finding && 'happened' in step.finding;
      if (step.kind !== 'interrupt' && !isSettlement) continue;
      this.script.take(step, step);
      void this.playback.wait(step.end, { isAwaited: true }).then(() => {
        if (step.kind === 'interrupt') return void run.interrupt();
        const entry = step.kind === 'settle' && run.ledger.book.get(step.entry);
        if (entry && step.finding) run.ledger.settle(entry, step.finding, step.by);
      });
    }
  }

  /** Resolves when the record has nothing more for the run, which has been started on these effects. */
  play(run: Run): Promise<void> {
    this.expectPeople(run);
    // A function body may make thousands of calls with no node between them.
    return this.playback.play(() => run.effects.beforeNode(run.agent.strategy.name));
  }

  /** Which call has taken which step. */
  get played(): Played[] {
    const open = new Set([...this.standing].flatMap(({ step, cue }) => (cue ? [] : [step])));
    return [...this.script.played].map(([step, played]) => (open.has(step) ? { ...played, open: true } : played));
  }
}
