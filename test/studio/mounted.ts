// The inbox as a team mounts it: under a prefix, behind a sign-in by cookie.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createHandler, type HandlerOptions, type HttpUser } from 'polder/http';
import { onTestFinished } from 'vitest';
import { APP, type StudioApp } from './studio-app.js';

export function cookieOf(user: HttpUser) {
  const value = encodeURIComponent(JSON.stringify(user));
  return {
    name: 'user',
    value,
    domain: '127.0.0.1',
    path: '/',
    expires: -1,
    httpOnly: true,
    secure: false,
    sameSite: 'Lax' as const,
  };
}

function authenticate({ headers }: Request) {
  const cookie = /user=([^;]+)/.exec(headers.get('cookie') ?? '')?.[1];
  return cookie && !headers.has('authorization') ? JSON.parse(decodeURIComponent(cookie)) : undefined;
}

export async function mount({ client }: StudioApp, options: Partial<HandlerOptions> = {}) {
  const handler = createHandler({ client, app: APP, basePath: '/team/ops', page: 'inbox', authenticate, ...options });
  const server = createServer(getRequestListener(handler, { overrideGlobalObjects: false }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/team/ops` };
}
