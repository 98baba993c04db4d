// The SDK's three transports, made to keep long numbers and to fail a call at once when its answer can no longer come.
import type { ChildProcess } from 'node:child_process';
import {
  isJSONRPCRequest,
  SSEClientTransport,
  SseError,
  STDIO_DEFAULT_MAX_BUFFER_SIZE,
  StreamableHTTPClientTransport,
  type FetchLike,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { utf8 } from '../core/json.js';
import { LongNumberQuoter, withMarkedNumbers } from './long-numbers.js';
import { variable, type McpHttpSettings, type McpServerSettings, type McpStdioSettings } from './settings.js';

export const STREAM_ENDED = 'The response ended before the result.';

/** The SDK has no hook between its JSON and the pipes. Its version is pinned for these. */
interface StdioInternals {
  _process?: ChildProcess;
  _readBuffer: { append(chunk: Uint8Array | string): void };
}

/** It is changed in place, since the SDK asks a server for its version only through its own class. */
export function stdioTransport(server: McpServerSettings & McpStdioSettings, cwd: string): StdioClientTransport {
  const env = Object.fromEntries((server.env ?? []).map((name) => [name, variable(server, name)]));
  const args = [...(server.args ?? [])];
  const transport = new StdioClientTransport({ command: server.command, args, env, cwd, stderr: 'pipe' });
  const internals = transport as unknown as StdioInternals;

  const quoter = new LongNumberQuoter();
  const append = internals._readBuffer.append.bind(internals._readBuffer);
  internals._readBuffer.append = (chunk: Uint8Array) => {
    append(quoter.take(chunk));
    // The SDK refuses an endless line, once it sees it.
    if (quoter.held > STDIO_DEFAULT_MAX_BUFFER_SIZE) append(quoter.take());
  };

  const send = transport.send.bind(transport);
  transport.send = (message) => {
    const json = JSON.stringify(message);
    const exact = withMarkedNumbers(json);
    const stdin = internals._process?.stdin;
    if (exact === json || !stdin) return send(message);
    return new Promise((resolve) => stdin.write(`${exact}\n`, () => resolve()));
  };
  return transport;
}

const exactFetch: FetchLike = async (url, init) => {
  const body = typeof init?.body === 'string' ? withMarkedNumbers(init.body) : init?.body;
  const response = await fetch(url, { ...init, body });
  if (response.status !== 200 || !response.body) return response;
  const quoter = new LongNumberQuoter();
  const quoting = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) => output.enqueue(utf8(quoter.take(chunk))),
    flush: (output) => output.enqueue(utf8(quoter.take())),
  });
  return new Response(response.body.pipeThrough(quoting), response);
};

/** The SDK waits out its timeout for a request whose stream has ended. This fails the request at once. */
class StreamableTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') return super.send(message, options);
    const error = { code: -32000, message: STREAM_ENDED };
    // After a result, the client no longer knows the id.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The one stream is the session. The SDK would open another, on which no earlier call is ever answered. */
class SseTransport extends SSEClientTransport {
  override async start(): Promise<void> {
    const { onerror, onclose } = this;
    // The SDK would wait for ever for the address to post to.
    const closed = new Promise<never>((_resolve, reject) => {
      this.onclose = () => {
        reject(new Error('The event stream named no address for messages'));
        onclose?.();
      };
    });
    await Promise.race([super.start(), closed]);
    this.onerror = (error) => {
      onerror?.(error);
      // The stream sets its timer for another try after it has told of the error.
      if (error instanceof SseError) queueMicrotask(() => void this.close());
    };
  }
}

export function httpTransport(server: McpServerSettings & McpHttpSettings, kind: 'streamable' | 'sse'): Transport {
  const headers = Object.entries(server.headerEnv ?? {}).map(([header, name]): [string, string] => [
    header,
    variable(server, name),
  ]);
  if (server.bearerEnv) headers.push(['Authorization', `Bearer ${variable(server, server.bearerEnv)}`]);
  const url = new URL('url' in server ? server.url : variable(server, server.urlEnv));
  const options = { requestInit: { headers: Object.fromEntries(headers) }, fetch: exactFetch };
  return kind === 'sse' ? new SseTransport(url, options) : new StreamableTransport(url, options);
}
