// One client of a server, on the official SDK.
import { StringDecoder } from 'node:string_decoder';
import {
  Client,
  isJSONRPCRequest,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { AgentError, messageOf } from '../core/failure.js';
import { shorten } from '../core/text.js';
import { variable, withoutSecrets, type McpHttpSettings, type McpServerSettings } from './settings.js';

const CONNECT_TIMEOUT_MS = 60_000;
const KEPT_STDERR_CHARACTERS = 1_000;
const STREAM_ENDED = 'The response ended before the result.';
const UNREACHED: readonly unknown[] = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

/** The SDK waits out its timeout for a request whose stream has ended. This fails the request at once. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport['send']>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') return super.send(message, options);
    const error = { code: -32000, message: STREAM_ENDED };
    // After a result, the client no longer knows the id.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: '2.0', id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

function httpTransport(server: McpServerSettings & McpHttpSettings): Transport {
  const headers = Object.entries(server.headerEnv ?? {}).map(([header, name]): [string, string] => [
    header,
    variable(server, name),
  ]);
  if (server.bearerEnv) headers.push(['Authorization', `Bearer ${variable(server, server.bearerEnv)}`]);
  const url = new URL('url' in server ? server.url : variable(server, server.urlEnv));
  return new HttpTransport(url, { requestInit: { headers: Object.fromEntries(headers) } });
}

/**
 * What a failed request says about its call. `refused`: the server answered with an error. `unsent`:
 * it never took the call. `lost`: nobody knows.
 */
export function fateOf(error: unknown): 'refused' | 'unsent' | 'lost' {
  if (error instanceof ProtocolError) return error.message.includes(STREAM_ENDED) ? 'lost' : 'refused';
  if (error instanceof SdkHttpError) {
    // Servers answer with either when they have forgotten the session.
    if (error.status === 404 || error.status === 400) return 'unsent';
    return error.status < 500 && error.status !== 408 ? 'refused' : 'lost';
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
  function transport(): Transport {
    if (!('command' in server)) return httpTransport(server);
    const env = Object.fromEntries((server.env ?? []).map((name) => [name, variable(server, name)]));
    const args = [...(server.args ?? [])];
    const stdio = new StdioClientTransport({ command: server.command, args, env, cwd, stderr: 'pipe' });
    const decoder = new StringDecoder();
    stdio.stderr?.on('data', (chunk: Buffer) => {
      const text = withoutSecrets(decoder.write(chunk), server);
      stderr = (stderr + text).slice(-KEPT_STDERR_CHARACTERS).replace(/^[\udc00-\udfff]/, '');
      log?.(text.trimEnd());
    });
    return stdio;
  }

  async function connect(mode: 'auto' | 'legacy'): Promise<Client> {
    const client = new Client({ name: 'polder', version: '1' }, { versionNegotiation: { mode } });
    try {
      await client.connect(transport(), { timeout: CONNECT_TIMEOUT_MS, signal });
      return client;
    } catch (error) {
      await client.close();
      throw error;
    }
  }

  try {
    if (!('command' in server)) return await connect('auto');
    // Asking for the protocol's version costs a second process, which few servers need.
    return await connect('legacy').catch((error: unknown) => {
      if (error instanceof ProtocolError) return connect('auto');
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
    const patience = new Promise((resolve) => setTimeout(resolve, 2_000).unref());
    await Promise.race([transport.terminateSession().catch(() => undefined), patience]);
  }
  await client.close().catch(() => undefined);
}
