// One agent's part in a migration, up to where its record runs out. A plan and the migrated run both play it.
import type { Failure } from '../../core/failure.js';
import { hashJson } from '../../core/hash.js';
import { NO_USAGE, sumOfRuns } from '../../core/usage.js';
import { decodeValue } from '../../core/values.js';
import { addressHash } from '../../format/mailbox.js';
import { usageOfReply, usageOfStep } from '../../format/recorded-usage.js';
import { isOpen, type MigrationOrders, type Opening, type Recording } from '../../format/recording.js';
import { Renames } from '../../graph/renames.js';
import type { RunStart } from '../run-agent.js';
import type { Run } from '../run.js';
import { restoreTranscripts } from '../saved-state.js';
import { MigrationRules, type NewCalls } from './migration-rules.js';
import type { Stage } from './playback.js';
import { Reenactment } from './reenactment.js';

export function startFrom({ input, storage, state }: Opening): RunStart {
  return state ? { state, transcripts: restoreTranscripts(state.links) } : { input: decodeValue(input), storage };
}

/** The same numbers for the same seed. */
export function migrationRandom(ordersSeed: string, workflowId: string): () => number {
  const seed = `${ordersSeed} ${workflowId}`;
  let drawn = 0;
  return () => Number.parseInt(hashJson([seed, drawn++]).slice(0, 13), 16) / 2 ** 52;
}

export class Migration {
  readonly reenactment: Reenactment;
  readonly rules: MigrationRules;
  readonly random: () => number;

  constructor(
    private readonly run: Run,
    recording: Recording,
    orders: MigrationOrders,
    stage: Stage,
    newCalls: NewCalls,
  ) {
    run.migrationSeed = orders.seed;
    this.reenactment = new Reenactment({ ...recording, ticks: [...recording.ticks, orders.at] }, stage, (own) => {
      return new MigrationRules(own, new Renames(run.agent.strategy), orders, newCalls);
    });
    this.rules = this.reenactment.rules as MigrationRules;
    this.random = migrationRandom(orders.seed, recording.base.workflowId);
  }

  /** For a run that has been started. It resolves with the reason why the code cannot take over, if there is one. */
  async play(): Promise<Failure | undefined> {
    await this.reenactment.play(this.run);
    return this.rules.finalMisfit(this.run.ledger.book);
  }

  /** What the new code did not come to was still paid for, taken or asked. */
  accountForDropped(): void {
    const { run } = this;
    const { script, recording } = this.reenactment;
    const meter = { total: NO_USAGE };
    const dropped = script.untaken;
    run.absorb(meter, sumOfRuns([recording.droppedUsage, ...dropped.map(usageOfStep)]));
    for (const step of script.played.keys())
      if (step.kind === 'model' && step.cancelled) run.spend(meter, step.node, step.model, { ...usageOfReply(step) });
    for (const step of dropped) {
      if (step.kind === 'event' && step.turn !== undefined) {
        const place = addressHash(step.address);
        run.eventTurns.set(place, Math.max(step.turn, run.eventTurns.get(place) ?? 0));
      }
      if ((step.kind === 'question' || step.kind === 'approval') && isOpen(step))
        run.effects.journal({ type: 'answered', visit: step.id, requestId: step.request.id, outcome: 'withdrawn' });
    }
  }
}
