// Serves the page and the chat route on loopback. Start `polder dev` in this folder first.
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { AgentError } from 'polder';
import { AgentClient } from 'polder/client';
import { chatRoute } from './route.js';

const MAX_BODY_BYTES = 2_000_000;
const STATUSES: Record<string, number> = { InvalidInput: 400, PayloadTooLarge: 413, InboxFull: 429, NoWorker: 503 };

const client = await AgentClient.connect();
const page = await readFile(new URL('page.html', import.meta.url), 'utf8');

async function respond(request: IncomingMessage): Promise<Response> {
  const { method, url, headers } = request;
  // Another site can neither post JSON here without asking first, nor reach this port under its own name.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(headers.host ?? '')) return new Response('Forbidden.', { status: 403 });
  if (method === 'GET' && url === '/') return new Response(page, { headers: { 'content-type': 'text/html' } });
  if (method !== 'POST' || url !== '/api/chat') return new Response('Not found.', { status: 404 });
  if (!headers['content-type']?.startsWith('application/json')) return new Response('Send JSON.', { status: 415 });
  if (!(Number(headers['content-length']) <= MAX_BODY_BYTES))
    return new Response('Send 2 MB at most.', { status: 413 });
  return chatRoute(client, new Request('http://localhost/api/chat', { method, body: await text(request) }));
}

function refusal(error: unknown): Response {
  const status = error instanceof AgentError ? STATUSES[error.code] : undefined;
  if (status) return new Response((error as AgentError).message, { status });
  console.error(error);
  return new Response('Something went wrong.', { status: 500 });
}

async function handle(request: IncomingMessage, out: ServerResponse): Promise<void> {
  const { status, headers, body } = await respond(request).catch(refusal);
  out.writeHead(status, Object.fromEntries(headers));
  await pipeline(Readable.fromWeb(body as ReadableStream), out);
}

// A browser that leaves breaks the pipe, and the run goes on without it.
const server = createServer((request, out) => void handle(request, out).catch(() => out.destroy()));
server.listen(Number(process.env.PORT ?? 3000), '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
