// One client of a server, on the official SDK.
import { StringDecoder } from 'node:string_decoder';
import {
  Client,
  ProtocolError,
  SdkHttpError,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentError, messageOf } from '../core/failure.js';
import { shorten } from '../core/text.js';
import { withoutSecrets, type McpHttpSettings, type McpServerSettings, type McpStdioSettings } from './settings.js';
import { httpTransport, stdioTransport, STREAM_ENDED } from './transports.js';

const CONNECT_TIMEOUT_MS = 60_000;
const KEPT_STDERR_CHARACTERS = 1_000;
const WRONG_TRANSPORT: readonly unknown[] = [400, 404, 405, 406, 415];
const UNREACHED: readonly unknown[] = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

/** The older transport has it only in its error's message. */
function statusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  const [, status] = /^Error POSTing to endpoint \(HTTP (\d+)\)/.exec(messageOf(error)) ?? [];
  return status === undefined ? undefined : Number(status);
}

/**
 * What a failed request says about its call. `refused`: the server answered with an error. `unsent`:
 * it never took the call. `lost`: nobody knows.
 */
export function fateOf(error: unknown): 'refused' | 'unsent' | 'lost' {
  if (error instanceof ProtocolError) return error.message.includes(STREAM_ENDED) ? 'lost' : 'refused';
  const status = statusOf(error);
  if (status !== undefined) {
    // Servers answer with either when they have forgotten the session.
    if (status === 404 || status === 400) return 'unsent';
    return status < 500 && status !== 408 ? 'refused' : 'lost';
  }
  return UNREACHED.includes((error as { cause?: { code?: string } } | undefined)?.cause?.code) ? 'unsent' : 'lost';
}

export function reasonOf(error: unknown, server: McpServerSettings): string {
  const { cause } = (error ?? {}) as { cause?: unknown };
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : '';
  const reason = `${status}${messageOf(error)}${cause instanceof Error ? ` (${cause.message})` : ''}`;
  return shorten(withoutSecrets(reason, server), 2_000);
}

export interface ClientPlace {
  /** Where a server's process runs. */
  readonly cwd: string;
  /** Takes what it writes to stderr. */
  readonly log?: (text: string) => void;
  readonly signal?: AbortSignal;
}

export async function openClient(server: McpServerSettings, { cwd, log, signal }: ClientPlace): Promise<Client> {
  let stderr = '';
  function started(settings: McpServerSettings & McpStdioSettings): Transport {
    const stdio = stdioTransport(settings, cwd);
    const decoder = new StringDecoder();
    stdio.stderr?.on('data', (chunk: Buffer) => {
      const text = withoutSecrets(decoder.write(chunk), server);
      stderr = (stderr + text).slice(-KEPT_STDERR_CHARACTERS).replace(/^[\udc00-\udfff]/, '');
      log?.(text.trimEnd());
    });
    return stdio;
  }

  async function connect(transport: Transport, mode: 'auto' | 'legacy'): Promise<Client> {
    const client = new Client({ name: 'polder', version: '1' }, { versionNegotiation: { mode } });
    try {
      await client.connect(transport, { timeout: CONNECT_TIMEOUT_MS, signal });
      return client;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  /** A server of the older transport turns a POST down. If it is none either, that first refusal says the most. */
  async function connectOlder(settings: McpServerSettings & McpHttpSettings, refusal: unknown): Promise<Client> {
    if (!WRONG_TRANSPORT.includes(statusOf(refusal))) throw refusal;
    const transport = httpTransport(settings, 'sse');
    // The SDK's timeout and signal begin to count only once the stream has named an address for messages.
    const close = (): void => void transport.close();
    const timer = setTimeout(close, CONNECT_TIMEOUT_MS);
    signal?.addEventListener('abort', close);
    try {
      signal?.throwIfAborted();
      return await connect(transport, 'legacy');
    } catch (error) {
      throw error instanceof SseError && WRONG_TRANSPORT.includes(error.code) ? refusal : error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', close);
    }
  }

  try {
    if (!('command' in server))
      return await connect(httpTransport(server, 'streamable'), 'auto').catch((error: unknown) =>
        connectOlder(server, error),
      );
    // Asking for the protocol's version costs a second process, which few servers need.
    return await connect(started(server), 'legacy').catch((error: unknown) => {
      if (error instanceof ProtocolError) return connect(started(server), 'auto');
      throw error;
    });
  } catch (error) {
    if (error instanceof AgentError) throw error;
    const said = stderr.trim() === '' ? '' : ` It wrote: ${stderr.trim()}`;
    const remedy = 'command' in server ? 'Check its command.' : 'Check its URL and its credentials.';
    throw new AgentError(
      'ToolFailed',
      `The MCP server "${server.name}" cannot be reached: ${reasonOf(error, server)}. ${remedy}${said}`,
    );
  }
}

/** Tells an HTTP server that the session is over, or ends a server's process. */
export async function closeClient(client: Client): Promise<void> {
  const { transport } = client;
  if (transport instanceof StreamableHTTPClientTransport) {
    const patience = delay(2_000, undefined, { ref: false });
    await Promise.race([transport.terminateSession().catch(() => undefined), patience]);
  }
  await client.close().catch(() => undefined);
}
