// A small MCP server, in the place of somebody else's.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const shelf = new Map([['Middlemarch', 2]]);

serveStdio(() => {
  const server = new McpServer({ name: 'library', version: '1.0.0' });
  server.registerTool(
    'count_copies',
    {
      description: 'Counts the copies of a book that are on the shelf.',
      inputSchema: z.object({ title: z.string() }),
      outputSchema: z.object({ copies: z.number() }),
      annotations: { readOnlyHint: true },
    },
    ({ title }) => ({ content: [], structuredContent: { copies: shelf.get(title) ?? 0 } }),
  );
  server.registerTool(
    'reserve',
    { description: 'Reserves a copy of a book.', inputSchema: z.object({ title: z.string() }) },
    ({ title }) => ({ content: [{ type: 'text', text: `Reserved ${title}.` }] }),
  );
  return server;
});
