// What all commands have in common: their options, and how a user types one.
import { resolve } from 'node:path';
import { shellWord } from './terminal/output.js';

/** What every command's action gets among its options. */
export interface CommonOptions {
  app: string;
  taskQueue?: string;
  json: boolean;
}

/** The one that started this command, if any did. */
export function packageManager(): string | undefined {
  return process.env.npm_config_user_agent?.split('/')[0];
}

/** Whoever came through a package manager has no `polder` on PATH. */
function launcher(): string {
  const manager = packageManager();
  if (manager === undefined) return 'polder';
  return manager === 'npm' ? 'npx polder' : `${manager} exec polder`;
}

/** A command as the user must type it to reach this app and task queue. */
export function commandLine({ app, taskQueue }: Omit<CommonOptions, 'json'>, ...words: string[]): string {
  const where = [
    ...(resolve(app) === process.cwd() ? [] : ['--app', app]),
    ...(taskQueue ? ['--task-queue', taskQueue] : []),
  ];
  return [launcher(), ...[...words, ...where].map(shellWord)].join(' ');
}
