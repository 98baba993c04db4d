/** What one model call used. Cached tokens are part of the input, and reasoning tokens of the output. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cachedInputTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  /** Present when the configuration gives the model's prices. */
  cost?: number;
}

/** The sum over several model calls. */
export interface UsageTotal extends Usage {
  modelCalls: number;
}

/** What a run has used: in all, by model id and by node path. */
export interface RunUsage {
  total: UsageTotal;
  byModel: Record<string, UsageTotal>;
  byNode: Record<string, UsageTotal>;
}

/** What a run may use, over all branches and sub-agents. It is checked before each model call. */
export interface Budget {
  modelCalls?: number;
  tokens?: number;
  /** In the currency of the configured prices. */
  cost?: number;
}

/** What `resume` has added to a run's limits, in all. */
export interface Extension extends Budget {
  iterations?: number;
  timeoutMs?: number;
}

export const NO_USAGE: Readonly<UsageTotal> = { modelCalls: 0, inputTokens: 0, outputTokens: 0 };

export function addUsage<Sum extends Usage>(total: Sum, more: Partial<UsageTotal>): Sum {
  const sum: Partial<UsageTotal> = { ...total };
  for (const field of Object.keys(more) as (keyof UsageTotal)[]) {
    const amount = more[field];
    if (amount !== undefined) sum[field] = (sum[field] ?? 0) + amount;
  }
  return sum as Sum;
}

/** Undefined if neither was reported. */
export function bothUsages(one: Usage | undefined, other: Usage | undefined): Usage | undefined {
  return one && other ? addUsage(one, other) : (one ?? other);
}

function sumByName(tables: readonly Record<string, UsageTotal>[]): Record<string, UsageTotal> {
  const sums = new Map<string, UsageTotal>();
  for (const [name, used] of tables.flatMap((table) => Object.entries(table)))
    sums.set(name, addUsage(sums.get(name) ?? NO_USAGE, used));
  return Object.fromEntries(sums);
}

export function sumOfRuns(parts: readonly (RunUsage | undefined)[]): RunUsage {
  const usages = parts.filter((part) => part !== undefined);
  return {
    total: usages.reduce((sum, { total }) => addUsage(sum, total), NO_USAGE),
    byModel: sumByName(usages.map(({ byModel }) => byModel)),
    byNode: sumByName(usages.map(({ byNode }) => byNode)),
  };
}

/** A sub-agent's usage, with its nodes under the one that ran it. */
export function placedUnder(node: string, usage: RunUsage): RunUsage {
  const byNode = Object.entries(usage.byNode).map(([path, used]) => [`${node}/${path}`, used] as const);
  return { ...usage, byNode: Object.fromEntries(byNode) };
}

/** Of one model call. */
export function usageAt(node: string, model: string, used: Usage | undefined): RunUsage {
  const total = addUsage(NO_USAGE, { modelCalls: 1, ...used });
  return { total, byModel: { [model]: total }, byNode: { [node]: total } };
}
