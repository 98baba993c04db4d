import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { AgentError } from '../../src/core/failure.js';
import { LongNumberQuoter } from '../../src/mcp/long-numbers.js';
import { projectRoot } from '../support/folders.js';
import { connect, listening } from './support.js';

const SERVER = join(projectRoot, 'test/mcp/bare-server.js');
const STDIO = [process.execPath, SERVER, 'stdio'];
const ID = '7300000000000000123';
const BARE_TOKEN = (process.env.BARE_TOKEN = 'tok-81c4e07b22');

async function overHttp(mode: string, port = '0') {
  const server = await listening([SERVER, mode, port], { BARE_TOKEN });
  return { ...server, options: { url: `http://127.0.0.1:${server.port}/mcp`, bearerEnv: 'BARE_TOKEN' } };
}

const saying = (texts: string[], structuredContent?: object, more = {}) => ({
  result: JSON.stringify({ content: texts.map((text) => ({ type: 'text', text })), structuredContent, ...more }),
});

it.each(['stdio', 'json', 'events', 'sse'])('keeps every digit of a 64-bit id, both ways (%s)', async (mode) => {
  const { forGraph, forModel } = await (mode === 'stdio'
    ? connect(STDIO)
    : connect([], (await overHttp(mode)).options));
  expect(await forModel('echo', { ids: [1, ID], name: ID, shop: ID })).toContain(
    `{"ids":[1,${ID}],"name":"${ID}","shop":${ID}}`,
  );
  expect(await forModel('echo', { ids: [`${ID}0`] })).toMatchObject({ code: 'InvalidToolCall' });
  const found = { result: `{"content":[{"type":"text","text":"{\\"id\\": ${ID}}"}],"structuredContent":{"id":${ID}}}` };
  expect(await forGraph('say_typed', found)).toEqual({ id: ID });
  expect(await forModel('say_typed', found)).toEqual({ id: ID });
});

it('quotes the same numbers wherever a stream is cut', () => {
  const stream = (id: string) => `id: ${ID}\r\ndata: {"é":"a ${ID} ","b":\ndata: ${id}}\n\n[${id}]`;
  const bytes = Buffer.from(stream(ID));
  for (let cut = 0; cut <= bytes.length; cut++) {
    const quoter = new LongNumberQuoter();
    expect(quoter.take(bytes.subarray(0, cut)) + quoter.take(bytes.subarray(cut)) + quoter.take()).toBe(
      stream(`"${ID}"`),
    );
  }
});

it('gives a model both channels, each said once, and a graph the one that its type names', async () => {
  const { forGraph, forModel } = await connect(STDIO);
  const both = async (name: string, args: { result: string }) => [
    await forGraph(name, args),
    await forModel(name, args),
  ];
  const unusable = { code: 'InvalidOutput', message: expect.stringContaining('"say_typed" ran') };

  expect(await both('say', saying(['Found 1.'], { id: 7 }))).toEqual(['Found 1.', 'Found 1.\n{"id":7}']);
  expect(await both('say', saying(['{ "id": 7 }'], { id: 7 }))).toEqual(['{ "id": 7 }', '{ "id": 7 }']);
  expect(await both('say_typed', saying(['It is free.'], { id: 7 }))).toEqual([
    { id: 7 },
    { id: 7, $text: 'It is free.' },
  ]);
  expect(await both('say_typed', saying(['{"id":7}']))).toEqual([{ id: 7 }, { id: 7 }]);
  expect(await both('say_typed', saying(['Booked.']))).toEqual([unusable, 'Booked.']);
  expect(await both('say_typed', saying(['Booked.'], { id: 'seven' }))).toEqual([unusable, unusable]);
  expect(await forModel('say', saying(['Declined.'], { retry: false }, { isError: true }))).toEqual({
    code: 'ToolFailed',
    message: 'Declined.\n{"retry":false}',
  });
});

it('tells a model that the tool ran, though its image cannot be stored', async () => {
  const down = () => Promise.reject(new AgentError('FileStoreUnavailable', 'The store is down.'));
  const { forModel } = await connect(STDIO, {}, { read: down, write: down });
  const content = [
    { type: 'text', text: 'Paid.' },
    { type: 'image', data: 'AAAA', mimeType: 'image/png' },
  ];
  expect(await forModel('say', saying([], undefined, { content }))).toBe(
    'Paid.\n[image image/png] could not be stored: The store is down.',
  );
});

it('leaves out the tools that cannot be called, and refuses to take one by name', async () => {
  const { generated, tools } = await connect(STDIO);
  expect(Object.keys(tools)).toEqual(['die', 'echo', 'say', 'say_typed']);
  expect(generated.leftOut.map(({ mcpName }) => mcpName)).toEqual(['research', 'refresh_view']);
  await expect(connect(STDIO, { only: ['say', 'research'] })).rejects.toThrow(
    /"research" .* cannot be called: .* task/,
  );
});

it('takes what can be called from a listing that strays from the protocol', async () => {
  const { generated, tools, forGraph } = await connect([...STDIO, '--strays']);
  expect(Object.keys(tools)).toEqual(['die', 'echo', 'either', 'say', 'say_typed']);
  expect(generated.leftOut.at(-1)).toEqual({ mcpName: 'plain', reason: expect.stringContaining('takes no object') });
  expect(await forGraph('either', { b: 1 })).toContain('"arguments":{"b":1}');
  expect(await forGraph('either', { c: 1 })).toMatchObject({ code: 'InvalidToolCall' });
});

describe('the older transport', () => {
  it('leaves a call in doubt when its server dies, and connects again for the next', async () => {
    const { options, port, exited } = await overHttp('sse');
    const { forGraph } = await connect([], options);
    expect(await forGraph('die')).toMatchObject({ code: 'OutcomeUnknown' });
    await exited;
    await overHttp('sse', port);
    expect(await forGraph('say', saying(['Back.']))).toBe('Back.');
  });

  it('does not hide why an address that has neither transport was refused', async () => {
    const { options } = await overHttp('json');
    await expect(connect([], { ...options, url: `${options.url}/wrong` })).rejects.toThrow(/HTTP 405.*Not here/);
  });
});
