// Which files of a folder make up an app, and its .env file.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { AgentError, messageOf } from '../core/failure.js';
import { decodeText } from '../host/files.js';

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

import dotenv from 'dotenv';

/** What each file has put into the environment, which a later reading of it may change. */
const loaded = new Map<string, Record<string, string>>();

/** The variables of a .env file. Python's virtual environments are often a folder of that name, which has none. */
function readEnvFile(file: string): Record<string, string> {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found || found.isDirectory()) return {};
    return dotenv.parse(decodeText(readFileSync(file)));
  } catch (error) {
    throw new AgentError('InvalidConfig', `${file} cannot be read: ${messageOf(error)}. Check its permissions.`);
  }
}

/** Adds the variables of the folder's .env file to the environment. Those that are set already win. */
export function loadEnvFile(dir: string, env: NodeJS.ProcessEnv = process.env): void {
  const file = resolve(dir, '.env');
  const variables = Object.entries(readEnvFile(file));
  for (const [name, value] of Object.entries(loaded.get(file) ?? {})) if (env[name] === value) delete env[name];
  const added = Object.fromEntries(variables.filter(([name]) => env[name] === undefined));
  loaded.set(file, added);
  Object.assign(env, added);
}
