import { AgentError, messageOf } from '../core/failure.js';

const FRAME = /^\s+at (?:.*? \()?(?:file:\/\/)?(.+?):(\d+):\d+\)?$/;

function framesOf(stack: unknown): { file: string; line: string }[] {
  return (typeof stack === 'string' ? stack.split('\n') : []).flatMap((text) => {
    const [, file, line] = FRAME.exec(text) ?? [];
    return file && line ? [{ file, line }] : [];
  });
}

/** The innermost `file:line` of a stack that is neither Polder's nor a dependency's. */
export function authorFrame(stack: unknown): string | undefined {
  const ownRoot = /^(.*[/\\])(?:src|dist)[/\\]interpreter[/\\]/.exec(framesOf(new Error().stack)[0]?.file ?? '')?.[1];
  const isOwn = (file: string): boolean =>
    ['src', 'dist'].some((folder) => ownRoot && file.startsWith(ownRoot + folder));
  const frame = framesOf(stack).find(({ file }) => !/node_modules|^node:|workflow-bundle/.test(file) && !isOwn(file));
  return frame && `${frame.file}:${frame.line}`;
}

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
