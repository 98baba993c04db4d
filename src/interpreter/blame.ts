import { AgentError, messageOf } from '../core/failure.js';
import { authorFrame } from '../core/stack.js';

/** Whatever a node threw, as an error with a code and the innermost node's path. */
export function blame(thrown: unknown, node?: string): AgentError {
  if (thrown instanceof AgentError) {
    if (thrown.node !== undefined) return thrown;
    // A copy, because an author may throw one error object from several nodes.
    const placed = new AgentError(thrown.code, thrown.message, {
      node,
      ...('cause' in thrown && { cause: thrown.cause }),
    });
    placed.stack = thrown.stack;
    return placed;
  }
  const stack = (thrown as Partial<Error> | null | undefined)?.stack;
  const frame = authorFrame(stack);
  const error = new AgentError('NodeFailed', messageOf(thrown) + (frame ? ` (${frame})` : ''), { node, cause: thrown });
  if (typeof stack === 'string') error.stack = stack;
  return error;
}
