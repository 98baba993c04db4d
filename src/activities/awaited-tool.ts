import { ApplicationFailure, Context } from '@temporalio/activity';
import type { RunnableTool } from './execute-tool.js';

/** With these waits that takes about a minute, and stays within the attempts of Polder's own activities. */
const MAX_ATTEMPTS = 18;
const WAIT_STEP_MS = 400;

/** In a rolling deploy another worker may have the tool, so Temporal is asked to try again before it counts as missing. */
export function awaitedTool(tools: ReadonlyMap<string, RunnableTool>, name: string): RunnableTool | undefined {
  const { attempt } = Context.current().info;
  if (tools.has(name) || attempt >= MAX_ATTEMPTS) return tools.get(name);
  throw ApplicationFailure.create({
    type: 'NotFoundError',
    message: `This worker has no tool "${name}".`,
    nextRetryDelay: attempt * WAIT_STEP_MS,
  });
}
