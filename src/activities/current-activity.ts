import { Context } from '@temporalio/activity';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { AgentError } from '../core/failure.js';
import type { RunInfo, ToolContext } from '../core/tool.js';
import { runInfoOf, type ActivityInput, type SegmentRef } from '../format/calls.js';
import type { SegmentLocator } from '../record/histories.js';
import { readSegment, serverStore, type Segment } from '../record/segment.js';
import { patient } from '../host/patient-client.js';

/** The run that scheduled the current activity. */
export function currentRun(): SegmentRef {
  const { workflowExecution, activityType } = Context.current().info;
  if (!workflowExecution)
    throw new AgentError('InvalidInput', `The activity ${activityType} runs only inside an agent.`);
  return workflowExecution;
}

export function currentClient(): Client {
  return patient(Context.current().client);
}

export function currentRunHandle(): WorkflowHandle {
  const { workflowId, runId } = currentRun();
  return currentClient().workflow.getHandle(workflowId, runId);
}

/** A segment from the server that the current activity came from. */
export function readOwnSegment(locator: SegmentLocator): Promise<Segment | undefined> {
  return readSegment(serverStore(currentClient()), locator);
}

/** What a worker gives every tool. */
export type ToolSupplies = Pick<ToolContext, 'dependencies' | 'files'>;

export function runInfo({ owner }: ActivityInput): RunInfo {
  return runInfoOf({ runId: currentRun().workflowId, ...owner });
}

export function toolContext(input: ActivityInput, idempotencyKey: string, supplies: ToolSupplies): ToolContext {
  const { info, cancellationSignal: signal } = Context.current();
  return { ...runInfo(input), idempotencyKey, attempt: info.attempt, signal, ...supplies };
}
