// MCP's own reference servers. Some tools of "everything" reach the network or print the environment, and are never called.
import { randomBytes } from 'node:crypto';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, vi } from 'vitest';
import { recipeFrom } from '../../src/cli/commands/mcp.js';
import type { FileRef } from '../../src/core/files.js';
import { generateToolFile } from '../../src/mcp/generate.js';
import { DIALECTS, provider } from '../models/support.js';
import { serveForTest } from '../support/apps.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { connect, listening } from './support.js';

const script = (name: string) => join(projectRoot, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const ON_LOOPBACK = ['--import', pathToFileURL(join(projectRoot, 'test/mcp/on-loopback.js')).href];

async function everything(transport: string, path?: string) {
  if (!path) return connect([process.execPath, script('everything'), transport]);
  const { port } = await listening([...ON_LOOPBACK, script('everything'), transport]);
  return connect([], { url: `http://127.0.0.1:${port}${path}` });
}

async function offerToEveryProvider(tools: Record<string, { name: string; description: string; parameters: object }>) {
  const { ask, requests } = await provider();
  const specs = Object.values(tools).map(({ name, description, parameters }) => ({
    name,
    description,
    parameters: { ...parameters },
  }));
  for (const model of DIALECTS) await ask(model, { tools: specs });
  expect(requests.map((request) => request.tools.length)).toEqual(DIALECTS.map(() => specs.length));
}

it.each([['stdio'], ['streamableHttp', '/mcp'], ['sse', '/sse']])(
  'uses "everything" over %s',
  async (transport, path?: string) => {
    const { generated, tools, files, forGraph, forModel } = await everything(transport, path);
    expect(generated.leftOut).toEqual([{ mcpName: 'simulate-research-query', reason: 'it runs only as an MCP task' }]);
    expect(await forGraph('get-sum', { a: 2, b: 3 })).toBe('The sum of 2 and 3 is 5.');
    const weather = await forGraph('get-structured-content', { location: 'Chicago' });
    expect(weather).toMatchObject({ temperature: expect.any(Number) });
    expect(await forModel('get-structured-content', { location: 'Chicago' })).toEqual(weather);

    const { $text, $files } = (await forModel('get-tiny-image')) as unknown as { $text: string; $files: FileRef[] };
    expect($text).toContain('image');
    expect($files).toMatchObject([{ type: 'image', name: 'image-1.png', mediaType: 'image/png' }]);
    expect(Buffer.from(await files.read($files[0]!)).toString('latin1', 1, 4)).toBe('PNG');
    if (transport === 'stdio') await offerToEveryProvider(tools);
  },
);

it('reads and edits files through "filesystem"', async () => {
  const folder = realpathSync(tempFolder({ 'note.txt': 'Dear Ann' }));
  const path = join(folder, 'note.txt');
  const { tools, forGraph, forModel } = await connect([process.execPath, script('filesystem'), folder]);
  await forModel('edit_file', { path, edits: '[{"oldText":"Ann","newText":"Bo"}]' });
  expect(readFileSync(path, 'utf8')).toBe('Dear Bo');
  expect(await forModel('read_text_file', { path })).toEqual({ content: 'Dear Bo' });
  expect(await forGraph('read_text_file', { path: join(folder, 'missing.txt') })).toMatchObject({ code: 'ToolFailed' });
  await offerToEveryProvider(tools);
});

const AGENTS = `
  import { agent, singleRunStrategy } from 'polder';
  import { z } from 'zod';
  import { diskTools } from './disk.tools.js';
  export const look = agent({
    name: 'look',
    input: z.string(),
    model: 'anthropic/claude-sonnet-4-6',
    tools: [diskTools.read_media_file],
    strategy: singleRunStrategy(),
  });`;

it('shows a model an image that is too large for a history, as an image', async () => {
  const dir = realpathSync(tempFolder({ 'agents.ts': AGENTS }));
  const [path, image] = [join(dir, 'shot.png'), randomBytes(2_000_000)];
  writeFileSync(path, image);
  await generateToolFile({
    dir,
    name: 'disk',
    recipe: recipeFrom('disk', [process.execPath, script('filesystem'), dir], {}),
  });
  const { env, last } = await provider([{ toolCalls: [{ name: 'read_media_file', args: { path } }] }, 'Noise.']);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const app = await serveForTest(dir);
  expect(await (await app.client.start('look', 'What is it?')).result()).toBe('Noise.');
  const [text, shown] = last().body.messages.at(-1).content[0].content;
  expect(text.text.length).toBeLessThan(1_000);
  expect(shown.source.data === image.toString('base64')).toBe(true);
});
