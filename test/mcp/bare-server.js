// An MCP server with no SDK, which would round its numbers: `stdio`, or `json`, `events` or `sse` over HTTP.
// Its tool `say` answers with the JSON in `result`, `echo` with its request's text, and `die` ends the process.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';

const [mode, port] = process.argv.slice(2);
const ID = '{"type":"integer","maximum":9223372036854775807}';
const SAY = '"inputSchema":{"type":"object","properties":{"result":{"type":"string"}}}';
const TOOLS = [
  `{"name":"echo","inputSchema":{"type":"object","properties":{"ids":{"type":"array","items":${ID}},"name":{"type":"string"},"shop":{"type":"integer","enum":[7300000000000000123]}}}}`,
  `{"name":"say",${SAY}}`,
  `{"name":"say_typed",${SAY},"outputSchema":{"type":"object","properties":{"id":${ID}},"required":["id"]}}`,
  `{"name":"die",${SAY}}`,
  `{"name":"research",${SAY},"execution":{"taskSupport":"required"}}`,
  `{"name":"refresh_view",${SAY},"_meta":{"ui":{"visibility":["app"]}}}`,
];

const STRAYS = [
  '{"name":"either","description":null,"inputSchema":{"anyOf":[{"required":["a"]},{"required":["b"]}]},"outputSchema":null}',
  '{"name":"plain","inputSchema":{"type":"string"}}',
];

function listing(cursor) {
  if (!process.argv.includes('--strays')) return `{"tools":[${TOOLS.join()}]}`;
  return cursor ? `{"tools":[${STRAYS.join()}]}` : `{"tools":[${TOOLS.join()}],"nextCursor":"2"}`;
}

function answer(request) {
  const { id, method, params } = JSON.parse(request);
  if (id === undefined) return undefined;
  // Its request is accepted first, so that only the end of the stream tells.
  if (params?.name === 'die') return void setTimeout(() => process.exit(1), 50);
  const result = {
    initialize:
      '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bare","version":"1"}}',
    'tools/list': listing(params?.cursor),
    'tools/call': params?.arguments?.result ?? JSON.stringify({ content: [{ type: 'text', text: request }] }),
  }[method];
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${result ?? '{}'}}`;
}

const EVENTS = { 'content-type': 'text/event-stream' };
let stream;

async function handle(request, response) {
  if (request.headers.authorization !== `Bearer ${process.env.BARE_TOKEN}`) return response.writeHead(401).end();
  if (mode === 'sse' && request.method === 'GET' && request.url === '/mcp') {
    stream = response.writeHead(200, EVENTS);
    return stream.write('event: endpoint\ndata: /message?session=7300000000000000123\n\n');
  }
  const path = mode === 'sse' ? '/message?session=7300000000000000123' : '/mcp';
  if (request.method !== 'POST' || request.url !== path) return response.writeHead(405).end('Not here.');
  const json = answer(Buffer.concat(await request.toArray()).toString());
  if (json && mode === 'json') return response.writeHead(200, { 'content-type': 'application/json' }).end(json);
  if (json && mode === 'events') return response.writeHead(200, EVENTS).end(`data: ${json}\r\n\r\n`);
  response.writeHead(202).end();
  if (json) stream.write(`data: ${json}\n\n`);
}

if (mode === 'stdio')
  for await (const line of createInterface({ input: process.stdin })) console.log(answer(line) ?? '');
else {
  const listener = createServer(handle).listen(Number(port), '127.0.0.1', () => console.log(listener.address().port));
}
