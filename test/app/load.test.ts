import { relative } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { findAppFiles } from '../../src/app/app-files.js';
import { loadApp } from '../../src/app/load-app.js';
import { tempFolder } from '../support/folders.js';
import { declare, echo, HEAD, load } from './sources.js';

describe('a mistake in an app gets a short message with the file and the remedy', () => {
  it.each<[string, Record<string, string>, RegExp]>([
    ['no agents.ts', {}, /^There is no agents\.ts in .*--app/],
    ['no agent', { 'agents.ts': '' }, /exports no agent/],
    [
      'a syntax error',
      { 'agents.ts': 'export const = 1;' },
      /^agents\.ts failed to load: Unexpected token.*agents\.ts:3\)$/,
    ],
    [
      'an error below code that compiles to more lines',
      {
        'agents.ts': `enum A { B, C }\n/* two\nlines */ class D { @((..._: unknown[]) => {}) e = 1 }\n\nthrow new Error('here');`,
      },
      /^agents\.ts failed to load: here \(.*agents\.ts:7\)$/,
    ],
    [
      'a prompt that is missing',
      { 'agents.ts': `import text from './gone.md'; text.trim();` },
      /^agents\.ts failed to load: .*gone\.md/,
    ],
    [
      'an export under another name',
      { 'agents.ts': `export const other = ${echo()};` },
      /echo: It is exported as "other"/,
    ],
    [
      'a sub-agent that is not exported',
      { 'agents.ts': `export const top = agent({ name: 'top', input: z.string(), strategy: subAgent(${echo()}) });` },
      /sub-agent "echo" is not exported/,
    ],
    [
      'a tool outside a tool file',
      { 'agents.ts': `export const echo = ${echo(`tools: [${declare('stray')}]`)};` },
      /Tool "stray", declared in .*agents\.ts:3, is not an export of a tool file/,
    ],
    [
      'two tools with one name',
      {
        'tools.ts': `export const a = ${declare('same')};`,
        'b.tools.ts': `export const b = ${declare('same')};`,
        'agents.ts': `export const echo = ${echo()};`,
      },
      /^Two tools are called "same", in b\.tools\.ts and in tools\.ts/,
    ],
  ])('%s', async (_, files, message) => {
    await expect(load(files)).rejects.toThrow(message);
  });
});

it('takes no web route, component or script for a tool file, unless it declares a tool', () => {
  const route = `import { AgentError } from 'polder';\nexport const GET = () => new Response();`;
  const real = `${HEAD}export const one = ${declare('one')};`;
  const others = [
    'app/api/tools/route.ts',
    'src/app/(shop)/api/tools/[id]/helpers.ts',
    'app/tools/page.tsx',
    'app/tools/use-list.ts',
    'pages/api/tools.ts',
    'server/api/tools/list.ts',
    'src/routes/tools/+server.ts',
    'app/routes/api.tools.ts',
    'components/tools/Bar.tsx',
    'tools/build.mjs',
  ];
  const tools = {
    'app/api/tools/search.ts': real,
    'lib/app/tools/wrapped.ts': `export { one } from '../one.js';`,
    'mail.tools.tsx': real,
    'tools/pages/route.ts': `export * from '../../one.js';`,
  };
  const { dir, toolFiles } = findAppFiles(
    tempFolder({ 'agents.ts': '', ...Object.fromEntries(others.map((name) => [name, route])), ...tools }),
  );
  expect(toolFiles.map((file) => relative(dir, file))).toEqual(Object.keys(tools));
});

const describedBy = (expression: string) => `${HEAD}export const echo = ${echo(`description: String(${expression})`)};`;

it('records the types of decorated members, if the tsconfig says so', async () => {
  const descriptionWith = async (emitDecoratorMetadata: boolean) => {
    const app = await loadApp(
      tempFolder({
        'tsconfig.json': JSON.stringify({ compilerOptions: { experimentalDecorators: true, emitDecoratorMetadata } }),
        'agents.ts': `const seen = [];
          Reflect.metadata = (key, type) => () => void seen.push(key, type.name);
          class Order { @((..._) => {}) at: Date; }
          delete Reflect.metadata;
          ${describedBy('seen')}`,
      }),
    );
    return app.agents.get('echo')?.description;
  };
  expect(await descriptionWith(true)).toBe('design:type,Date');
  expect(await descriptionWith(false)).toBe('');
});

it('loads with a warning if what the tsconfig extends is not installed', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementationOnce(() => undefined);
  const app = await loadApp(
    tempFolder({ 'tsconfig.json': '{ "extends": "@tsconfig/pruned" }', 'agents.ts': describedBy('await 1') }),
  );
  expect(app.agents.get('echo')?.description).toBe('1');
  expect(warn.mock.calls[0]?.[0]).toMatch(/tsconfig\.json is ignored: .*@tsconfig\/pruned/);
  warn.mockRestore();
});

it('names a tsconfig whose paths tsc refuses too', async () => {
  const tsconfig = JSON.stringify({ compilerOptions: { paths: { '@/*': ['src/*'] } } });
  await expect(loadApp(tempFolder({ 'tsconfig.json': tsconfig, 'agents.ts': '' }))).rejects.toMatchObject({
    code: 'InvalidApp',
    message: expect.stringMatching(/^The paths of .*tsconfig\.json are not valid: .*leading/),
  });
});

it("loads a tool file that shares a site's server code, and has Node's and CommonJS's names for itself", async () => {
  const app = await load({
    'lib/db.cts': `import 'server-only';\nexport const name = require('node:path').basename(__filename);`,
    'tools.ts': `import { name } from './lib/db.cjs';\nexport const names = [name, import.meta.url.split('/').pop()];`,
    'agents.ts': `export const echo = ${echo()};`,
  });
  expect([...app.toolModules.values()]).toMatchObject([{ names: ['db.cts', 'tools.ts'] }]);
});
