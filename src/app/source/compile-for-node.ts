// One of the app's files as code that jiti can run. swc gives it TypeScript's meaning, and jiti's Babel turns its imports into calls.
import { SourceMap, type SourceMapPayload } from 'node:module';
import { stripVTControlCharacters } from 'node:util';
import { transformSync, type Output } from '@swc/core';
import type { Jiti, TransformOptions } from 'jiti';
import { messageOf } from '../../core/failure.js';
import { swcOptions } from './compiler-options.js';
import { withEnumValues } from './const-enums.js';
import type { Tsconfig } from './tsconfig.js';

interface BabelNode {
  loc?: Record<'start' | 'end', { line: number; column: number }> | null;
}

interface Babel {
  types: { traverseFast(root: BabelNode, visit: (node: BabelNode) => void): void };
}

/** A Babel plugin that puts each piece of code back on the author's line. Node applies no source map to what jiti runs. */
function onAuthorsLines(map: string): (babel: Babel) => object {
  return ({ types }) => ({
    pre({ ast }: { ast: BabelNode }) {
      const sources = new SourceMap(JSON.parse(map) as SourceMapPayload);
      types.traverseFast(ast, (node) => {
        if (!node.loc) return;
        const entry = sources.findEntry(node.loc.start.line - 1, node.loc.start.column);
        const start = 'originalLine' in entry && { line: entry.originalLine + 1, column: entry.originalColumn };
        node.loc = start ? { start, end: start } : null;
      });
    },
  });
}

/** What swc says of a syntax error, without its drawing of the line. */
function syntaxProblem(message: string): string | undefined {
  const [, reason, place] = /^\s*[x×] (.+)\n[^]*?\[(.+:\d+):\d+\]/m.exec(message) ?? [];
  return reason && `${reason} (${place})`;
}

function toJavaScript(tsconfig: Tsconfig, filename: string, source: string): Output {
  try {
    return transformSync(withEnumValues(filename, source), {
      ...swcOptions(tsconfig, filename, source, 'es2022'),
      filename,
    });
  } catch (cause) {
    const error = new SyntaxError(syntaxProblem(stripVTControlCharacters(messageOf(cause))) ?? messageOf(cause));
    // The message has the place. The stack would name the file that imports it.
    throw Object.assign(error, { stack: '' });
  }
}

export function compileForNode(jiti: Jiti, tsconfig: Tsconfig, file: TransformOptions): string {
  const { filename = '', source, async } = file;
  const { code, map = '' } = toJavaScript(tsconfig, filename, source);
  return jiti.transform({
    filename,
    async,
    // jiti caches by this text, and the map decides the result too.
    source: `${code.replace(/^#!/, '//')}\n// ${(JSON.parse(map) as SourceMapPayload).mappings}`,
    // What `require` gives has no `default` of its own.
    interopDefault: !async,
    babel: { comments: false, plugins: [onAuthorsLines(map)] },
  });
}
