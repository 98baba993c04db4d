// Serves the page and the chat route on loopback. Start `polder dev` in this folder first.
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { AgentClient } from 'polder/client';
import { chatRoute } from './route.js';

const MAX_BODY_BYTES = 20_000_000;

const client = await AgentClient.connect();
const page = await readFile(new URL('page.html', import.meta.url), 'utf8');

async function respond(request: IncomingMessage): Promise<Response> {
  const { method, url = '', headers } = request;
  // Another site must not reach this port under its own name.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')) return new Response('Forbidden.', { status: 403 });
  if (method === 'GET' && url === '/') return new Response(page, { headers: { 'content-type': 'text/html' } });
  if (!url.startsWith('/api/chat')) return new Response('Not found.', { status: 404 });
  if (method === 'GET') return chatRoute(client, new Request(`http://localhost${url}`));
  if (!(Number(headers['content-length']) <= MAX_BODY_BYTES))
    return new Response('Send 20 MB at most.', { status: 413 });
  const sent = { method, headers: { 'content-type': headers['content-type'] ?? '' }, body: await text(request) };
  return chatRoute(client, new Request(`http://localhost${url}`, sent));
}

function failure(error: unknown): Response {
  console.error(error);
  return new Response('Something went wrong.', { status: 500 });
}

async function handle(request: IncomingMessage, out: ServerResponse): Promise<void> {
  const { status, headers, body } = await respond(request).catch(failure);
  out.writeHead(status, Object.fromEntries(headers));
  await pipeline(body ? Readable.fromWeb(body as ReadableStream) : [], out);
}

// A browser that leaves breaks the pipe, and the run goes on without it.
const server = createServer((request, out) => void handle(request, out).catch(() => out.destroy()));
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
