// Where an error comes from: its node, and the part of its stack that is the app's author's.
import { AgentError, messageOf } from './failure.js';

const FRAME = /^\s+at (?:.*? \()?(?:file:\/\/)?(.+?):(\d+):\d+\)?$/;
/** A stack also holds the message, which may be anyone's text, and FRAME's time grows with the square of a line. */
const MAX_FRAME_CHARACTERS = 2000;

export function framesOf(stack: unknown): { file: string; line: string }[] {
  return (typeof stack === 'string' ? stack.split('\n') : []).flatMap((text) => {
    const [, file, line] = (text.length <= MAX_FRAME_CHARACTERS ? FRAME.exec(text) : null) ?? [];
    return file && line ? [{ file, line }] : [];
  });
}

/** Polder's folder, with its last slash, as the first frame of the stack that is in `src/<folder>` spells it. */
function polderRootIn(stack: unknown, folder: string): string | undefined {
  const pattern = new RegExp(String.raw`^(.*[/\\])(?:src|dist)[/\\]${folder}[/\\]`);
  return framesOf(stack).flatMap(({ file }) => pattern.exec(file)?.[1] ?? [])[0];
}

/** Workflow code has no other way to learn where Polder is. */
const ownRoot = (): string | undefined => polderRootIn(new Error().stack, 'core');

export function isAuthorsFile(file: string, polderRoot: string | undefined = ownRoot()): boolean {
  const isPolders = ['src', 'dist'].some((folder) => polderRoot && file.startsWith(polderRoot + folder));
  return !isPolders && !/node_modules|^node:|^webpack|workflow-bundle/.test(file);
}

/** The innermost `file:line` of a stack that is the author's. */
export function authorFrame(stack: unknown): string | undefined {
  const polderRoot = ownRoot();
  const frame = framesOf(stack).find(({ file }) => isAuthorsFile(file, polderRoot));
  return frame && `${frame.file}:${frame.line}`;
}

/** The author's lines of a recorded stack. A worker in a container may have had Polder in another folder than here. */
export function authorLines(stack: string): string[] {
  const polderRoot = polderRootIn(stack, 'interpreter') ?? ownRoot();
  const lines = stack.split('\n').filter((line) => /^\s+at /.test(line));
  return lines.filter((line) => isAuthorsFile(framesOf(line)[0]?.file ?? line, polderRoot));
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
