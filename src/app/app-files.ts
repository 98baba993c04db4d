// Which files of a folder make up an app.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { AgentError } from '../core/failure.js';

const EXTENSIONS = ['.ts', '.js'];
const SKIPPED_FOLDER = /^(\..*|node_modules|dist|build|coverage|test|tests|__tests__)$/;
const NOT_A_MODULE = /\.(d|test|spec)\.[tj]s$/;

export interface AppFiles {
  readonly dir: string;
  readonly agentsFile: string;
  readonly toolFiles: readonly string[];
}

/** `agents.ts` if there is one, and otherwise `agents.js`. */
export function findModule(dir: string, name: string): string | undefined {
  return EXTENSIONS.map((extension) => join(dir, name + extension)).find((file) => existsSync(file));
}

export function isSkippedFolder(name: string): boolean {
  return SKIPPED_FOLDER.test(name);
}

export function isNamedForTools(file: string): boolean {
  return /(^|[./\\])tools\.[tj]s$/.test(file);
}

function findToolFiles(dir: string, underTools: boolean): string[] {
  const entries = readdirSync(dir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) {
      const isOtherApp = findModule(path, 'agents') !== undefined;
      return isSkippedFolder(entry.name) || isOtherApp ? [] : findToolFiles(path, underTools || entry.name === 'tools');
    }
    const stem = /^(.+)\.[tj]s$/.exec(entry.name)?.[1];
    if (stem === undefined || NOT_A_MODULE.test(entry.name) || findModule(dir, stem) !== path) return [];
    return underTools || isNamedForTools(entry.name) ? [realpathSync(path)] : [];
  });
}

export function findAppFiles(folder: string): AppFiles {
  const agentsFile = findModule(resolve(folder), 'agents');
  if (!agentsFile) {
    throw new AgentError(
      'InvalidApp',
      `There is no agents.ts in ${resolve(folder)}. Name the app's folder with --app, or make an app with "polder init".`,
    );
  }
  const dir = realpathSync(folder);
  return { dir, agentsFile: realpathSync(agentsFile), toolFiles: findToolFiles(dir, false) };
}
