// What a scenario reports.

export interface Figure {
  work: string;
  unit: string;
  value: number;
  /** What it is compared with, measured in the same run. */
  peer?: { name: string; value: number };
  /** Bounds the ratio to the peer if there is one, and otherwise the value. */
  goal?: { atMost: number } | { atLeast: number };
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

/** The median of each measurement. They take turns, so that a drift of the machine hits all alike. */
export async function medians<const Measures extends readonly (() => Promise<number>)[]>(
  samples: number,
  ...measures: Measures
) {
  const values = measures.map((): number[] => []);
  for (let sample = 0; sample < samples; sample++)
    for (const [index, measure] of measures.entries()) values[index]!.push(await measure());
  return values.map(median) as { [Index in keyof Measures]: number };
}

/** Milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function judged(figure: Figure): Figure & { ratio?: number; holds?: boolean } {
  const { value, peer, goal } = figure;
  const ratio = peer && value / peer.value;
  const holds = goal && ('atMost' in goal ? (ratio ?? value) <= goal.atMost : (ratio ?? value) >= goal.atLeast);
  return { ...figure, ratio, holds };
}

const shown = (value: number) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export function describeFigure(figure: Figure): string {
  const { work, unit, value, peer, goal, ratio, holds } = judged(figure);
  const bound = goal && ('atMost' in goal ? `at most ${shown(goal.atMost)}` : `at least ${shown(goal.atLeast)}`);
  return [
    `${work}: ${shown(value)} ${unit}`,
    peer && `${peer.name}: ${shown(peer.value)} ${unit}, ratio ${shown(ratio!)}`,
    bound && `goal ${bound}: ${holds ? 'holds' : 'MISSED'}`,
  ]
    .filter(Boolean)
    .join(' | ');
}
