import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { createJiti, type TransformOptions } from 'jiti';
import { authorFrame } from '../../core/blame.js';
import { AgentError, messageOf } from '../../core/failure.js';
import * as temporalWorkflow from '@temporalio/workflow';
import * as config from '../../config.js';
import * as polder from '../../index.js';
import * as mcp from '../../mcp.js';
import { compileForNode } from './compile-for-node.js';
import { TYPESCRIPT_FILE } from './compiler-options.js';
import { moduleImports } from './module-imports.js';
import { isInPackage } from './resolve-import.js';
import { tsconfigFor, type Tsconfig } from './tsconfig.js';

export type ModuleExports = Record<string, unknown>;
export type Importer = (file: string) => Promise<ModuleExports>;

const IMPORTS = 'polder:imports';
/** jiti has no hook for resolving, so each file starts by replacing the two functions that jiti gave it. */
const PRELUDE = `"use strict"; [require, jitiImport] = require('${IMPORTS}')(__filename, require);`;
const EXTENSIONS = ['.js', '.mjs', '.cjs', '.jsx', '.ts', '.tsx', '.mts', '.cts'];

function hasOwnZod(parent: string): boolean {
  try {
    createRequire(parent).resolve('zod');
    return true;
  } catch {
    return false;
  }
}

/**
 * Imports an app's TypeScript in Node. Each importer evaluates a file once and anew, and gives it the
 * copy of Polder that is running.
 */
export async function createImporter(
  dir: string,
  tsconfig: Tsconfig = tsconfigFor(join(dir, 'agents.ts')),
  moreModules: Readonly<Record<string, unknown>> = {},
): Promise<Importer> {
  const parent = join(dir, 'polder-importer.ts');
  const virtualModules = {
    [IMPORTS]: moduleImports(tsconfig),
    // Next.js provides it, and code that a site shares with its tools often starts with it.
    'server-only': {},
    polder,
    'polder/config': config,
    'polder/mcp': mcp,
    '@temporalio/workflow': temporalWorkflow,
    ...moreModules,
    ...(!hasOwnZod(parent) && { zod: await import('zod') }),
  };
  const settings = { moduleCache: false, interopDefault: false, extensions: EXTENSIONS, virtualModules };
  // Only the second step is cached: the first depends on the tsconfig, which the cache does not see.
  const caching = createJiti(parent, settings);
  function transform(file: TransformOptions): { code: string } {
    const { filename = '' } = file;
    const isCompiled = isInPackage(filename) && !TYPESCRIPT_FILE.test(filename);
    return { code: isCompiled ? caching.transform(file) : PRELUDE + compileForNode(caching, tsconfig, file) };
  }
  const jiti = createJiti(parent, { ...settings, fsCache: false, transform });
  // Modules that one parent imports share their own imports.
  const { load } = (await jiti.evalModule('export const load = (file) => import(file);', {
    filename: parent,
    async: true,
  })) as { load: Importer };
  return async (file) => {
    try {
      return await load(file);
    } catch (error) {
      const frame = authorFrame((error as Partial<Error> | undefined)?.stack);
      const reason = messageOf(error).split('\nRequire stack:')[0]?.trim() ?? '';
      throw new AgentError(
        'InvalidApp',
        `${relative(dir, file)} failed to load: ${reason}${frame ? ` (${frame})` : ''}`,
        { cause: error },
      );
    }
  };
}
