import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { createJiti } from 'jiti';
import { authorFrame } from '../core/blame.js';
import { AgentError, messageOf } from '../core/failure.js';
import * as temporalWorkflow from '@temporalio/workflow';
import * as config from '../config.js';
import * as polder from '../index.js';
import * as mcp from '../mcp.js';

export type ModuleExports = Record<string, unknown>;
export type Importer = (file: string) => Promise<ModuleExports>;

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
export async function createImporter(dir: string): Promise<Importer> {
  const parent = join(dir, 'polder-importer.ts');
  const virtualModules = {
    polder,
    'polder/config': config,
    'polder/mcp': mcp,
    '@temporalio/workflow': temporalWorkflow,
    ...(!hasOwnZod(parent) && { zod: await import('zod') }),
  };
  const jiti = createJiti(parent, { moduleCache: false, interopDefault: false, virtualModules });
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
