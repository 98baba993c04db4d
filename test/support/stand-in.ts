// A loopback server that stands in for every provider, and refuses what the real ones refuse.
// It imports nothing from vitest, because benchmarks use it too.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { madeUpReply } from '../../src/models/scripted-reply.js';
import { parseRequest, type StandInRequest } from './stand-in-request.js';
import { refusalOf } from './stand-in-rules.js';
import { errorBody, replyEvents, type StandInReply } from './stand-in-wire.js';

export type { StandInReply, StandInRequest };

const DIALECTS = ['openai', 'anthropic', 'deepseek', 'gemini', 'openrouter', 'ollama', 'azure'];

/** An HTTP error, such as `{ status: 429, headers: { 'retry-after': '1' } }`. */
export interface StandInError {
  status: number;
  message?: string;
  code?: string;
  headers?: Record<string, string>;
}

/** These very bytes, in pieces of the given sizes, the last of which repeats. */
export interface StandInBody {
  raw: string | Buffer;
  status?: number;
  headers?: Record<string, string>;
  pieces?: readonly number[];
  /** What follows the bytes. The default is the body's end. */
  after?: 'reset' | 'stall';
}

/** Nothing stands for a made-up reply of the right form. */
export type StandInAnswer = string | StandInReply | StandInError | StandInBody | undefined;

export interface StandInOptions {
  reply?: (request: StandInRequest) => StandInAnswer | Promise<StandInAnswer>;
  /** With `false`, `requests` stays empty, for long runs. */
  record?: boolean;
}

export interface StandIn {
  /** A key and a base URL for every provider. */
  env: Record<string, string>;
  url: string;
  requests: StandInRequest[];
  close(): Promise<void>;
}

export const standInKey = (dialect: string) => `sk-stand-in-${dialect}-5ecre7`;

async function sendBytes(response: ServerResponse, { raw, status = 200, headers, pieces = [], after }: StandInBody) {
  response.writeHead(status, headers).flushHeaders();
  const bytes = Buffer.from(raw);
  for (let at = 0, piece = 0; at < bytes.length && !response.destroyed; piece++) {
    const size = pieces[piece] ?? pieces.at(-1) ?? bytes.length;
    await new Promise((written) => response.write(bytes.subarray(at, (at += size)), written));
    await nextTurn();
  }
  if (after === 'reset') response.destroy();
  else if (after !== 'stall') response.end();
}

async function sendStream(response: ServerResponse, request: StandInRequest, reply: StandInReply) {
  const all = replyEvents(request, reply);
  const events = reply.fault ? all.slice(0, Math.min(Math.ceil(all.length / 2), all.length - 3)) : all;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const event of reply.chunkDelayMs ? events : [events.join('')]) {
    if (response.destroyed) return;
    await new Promise((written) => response.write(event, written));
    if (reply.chunkDelayMs) await sleep(reply.chunkDelayMs);
  }
  if (reply.fault === 'reset') response.destroy();
  else if (reply.fault !== 'stall') response.end();
}

async function send(response: ServerResponse, request: StandInRequest, given: StandInAnswer) {
  const answer = given ?? madeUpReply({ ...request, model: `${request.dialect}/${request.model}`, node: '' });
  if (typeof answer === 'string') return sendStream(response, request, { text: answer });
  if ('raw' in answer) return sendBytes(response, answer);
  if (!('status' in answer)) return sendStream(response, request, answer);
  response.writeHead(answer.status, { 'content-type': 'application/json', ...answer.headers });
  response.end(JSON.stringify(errorBody(request, answer)));
}

export async function startStandIn({ reply, record = true }: StandInOptions = {}): Promise<StandIn> {
  const requests: StandInRequest[] = [];
  let count = 0;

  async function handle(incoming: IncomingMessage, response: ServerResponse) {
    const request = parseRequest(incoming, JSON.parse(await readText(incoming)), ++count);
    if (record) requests.push(request);
    response.on('close', () => (request.closed = true));
    response.setHeader(request.api === 'messages' ? 'request-id' : 'x-request-id', `req_${request.number}`);
    const key = incoming.headers.authorization?.replace('Bearer ', '');
    if (key !== standInKey(request.dialect))
      return send(response, request, { status: 401, code: 'invalid_api_key', message: `Incorrect API key: ${key}` });
    request.refused = refusalOf(request);
    await send(response, request, request.refused ? { status: 400, message: request.refused } : await reply?.(request));
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    handle(incoming, response).catch((error: unknown) => {
      if (!response.headersSent) response.writeHead(418);
      response.end(JSON.stringify({ error: { message: `The stand-in failed: ${String(error)}` } }));
    });
  });
  await new Promise<void>((listening) => server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }, listening));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const variables = DIALECTS.flatMap((dialect) => [
    [`${dialect.toUpperCase()}_API_KEY`, standInKey(dialect)],
    [`${dialect.toUpperCase()}_BASE_URL`, `${url}/${dialect}`],
  ]);
  return {
    env: Object.fromEntries(variables),
    url,
    requests,
    close: () =>
      new Promise((closed) => {
        server.close(() => closed());
        server.closeAllConnections();
      }),
  };
}
