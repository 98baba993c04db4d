import type { App } from '../app/load-app.js';
import type { AgentClient } from '../client/agent-client.js';
import type { PolderConfig } from '../config.js';
import type { CommonOptions } from './command.js';

/** A command's connection to a server. */
export interface Session {
  /** `client.client` is Temporal's own, with the configuration's data converter. */
  readonly client: AgentClient;
  readonly config: PolderConfig;
  /** `configured` is the user's own server, `dev` has the worker of `polder dev` or `polder worker`, and `embedded` ends with the command. */
  readonly server: 'configured' | 'dev' | 'embedded';
  readonly uiUrl?: string;
  /** Aborts on Ctrl-C, and when the embedded server or the command's worker fails. */
  readonly signal: AbortSignal;
  /**
   * Sees to it that a worker polls the task queue: starts one for the command's duration, or, on a
   * configured server, throws `NoWorker` if there is none.
   */
  needWorker(taskQueue?: string): Promise<void>;
  /** A command as the user must type it to reach this app and queue: `commandLine('watch', id)`. */
  commandLine(...words: string[]): string;
}

export interface SessionNeeds {
  /** Calls `needWorker` first. Queries, updates and progress need a worker; reading a history does not. */
  worker?: boolean;
  /** The app, if the command has loaded it already. */
  app?: App;
  /** Called if the worker will be the command's own, before any server is started. It may throw. */
  beforeOwnWorker?: () => void;
}

/** Gives a command the configured server, or else that of `polder dev`, or else the embedded one. */
export async function withSession<T>(
  options: CommonOptions,
  needs: SessionNeeds,
  use: (session: Session) => Promise<T>,
): Promise<T> {
  const { runSession } = await import('./run-session.js');
  return runSession(options, needs, use);
}
