// The built command line, in a process of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';

const root = fileURLToPath(new URL('../..', import.meta.url));
export const cliFile = `${root}dist/cli/main.js`;

export interface CliOptions {
  /** The default is the project's root. */
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Written to stdin, which is then closed. */
  stdin?: string | Uint8Array;
}

/** The variables that point a command at the suite's server and a test's task queue. */
export function onSuiteServer(taskQueue: string) {
  return { TEMPORAL_ADDRESS: inject('temporalAddress'), POLDER_TASK_QUEUE: taskQueue };
}

/** Starts a program inside a test. It is killed when the test ends, if it is still running. */
export function startProgram(file: string, args: string[], { cwd = root, env, stdin }: CliOptions = {}) {
  const child = spawn(file, args, {
    cwd,
    // The file does not exist, which hides the machine's own Temporal profiles.
    env: { ...process.env, NO_COLOR: '1', TEMPORAL_CONFIG_FILE: `${root}test/no-profiles.toml`, ...env },
  });
  let stdout = '';
  let stderr = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text));
  child.stdin.on('error', () => undefined);
  if (stdin !== undefined) child.stdin.end(stdin);
  const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, stdout, stderr }));
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, stdout: () => stdout, stderr: () => stderr, ended };
}

/** Starts `polder`, and leaves its stdin open. */
export function startPolder(args: string[], options?: CliOptions) {
  return startProgram(process.execPath, [cliFile, ...args], options);
}

/** Runs `polder` to its end. */
export function polder(args: string[], options?: CliOptions) {
  return startPolder(args, { stdin: '', ...options }).ended;
}
