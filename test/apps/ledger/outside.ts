// The world outside the worker, for one run.
import type { ToolContext } from 'polder';

export interface Payment {
  run: string;
  amount: number;
  memo?: string;
}

type Hook = (args: Payment, ctx: ToolContext) => unknown;

export class Outside {
  /** What has taken effect, such as `pay 10` and `undo pay 10`. */
  readonly effects: string[] = [];
  /** The idempotency key of each. */
  readonly keys: string[] = [];
  /** By a tool's name, or by `undo` or `verify` and the name: what happens before its effect, and after it. */
  before: Record<string, Hook> = {};
  after: Record<string, Hook> = {};

  async act(name: string, args: Payment, ctx: ToolContext) {
    await this.before[name]?.(args, ctx);
    this.effects.push(`${name} ${args.amount}`);
    this.keys.push(ctx.idempotencyKey);
    await this.after[name]?.(args, ctx);
  }
}

export function throwing(error: unknown) {
  return () => {
    throw error;
  };
}

/** As `fetch` reports it. */
export const loseConnection = throwing(new TypeError('fetch failed', { cause: { code: 'ECONNRESET' } }));

export function untilAborted(_args: unknown, { signal }: ToolContext) {
  return new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}

declare module 'polder' {
  interface ToolDependencies {
    outsides: Map<string, Outside>;
  }
}
