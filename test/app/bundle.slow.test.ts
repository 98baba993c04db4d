import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { bundleApp } from '../../src/app/bundle.js';
import { loadApp } from '../../src/app/load-app.js';
import { tempFolder } from '../support/folders.js';
import { declare, echo, HEAD, load } from './sources.js';

async function build(files: Record<string, string>) {
  const app = await load(files);
  return { app, ...(await bundleApp(app)) };
}

it('finds tools in every kind of tool file and export, and bundles none of their code', async () => {
  const { app, code } = await build({
    'tools.ts': `import 'node:fs';\nexport const one = ${declare('one')};\nexport { two } from './shared/two.js';`,
    'shared/two.ts': `export const two = ${declare('two')};`,
    'shop.tools.ts': `export { one } from './tools.js';\nexport default [${declare('three')}];`,
    'tools/deep/more.ts': `export const group = { four: ${declare('four')} };`,
    'tools/more.test.ts': `throw new Error('not a tool file');`,
    'agents.ts': `import { one, two } from './tools.js';\nimport shop from './shop.tools.js';\nimport { group } from './tools/deep/more.js';
      export const echo = ${echo('tools: [one, two, ...shop, group.four]')};`,
  });
  expect([...app.tools.keys()].sort()).toEqual(['four', 'one', 'three', 'two']);
  expect(code).toContain('"four"');
  expect(code).not.toMatch(/zod-to-json-schema|zod\/v3\/types/);
  expect(code).not.toContain('WORKER ONLY');
});

it("serves another app's agent, once that app's tools are re-exported", async () => {
  const { code } = await build({
    'other/tools.ts': `export const one = ${declare('one')};`,
    'other/agents.ts': `import { one } from './tools.js';\nexport const echo = ${echo('tools: [one]')};`,
    'tools.ts': `export * from './other/tools.js';`,
    'agents.ts': `export { echo } from './other/agents.js';`,
  });
  expect(code).not.toContain('WORKER ONLY');
});

it('bundles anew when a file changes, or one appears that takes the place of another', async () => {
  const { app, code } = await build({
    'word.js': `export const word = 'FIRST';`,
    'agents.ts': `import { word } from './word.js';\nexport const echo = ${echo('', 'word')};`,
  });
  expect((await bundleApp(app)).code).toBe(code);
  writeFileSync(join(app.dir, 'word.js'), `${HEAD}export const word = 'OTHER';`);
  expect((await bundleApp(app)).code).toContain(`'OTHER'`);
  writeFileSync(join(app.dir, 'word.ts'), `export const word = 'THIRD';`);
  expect((await bundleApp(app)).code).toContain(`'THIRD'`);
});

it('bundles anew when a prompt changes, or a file appears where an alias looks first', async () => {
  const dir = tempFolder({
    'tsconfig.json': JSON.stringify({ compilerOptions: { paths: { '@/*': ['./*', './later/*'] } } }),
    'later/word.ts': `export const word = 'FIRST';`,
    'prompt.md': 'ONE PROMPT',
    'agents.ts': `${HEAD}import { word } from '@/word';\nimport text from './prompt.md?raw';\nexport const echo = ${echo('description: text', 'word')};`,
  });
  const app = await loadApp(dir);
  expect((await bundleApp(app)).code).toContain('ONE PROMPT');
  writeFileSync(join(dir, 'prompt.md'), 'OTHER PROMPT');
  expect((await bundleApp(app)).code).toContain('OTHER PROMPT');
  await bundleApp(app);
  writeFileSync(join(dir, 'word.ts'), `export const word = 'SECOND';`);
  expect((await bundleApp(app)).code).toContain(`'SECOND'`);
});

describe('a mistake in an app gets a short message with the file and the remedy', () => {
  it.each<[string, Record<string, string>, RegExp]>([
    [
      'a Node module in workflow code',
      {
        'agents.ts': `import { readFileSync } from 'node:fs';\nexport const echo = ${echo('', 'readFileSync(text)')};`,
      },
      /^agents\.ts imports "node:fs", and workflow code cannot use Node\. Move that work into a tool in tools\.ts\.$/,
    ],
    [
      'an await at the top of workflow code',
      {
        'rate.ts': 'export const rate = await Promise.resolve(2);',
        'agents.ts': `import { rate } from './rate.js';\nexport const echo = ${echo('', 'rate')};`,
      },
      /^rate\.ts has an await at its top level[^\n]*a node or a tool\.$/,
    ],
    [
      "a tool file's other export in workflow code",
      {
        'tools.ts': 'export const RATE = 2;',
        'agents.ts': `import { RATE } from './tools.js';\nexport const echo = ${echo('', 'RATE')};`,
      },
      /^agents\.ts uses "RATE" from the tool file "\.\/tools\.js".*file of its own[^\n]*$/,
    ],
  ])('%s', async (_, files, message) => {
    await expect(build(files)).rejects.toThrow(message);
  });
});
