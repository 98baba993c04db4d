import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { cliFile, startProgram } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';

it('gives help without loading Temporal', async () => {
  const dir = tempFolder({
    'register.mjs': `import { register } from 'node:module'; register('./hooks.mjs', import.meta.url);`,
    'hooks.mjs': `export function resolve(name, context, next) {
      if (name.startsWith('@temporalio/')) throw new Error('Temporal was loaded');
      return next(name, context);
    }`,
  });
  const withoutTemporal = (...args: string[]) =>
    startProgram(process.execPath, ['--import', pathToFileURL(join(dir, 'register.mjs')).href, cliFile, ...args]).ended;
  expect(await withoutTemporal('--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('resume') });
  expect((await withoutTemporal('graph', 'echo', '--app', dir)).stderr).toContain('Temporal was loaded');
});
