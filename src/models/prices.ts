import type { Usage } from '../core/usage.js';
import type { Prices } from './models-config.js';

/** The usage with its cost, if the prices are known. */
export function withCost(usage: Usage, prices: Prices | undefined): Usage {
  if (!prices) return usage;
  const { inputTokens, outputTokens, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
  const { input, output, cachedInput = input, cacheWrite = input } = prices;
  const plainInput = Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens);
  const perMillion =
    plainInput * input + cachedInputTokens * cachedInput + cacheWriteTokens * cacheWrite + outputTokens * output;
  return { ...usage, cost: perMillion / 1e6 };
}
