// The start of a segment that may be a migration: it re-enacts the record of the one before, and then goes on live.
import { CancellationScope, condition, workflowInfo } from '@temporalio/workflow';
import { awaitableLater } from '../core/awaitable.js';
import { AgentError, describeFailure, errorOf, type Failure } from '../core/failure.js';
import { countWithin } from '../core/json.js';
import { FLAG } from '../format/flags.js';
import { MAX_JOURNAL_BATCH_BYTES } from '../format/limits.js';
import { ACTIVITY, MIGRATED_EVENT } from '../format/names.js';
import type { Briefing, Opening, Played, ReadRecordingInput, ReenactedInput } from '../format/recording.js';
import type { StartOptions } from '../format/workflow.js';
import type { Effects } from '../interpreter/effects.js';
import { SwitchedEffects } from '../interpreter/reenactment/effects.js';
import { Migration } from '../interpreter/reenactment/migration.js';
import type { Stage } from '../interpreter/reenactment/playback.js';
import type { Run } from '../interpreter/run.js';
import { failTask, standInForChance } from './activator.js';
import { decide } from './decide.js';
import { BOOKKEEPING } from './dispatcher.js';
import type { TemporalWorld } from './effects.js';
import { explainOrRethrow } from './failures.js';
import { readPages } from './pages.js';

/** What every segment does, in the order that a migration needs. `perform` indexes the labels itself, unless it gets an opening. */
interface SegmentWork<T> {
  indexLabels: () => Promise<void> | undefined;
  perform: (opening?: Opening) => Promise<T>;
  watchForResets: () => void;
}

const SANDBOX: Stage = {
  still() {
    // The SDK asks at once, and again when no promise is left to settle.
    let asked = 0;
    return CancellationScope.nonCancellable(() => condition(() => asked++ > 0));
  },
  untilCancelled(promise) {
    const scope = CancellationScope.current();
    return scope.cancellable ? Promise.race([promise, scope.cancelRequested]) : promise;
  },
};

export class TakeOver {
  /** The code did not fit the record. It is left standing, since its sagas would undo what the run has done. */
  hasMisfit = false;
  private readonly switched: SwitchedEffects;

  private constructor(
    private readonly world: TemporalWorld,
    private readonly options: StartOptions,
  ) {
    this.switched = new SwitchedEffects(world.effects);
    world.requests.holdAnswers();
  }

  /** Call it in the segment's first task. */
  static ifDue(world: TemporalWorld, options: StartOptions): TakeOver | undefined {
    const { runId, originalExecutionRunId } = workflowInfo();
    const isDue = options.reenacts !== undefined || decide(FLAG.takesOver, runId !== originalExecutionRunId);
    return isDue ? new TakeOver(world, options) : undefined;
  }

  get effects(): Effects {
    return this.switched.effects;
  }

  private async briefing(): Promise<Briefing> {
    const activity = { type: ACTIVITY.readRecording, name: 'recording', summary: 'is this a migration?' };
    try {
      const fields = { reading: 0, from: this.options.reenacts };
      return await readPages<ReadRecordingInput, Briefing>(this.world.dispatcher, activity, fields);
    } catch (error) {
      const message = `The run's past cannot be read: ${explainOrRethrow(error).reason}. Check the workers' logs, and resume the run.`;
      return { failure: { code: 'InvalidHistory', message } };
    }
  }

  private misfit(failure: Failure): AgentError {
    // If a sub-agent failed, its parent's sagas would undo what the migration keeps.
    if (this.options.parent) failTask(new Error(describeFailure(failure)));
    this.hasMisfit = true;
    this.world.requests.releaseAnswers('moved');
    return errorOf(failure);
  }

  private async note(played: Played[]): Promise<void> {
    for (let part = 1; part === 1 || played.length > 0; part++) {
      const count = Math.max(1, countWithin(played, MAX_JOURNAL_BATCH_BYTES));
      await this.world.dispatcher.activity<ReenactedInput, void>(
        ACTIVITY.reenacted,
        { id: `reenacted:${part}`, node: '' },
        { played: played.splice(0, count) },
        { ...BOOKKEEPING, summary: 'migrated' },
      );
    }
  }

  async run<T>(run: Run, { indexLabels, perform, watchForResets }: SegmentWork<T>): Promise<T> {
    const { requests, inbox } = this.world;
    const {
      opening,
      inbox: earlier,
      seed,
      migration,
      failure,
    } = await CancellationScope.nonCancellable(() => this.briefing());
    if (failure) throw this.misfit(failure);
    if (opening ?? migration) await indexLabels();
    if (!migration) {
      run.migrationSeed = seed ?? run.migrationSeed;
      if (earlier) inbox.takeOver(earlier);
      requests.releaseAnswers('reset');
      watchForResets();
      return perform(opening);
    }

    const { recording, orders, made } = migration;
    inbox.takeOver(recording.inbox);
    requests.takeOver(recording);
    const playing = new Migration(run, recording, orders, SANDBOX, {
      make: ({ site: { key } }) => (made[key] ? Promise.resolve(made[key]) : 'now'),
      writes: 'now',
    });
    const { reenactment } = playing;
    this.switched.play(reenactment, run);

    // A cancel waits until the run knows what it has done, so that its sagas can undo that.
    const { cancelRequested } = CancellationScope.current();
    const { working } = await CancellationScope.nonCancellable(async () => {
      const scope = new CancellationScope();
      const restore = standInForChance(() => reenactment.playback.now, playing.random);
      const started = awaitableLater(scope.run(() => perform(recording)));
      const misfit = await playing.play().finally(restore);
      if (misfit) throw this.misfit(misfit);
      await this.note(reenactment.played);
      reenactment.playback.end();
      playing.accountForDropped();
      const data = { ...(orders.by !== undefined && { by: orders.by }) };
      run.effects.journal({ type: 'custom', visit: [...run.active][0]?.id ?? '', name: MIGRATED_EVENT, data });
      watchForResets();
      await SANDBOX.still();
      requests.releaseAnswers('moved');
      cancelRequested.catch(() => scope.cancel());
      return { working: started };
    });
    return working;
  }
}
