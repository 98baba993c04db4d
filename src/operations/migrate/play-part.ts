// Plays one agent's part of a migration in memory, by the rules that the run itself will go by. No write is made.
import type { App } from '../../app/load-app.js';
import { blame } from '../../core/blame.js';
import { describeFailure, failureOf, type Failure } from '../../core/failure.js';
import type { RunInfo } from '../../core/tool.js';
import { runInfoOf } from '../../format/calls.js';
import { FORMAT } from '../../format/names.js';
import type { MadeCall, MigrationOrders, Recording } from '../../format/recording.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import { withinLimits } from '../../interpreter/lifecycle.js';
import { SwitchedEffects } from '../../interpreter/reenactment/effects.js';
import { Migration, startFrom } from '../../interpreter/reenactment/migration.js';
import { misfit } from '../../interpreter/reenactment/misfits.js';
import type { CallOf } from '../../interpreter/reenactment/reenactment.js';
import { runAgent } from '../../interpreter/run-agent.js';
import { Run, type RunSettings } from '../../interpreter/run.js';
import { inThePresent, withChance } from '../../memory/chance.js';
import { withHarmlessRejections } from '../../memory/harmless-rejections.js';
import { MemoryScheduler } from '../../memory/scheduler.js';
import { memoryStage, silentEffects } from '../../memory/stage.js';

export interface Setting {
  readonly app: App;
  readonly orders: MigrationOrders;
  /** Without it, a branch stops at its first new call. */
  readonly make?: (call: CallOf<'model' | 'read'>, run: RunInfo) => Promise<MadeCall> | undefined;
}

/** A run, or one of the sub-agents that it waits for. */
export interface Part {
  readonly agent: AgentDefinition;
  readonly recording: Recording;
  readonly settings: Omit<RunSettings, 'format'>;
}

export interface PlayedPart {
  readonly run: Run;
  readonly migration: Migration;
  /** Why the code cannot take over. */
  readonly failure?: Failure;
}

export async function playPart(setting: Setting, { agent, recording, settings }: Part): Promise<PlayedPart> {
  const { app, orders, make } = setting;
  const scheduler = new MemoryScheduler();
  const switched = new SwitchedEffects(silentEffects(scheduler, app.tools));
  const run = new Run(agent, switched.effects, { ...settings, format: FORMAT, extension: recording.extension });
  let unmade: Failure | undefined;
  const migration: Migration = new Migration(run, recording, orders, memoryStage(scheduler), {
    writes: 'guessed',
    make(call) {
      const making = make && inThePresent(() => make(call, runInfoOf(run.owner)));
      making?.catch((error: unknown) => {
        unmade ??= { ...failureOf(blame(error)), node: call.site.node };
        playback.stop();
      });
      return making ?? 'never';
    },
  });
  const { playback } = migration.reenactment;
  switched.play(migration.reenactment, run);

  let failure: Failure | undefined;
  async function play(): Promise<Failure | undefined> {
    const working = scheduler.cancellable(() =>
      withinLimits(run, undefined, () => runAgent(run, startFrom(recording))),
    );
    working.result.catch((error: unknown) => {
      if (migration.rules.isGuessing) migration.rules.isCutShort = true;
      else failure = failureOf(blame(error));
    });
    return migration.play();
  }
  const chance = { now: () => playback.now, random: migration.random };
  const refusal = await withChance(chance, () => withHarmlessRejections(() => scheduler.isCurrent, play));
  const fails =
    failure &&
    misfit(
      failure.node ?? agent.strategy.name,
      `The run would fail with ${describeFailure({ ...failure, node: undefined })}`,
    );
  return { run, migration, failure: unmade ?? fails ?? refusal };
}
