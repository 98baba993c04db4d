// A server's one connection on a worker: opened by the first call, shared, and opened again when it is lost.
import type { CallToolResult, Client, Tool } from '@modelcontextprotocol/client';
import { setTimeout as delay } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../core/duration.js';
import { AgentError, unwrap } from '../core/failure.js';
import { outcomeUnknown, type ToolContext, type ToolEffect } from '../core/tool.js';
import { wellFormed } from '../core/well-formed.js';
import type { McpServerSettings } from './settings.js';

/** An app that uses no MCP tool never pays for loading the SDK. */
const sdk = (): Promise<typeof import('./open-client.js')> => import('./open-client.js');

const RETRY_DELAYS_MS = [0, 500, 2_000];
/** The tool's own timeout aborts the signal. */
const NO_TIMEOUT_MS = LONGEST_TIMER_MS;

/** One opening of the connection, with the number of calls that are using it. */
interface Link {
  readonly client: Promise<Client>;
  readonly opening: AbortController;
  calls: number;
}

export interface McpCall {
  readonly tool: Pick<Tool, 'name' | 'inputSchema'>;
  readonly effect: ToolEffect;
  readonly args: Record<string, unknown>;
}

export class McpConnection {
  /** Takes what the server's process writes to stderr. */
  log: ((text: string) => void) | undefined;
  private current: Link | undefined;

  constructor(
    readonly server: McpServerSettings,
    private readonly cwd: string,
  ) {}

  async call({ tool, effect, args }: McpCall, { signal, idempotencyKey }: ToolContext): Promise<CallToolResult> {
    const { fateOf, reasonOf } = await sdk();
    const params = wellFormed({ name: tool.name, arguments: args, _meta: { 'polder/idempotencyKey': idempotencyKey } });
    for (let retries = 0; ; retries++) {
      this.current ??= this.open();
      const link = this.current;
      link.calls++;
      try {
        const client = await link.client;
        signal.throwIfAborted();
        return await client.callTool(params, { signal, timeout: NO_TIMEOUT_MS, toolDefinition: tool });
      } catch (error) {
        signal.throwIfAborted();
        const unopened = error instanceof AgentError;
        if (unopened && error.code === 'InvalidConfig') throw error;
        const fate = unopened ? 'unsent' : fateOf(error);
        if (fate !== 'refused') this.retire(link);
        const what = `the MCP server "${this.server.name}"`;
        const reason = reasonOf(error, this.server);
        if (fate === 'lost' && effect === 'once')
          unwrap(outcomeUnknown(tool.name, `the connection to ${what} was lost (${reason})`));
        if (fate === 'refused' || retries === RETRY_DELAYS_MS.length)
          throw unopened ? error : new Error(`The call to ${what} failed: ${reason}`);
      } finally {
        link.calls--;
        if (link.calls === 0 && link !== this.current) void this.end(link);
      }
      await delay(RETRY_DELAYS_MS[retries], undefined, { signal });
    }
  }

  /** A later call connects again. */
  async close(): Promise<void> {
    const link = this.current;
    this.current = undefined;
    if (link) await this.end(link);
  }

  private open(): Link {
    const opening = new AbortController();
    const place = { cwd: this.cwd, log: (text: string) => this.log?.(text), signal: opening.signal };
    const link = { client: sdk().then(({ openClient }) => openClient(this.server, place)), opening, calls: 0 };
    const retire = (): void => this.retire(link);
    link.client.then((client) => {
      client.onclose = retire;
    }, retire);
    return link;
  }

  /** Its other calls may still get their results, so the last of them ends it. */
  private retire(link: Link): void {
    if (this.current === link) this.current = undefined;
  }

  private async end({ client, opening }: Link): Promise<void> {
    opening.abort();
    await client.then((await sdk()).closeClient, () => undefined);
  }
}
