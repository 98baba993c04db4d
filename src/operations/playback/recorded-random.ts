// The random numbers that a run drew. No history holds them, but their seeds follow from its run ids.
import { workflowRandom } from '../../host/worker-internals.js';
import { migrationRandom } from '../../interpreter/reenactment/migration.js';
import type { Seed, WholeRecording } from '../../record/whole-recording.js';

export function recordedRandom({ seeds, base }: WholeRecording, now: () => number): () => number {
  const streams = new Map<Seed, () => number>();
  return () => {
    const seed = (seeds.findLast(({ at }) => at <= now()) ?? seeds[0]) as Seed;
    const stream =
      streams.get(seed) ??
      ('runId' in seed ? workflowRandom(seed.runId) : migrationRandom(seed.migration, base.workflowId));
    streams.set(seed, stream);
    return stream();
  };
}
