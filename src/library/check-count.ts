import { AgentError } from '../core/failure.js';

export function checkCount(what: string, count: number, least = 1): void {
  if (Number.isInteger(count) && count >= least) return;
  throw new AgentError('InvalidGraph', `${what} is ${count}. Use a whole number from ${least}.`);
}
