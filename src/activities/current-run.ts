import { Context } from '@temporalio/activity';
import type { WorkflowHandle } from '@temporalio/client';
import type { RunRef } from '../contracts/calls.js';
import { AgentError } from '../contracts/failure.js';

/** The run that scheduled the current activity. */
export function currentRun(): RunRef {
  const { workflowExecution, activityType } = Context.current().info;
  if (!workflowExecution)
    throw new AgentError('InvalidInput', `The activity ${activityType} runs only inside an agent.`);
  return workflowExecution;
}

export function currentRunHandle(): WorkflowHandle {
  const { workflowId, runId } = currentRun();
  return Context.current().client.workflow.getHandle(workflowId, runId);
}
