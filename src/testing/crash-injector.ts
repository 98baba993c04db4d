// Fails one activity the way a dead worker does, without the wait for its heartbeat timeout.
import { ApplicationFailure, type Info } from '@temporalio/activity';
import type { ActivityInterceptorsFactory } from '@temporalio/worker';
import type { ToolEffect } from '../core/tool.js';
import { decodeValue } from '../core/values.js';
import type { ToolInput } from '../format/calls.js';
import { ACTIVITY } from '../format/names.js';

/** One activity of a run, named so that it can be found in another run of the same agent. */
export interface Boundary {
  /** A tool's name, or one of Polder's own activities, such as `polder.model`. */
  activity: string;
  agent: string;
  /** The path of the node. */
  node: string;
  /** Among that node's calls of this activity, from 1. */
  ordinal: number;
}

/** The worker dies `before` an activity does its work, or `after` that and before it reports back. */
export interface Crash extends Boundary {
  kind: 'crash';
  when: 'before' | 'after';
}

/** One execution of a tool that changes something. */
export interface ToolExecution {
  tool: string;
  effect: Exclude<ToolEffect, 'read'>;
  args: unknown;
  idempotencyKey: string;
}

/** What the worker did in one run. */
export class WorkerLog {
  readonly boundaries: Boundary[] = [];
  readonly executions: ToolExecution[] = [];
  /** The activity that the crash hit, once it has. */
  crashed: { effect?: ToolEffect } | undefined;
  private lostReply: { key?: string; output: unknown } | undefined;

  /** With `instead`, that is done at the crash's boundary, and the activity then runs as usual. */
  constructor(
    private readonly crash: Crash | undefined = undefined,
    private readonly instead?: () => Promise<unknown>,
  ) {}

  /** Notes a first attempt, and tells whether it is the one to crash. */
  private isTarget({ attempt, activityType: activity, workflowType: agent = '' }: Info, node = ''): boolean {
    if (attempt > 1) return false;
    const same = (other: Boundary): boolean =>
      other.activity === activity && other.agent === agent && other.node === node;
    const ordinal = this.boundaries.filter(same).length + 1;
    this.boundaries.push({ activity, agent, node, ordinal });
    return this.crash !== undefined && same(this.crash) && this.crash.ordinal === ordinal;
  }

  async execute(info: Info, input: Partial<ToolInput>, work: () => Promise<unknown>): Promise<unknown> {
    const { node, key, args } = input;
    // A recall names its tool's effect, and runs no tool.
    const effect = info.activityType === ACTIVITY.recall ? undefined : input.effect;
    const isTarget = this.isTarget(info, node);
    if (isTarget) await this.instead?.();
    const when = isTarget && !this.instead ? this.crash?.when : undefined;
    if (when) this.crashed = { effect };
    // The model says the same again, so that a list of replies stays in step.
    if (this.lostReply && this.lostReply.key === key) return this.lostReply.output;
    if (when !== 'before') {
      if (key && effect && effect !== 'read')
        this.executions.push({ tool: info.activityType, effect, args: decodeValue(args), idempotencyKey: key });
      if (!when) return work();
      const output = await work().catch(() => undefined);
      if (output && info.activityType === ACTIVITY.model) this.lostReply = { key, output };
    }
    throw ApplicationFailure.create({ type: 'Crash', message: 'a crash was injected', nextRetryDelay: 1 });
  }
}

export function crashInterceptor(current: () => WorkerLog): ActivityInterceptorsFactory {
  return ({ info }) => ({
    inbound: { execute: (input, next) => current().execute(info, input.args[0] ?? {}, () => next(input)) },
  });
}
