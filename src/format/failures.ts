// How Temporal's failures read in Polder's terms, in a workflow, a client and a history alike.
import { failed, failureOf, messageOf, type Failure, type Result } from '../core/failure.js';
import { outcomeUnknown, type ToolEffect } from '../core/tool.js';
import type { RunUsage, Usage } from '../core/usage.js';
import type { ModelFailure } from './calls.js';
import type { StoredEntry } from './ledger.js';

export const RUN_CANCELLED: Readonly<Failure> = { code: 'Cancelled', message: 'The run was cancelled.' };

export const RUN_TIMED_OUT: Readonly<Failure> = {
  code: 'TimedOut',
  message: "The run reached Temporal's workflow timeout.",
};

export function runTerminated(reason: string | null | undefined): Failure {
  return { code: 'Cancelled', message: reason ? `The run was terminated: ${reason}` : 'The run was terminated.' };
}

/** The details of an `ApplicationFailure` that Polder made: the `Failure`, for a run its usage, and for a sub-agent its entries. */
export function ownDetails(error: unknown): [Failure?, RunUsage?, StoredEntry[]?] {
  const { details } = (error ?? {}) as { details?: [Partial<Failure>?] | null };
  return typeof details?.[0]?.code === 'string' ? (details as [Failure]) : [];
}

/** The failure that Polder put in an error's details, or else the error's own words. */
export function failureIn(error: unknown): Failure {
  const [own] = ownDetails(error);
  return own ? failureOf(own) : { code: 'NodeFailed', message: messageOf(error) };
}

/** What a node gets when Temporal gave up on a model's activity. */
export function unfinishedModelCall(model: string, reason: string): ReturnType<typeof failed> {
  const remedy = "Check the workers' logs, and resume the run.";
  return failed('ModelFailed', `The call to ${model} did not finish: ${reason}. ${remedy}`);
}

/** What a node gets when Temporal gave up on a tool's activity. */
export function unfinishedToolCall(tool: string, effect: ToolEffect, reason: string): Result<never> {
  if (effect === 'once') return outcomeUnknown(tool, `its worker did not report back (${reason})`);
  return failed('ToolFailed', `"${tool}" did not finish: ${reason}. Check the workers' logs.`);
}

export function subAgentGone(workflowId: string, reason: string): Failure {
  return { code: 'NodeFailed', message: `The sub-agent ${workflowId} ended without a result: ${reason}` };
}

/** What a node gets when no worker that took the call had its tool. */
export function toolNotDeployed(tool: string): Result<never> {
  return failed(
    'ToolFailed',
    `"${tool}" was not run, because the worker that got the call does not have it. Deploy it to every worker.`,
  );
}

/** What the attempts of a model activity reported, from its failure, its cancellation or its last heartbeat. */
export function lostUsageIn(cause: unknown): Usage | undefined {
  const { details, lastHeartbeatDetails } = (cause ?? {}) as {
    details?: ModelFailure[];
    lastHeartbeatDetails?: { lost?: Usage };
  };
  return details?.[0]?.usage ?? lastHeartbeatDetails?.lost;
}
