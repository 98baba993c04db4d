// The portal app behind a handler, and its users.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createParser } from 'eventsource-parser';
import type { AgentClient } from 'polder/client';
import { createHandler, type HandlerOptions, type HttpUser } from 'polder/http';
import { scriptedModel } from 'polder/testing';
import { afterAll, expect, vi } from 'vitest';
import { rowsOf } from '../../src/http/route.js';
import { ROUTES } from '../../src/http/routes/index.js';
import { serve } from '../support/apps.js';
import { projectRoot } from '../support/folders.js';

/** What `response.json()` gives. */
export type Parsed = ReturnType<typeof JSON.parse>;

export const PORTAL = join(projectRoot, 'test/apps/portal');
export const routes = rowsOf(ROUTES);
export const ADMIN = { name: 'admin', roles: ['operator', 'finance'] };

/** Unlike `expect.poll`, it also works in a hook. */
export const until = (check: () => Promise<void>) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

/** Until the test file ends. */
export async function servePortal() {
  const usage = { inputTokens: 10, outputTokens: 2, cost: 0.5 };
  const model = scriptedModel(({ prompt }) => ({ text: `That makes ${prompt.length}.`, usage }));
  const app = await serve(PORTAL, { model });
  afterAll(async () => {
    await app.close();
    rmSync(join(PORTAL, '.polder'), { recursive: true, force: true });
  });
  return app;
}

/** A handler whose user is whatever a header says, as a sign-in would tell it. */
export function handlerOf(client: AgentClient, options: Partial<HandlerOptions> = {}) {
  const authenticate = ({ headers }: Request) => JSON.parse(headers.get('x-user') ?? 'null') ?? undefined;
  return createHandler({ client, app: PORTAL, authenticate, ...options });
}

/** Every answer is held against the schema that the OpenAPI document gives for it. */
export function as(handler: (request: Request) => Promise<Response>, user: HttpUser | undefined) {
  function send(method: string, path: string, body?: unknown, init: RequestInit = {}) {
    const headers = {
      'content-type': 'application/json',
      ...(user && { 'x-user': JSON.stringify(user) }),
      ...init.headers,
    };
    const text = body === undefined ? undefined : JSON.stringify(body);
    return handler(new Request(`http://portal.test${path}`, { method, body: text, ...init, headers }));
  }
  async function call(method: string, path: string, body?: unknown) {
    const response = await send(method, path, body);
    const answer = await response.json();
    const fits = (route: (typeof routes)[number]) =>
      route.method === method && new RegExp(`^${route.path.replace(/:\w+/g, '[^/?]+')}(\\?|$)`).test(path);
    if (response.ok) expect(routes.find(fits)?.answer.safeParse(answer).error).toBeUndefined();
    return response.ok ? answer : { refused: response.status, ...answer.error };
  }
  const get = (path: string) => call('GET', path);
  const post = (path: string, body: unknown = {}) => call('POST', path, body);
  return {
    send,
    get,
    post,
    async start(agent: string, input?: unknown, more: object = {}) {
      const started = await post('/api/runs', { agent, input, ...more });
      expect(started).toHaveProperty('id');
      return { id: started.id as string, path: `/api/runs/${encodeURIComponent(started.id)}` };
    },
    async request(path: string) {
      await until(async () => expect((await get(`${path}/requests`)).requests).toHaveLength(1));
      return (await get(`${path}/requests`)).requests[0];
    },
    async ended(path: string) {
      await until(async () => expect((await get(path)).status).not.toBe('running'));
      return get(path);
    },
  };
}

/** The events of a stream, up to and with the first that passes, or all. */
export async function eventsIn(response: Response, isLast: (event: Parsed) => boolean = () => false) {
  const events: Parsed[] = [];
  const parser = createParser({ onEvent: ({ data }) => void events.push(JSON.parse(data)) });
  for await (const text of response.body!.pipeThrough(new TextDecoderStream()) as unknown as AsyncIterable<string>) {
    parser.feed(text);
    if (events.some(isLast)) return events.slice(0, events.findIndex(isLast) + 1);
  }
  return events;
}
