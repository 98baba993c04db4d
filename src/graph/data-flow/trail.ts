// The paths that lead to a point of a graph. All keys share them, and one key's is read out only for a finding.
import { NO_KEYS, overlap, type Keys } from './keys.js';

/** Why a key is absent and what to do, where there is more to say than that nothing wrote it. */
export type Cause = string | ((key: Keys) => string);

/** The last thing that happened on the way. */
export interface Trail {
  /** A function where keys have come by different paths. */
  readonly earlier?: Trail | ((key: Keys) => Trail);
  readonly step?: string;
  /** Those to which the cause or the doubt applies. */
  readonly keys?: Keys;
  readonly cause?: Cause;
  readonly doubt?: string;
}

/** The path on which a key fares worst, and the latest that was said about the key there. */
export function retrace(trail: Trail, key: Keys): { steps: string[]; cause?: string; doubt?: string } {
  const steps: string[] = [];
  let cause: Cause | undefined;
  let doubt: string | undefined;
  for (let at: Trail | undefined = trail; at; at = typeof at.earlier === 'function' ? at.earlier(key) : at.earlier) {
    if (at.step !== undefined) steps.push(at.step);
    if (!cause && at.cause && overlap(at.keys ?? NO_KEYS, key)) cause = at.cause;
    if (!doubt && at.doubt && overlap(at.keys ?? NO_KEYS, key)) doubt = at.doubt;
  }
  return { steps: steps.reverse(), cause: typeof cause === 'function' ? cause(key) : cause, doubt };
}
