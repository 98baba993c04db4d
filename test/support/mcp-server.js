// A real MCP server: `stdio`, `http PORT` on the current protocol, or `sessions PORT` on the one before it.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const [mode, port] = process.argv.slice(2);
const token = process.env.SHOP_TOKEN;
const text = (words) => ({ content: [{ type: 'text', text: words }] });
const note = (ledger, entry) => appendFileSync(ledger, `${JSON.stringify(entry)}\n`);
const inputSchema = z.object({ ledger: z.string() });

function shop() {
  const server = new McpServer({ name: 'shop', version: '1.0.0' });
  server.registerTool(
    'who.am-i',
    {
      description: `Tells the process. It signs in with ${token}.`,
      inputSchema: z.object({ times: z.number().optional() }),
      outputSchema: z.object({ pid: z.number(), sawOtherVariable: z.boolean() }),
      annotations: { readOnlyHint: true },
    },
    () => ({ content: [], structuredContent: { pid: process.pid, sawOtherVariable: 'OTHER_SECRET' in process.env } }),
  );
  server.registerTool('refuse', { description: 'Fails.' }, () => ({ ...text(`${token} may not.`), isError: true }));
  server.registerTool('pay', { description: 'Pays, and dies.', inputSchema }, async ({ ledger }, { mcpReq }) => {
    note(ledger, 'paid');
    // With a notification first, an HTTP response has begun.
    await mcpReq.notify({ method: 'notifications/progress', params: { progressToken: 'none', progress: 1 } });
    await delay(100);
    process.exit(1);
  });
  server.registerTool(
    'put',
    { description: 'Dies the first time.', inputSchema, annotations: { idempotentHint: true } },
    ({ ledger }) => {
      if (existsSync(ledger)) return text('stored');
      writeFileSync(ledger, '');
      process.exit(1);
    },
  );
  server.registerTool('wait', { description: 'Waits.', inputSchema }, async ({ ledger }, { mcpReq }) => {
    note(ledger, 'waiting');
    await delay(60_000, undefined, { signal: mcpReq.signal }).catch(() => note(ledger, 'cancelled'));
    return text('done');
  });
  if (process.argv.includes('--odd')) {
    const nested = (depth) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);
    const description = 'Gives its arguments as JSON, or a nested value.';
    server.registerTool('odd', { description, inputSchema: z.looseObject({ depth: z.number().optional() }) }, (args) =>
      args.depth ? { content: [], structuredContent: nested(args.depth) } : text(JSON.stringify(args)),
    );
  }
  return server;
}

function withSessions() {
  const sessions = new Map();
  return async (request) => {
    const id = request.headers.get('mcp-session-id');
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response('No such session', { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    });
    await shop().connect(transport);
    return transport.handleRequest(request);
  };
}

if (mode === 'stdio') serveStdio(shop);
else {
  const handle = mode === 'http' ? createMcpHandler(shop).fetch : withSessions();
  const listener = createServer(async (incoming, outgoing) => {
    if (incoming.headers.authorization !== `Bearer ${token}`) return outgoing.writeHead(401).end('Sign in.');
    const closed = new AbortController();
    outgoing.on('close', () => closed.abort());
    const { method, headers } = incoming;
    const body = method === 'POST' ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await handle(
      new Request('http://127.0.0.1/mcp', { method, headers, body, signal: closed.signal }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(response.body ? Readable.fromWeb(response.body) : [], outgoing).catch(() => undefined);
  });
  listener.listen(Number(port), '127.0.0.1', () => console.log(listener.address().port));
}
