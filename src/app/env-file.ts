import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { AgentError, messageOf } from '../core/failure.js';
import { decodeText } from '../host/files.js';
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
