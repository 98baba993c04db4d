// One row of the route table. The same row checks a request, serves it, and is described in the OpenAPI document.
import type { z } from 'zod';
import type { Awaitable } from '../core/json.js';
import type { AppAtHand } from './app-at-hand.js';
import type { Api, Session } from './shapes.js';
import type { FoundRun, RunSource } from './sources/source.js';
import type { OpenStreams } from './streams.js';
import type { User } from './user.js';

/** What a handler has, whoever asks. */
export interface Site {
  source: RunSource;
  app: AppAtHand;
  streams: OpenStreams;
  /** The only agents that are listed and started. */
  agents?: readonly string[];
  basePath?: string;
  page?: Session['page'];
  temporalUi?: string;
  setsCaller?: boolean;
}

type QueryOf<Key extends keyof Api> = Api[Key] extends { query: infer Query } ? Query : undefined;
type BodyOf<Key extends keyof Api> = Api[Key] extends { body: infer Body } ? Body : undefined;

/** A request that has passed every check of its row. `run` is the one of `:id`, and the user may see it. */
export type Asked<Key extends keyof Api> = Site & {
  request: Request;
  user: User;
  query: QueryOf<Key>;
  body: BodyOf<Key>;
  run: Key extends `${string}/:id${string}` ? FoundRun : undefined;
  name: Key extends `${string}/:name${string}` ? string : undefined;
};

export interface Route<Key extends keyof Api> {
  summary: string;
  /** It needs the role `operator`. */
  operator?: true;
  query?: z.ZodObject & z.ZodType<QueryOf<Key>>;
  body?: z.ZodType<BodyOf<Key>>;
  maxBodyBytes?: number;
  answer: z.ZodType<Api[Key]['answer']>;
  /** It answers with server-sent events, each of which is an `answer`. */
  stream?: true;
  serve(asked: Asked<Key>): Awaitable<Api[Key]['answer'] | Response>;
}

export type Routes<Keys extends keyof Api> = { [Key in Keys]: Route<Key> };

/** A row, to code that treats all alike. */
export type AnyRoute = Pick<Route<keyof Api>, 'summary' | 'operator' | 'maxBodyBytes' | 'stream'> & {
  method: string;
  path: string;
  query?: z.ZodObject;
  body?: z.ZodType;
  answer: z.ZodType;
  serve(asked: object): unknown;
};

export function rowsOf(routes: Routes<keyof Api>): AnyRoute[] {
  return Object.entries(routes).map(([key, route]) => {
    const [method, path] = key.split(' ');
    return { ...route, method, path } as AnyRoute;
  });
}
