import type { AgentClient } from '../client/agent-client.js';
import { AgentError } from '../core/failure.js';
import type { Awaitable } from '../core/json.js';
import { AppAtHand } from './app-at-hand.js';
import { serve } from './serve.js';
import { ServerSource } from './sources/server-source.js';
import { OpenStreams } from './streams.js';
import { User, type HttpUser } from './user.js';

/** Settings of a handler. */
export interface HandlerOptions {
  client: AgentClient;
  /** Who asks. `undefined` gives 401. To read the body here, read that of `request.clone()`. */
  authenticate(request: Request): Awaitable<HttpUser | undefined>;
  /** The only agents that are listed and can be started. The default is those of `app`. With neither, a user can start any workflow of the task queue. */
  agents?: readonly string[];
  /** The app's folder. With it inputs are checked before a start, and there are graphs, schemas, steps and migration plans. */
  app?: string;
  /** What comes before `/api` in the paths that the handler gets, such as `/ops`. */
  basePath?: string;
  /** Serves the studio, or its inbox alone, at `basePath`. */
  page?: 'studio' | 'inbox';
  /** The address of Temporal UI, for links to it. */
  temporalUi?: string;
}

function problemWith({
  client,
  authenticate,
  basePath = '',
  page,
  agents = [],
}: Partial<HandlerOptions>): string | undefined {
  if (typeof authenticate !== 'function') return 'authenticate, a function that gives the user of a request';
  if (typeof client?.get !== 'function') return 'client, an AgentClient';
  if (!/^(\/[\w.~-]+)*\/?$/.test(basePath)) return 'basePath to be a path such as "/ops"';
  if (![undefined, 'studio', 'inbox'].includes(page)) return 'page to be "studio" or "inbox"';
  return Array.isArray(agents) ? undefined : 'agents to be a list of names';
}

/** A fetch-style handler of the HTTP API. It keeps nothing that another replica would need. */
export function createHandler(options: HandlerOptions): (request: Request) => Promise<Response> {
  const problem = problemWith(options ?? {});
  if (problem) throw new AgentError('InvalidConfig', `createHandler needs the option ${problem}.`);
  const { client, agents, app, basePath, page, temporalUi } = options;
  const site = { source: new ServerSource(client), app: new AppAtHand(app), streams: new OpenStreams() };

  async function identify(request: Request): Promise<User | undefined> {
    try {
      const user = await options.authenticate(request);
      return user ? new User(user) : undefined;
    } catch (cause) {
      // Whatever its code, it is the server's fault, and its words are not for the user.
      throw new Error('The option authenticate of createHandler failed.', { cause });
    }
  }
  return serve({ ...site, agents, basePath: basePath?.replace(/\/$/, ''), page, temporalUi }, identify);
}
