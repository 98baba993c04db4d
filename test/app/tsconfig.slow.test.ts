import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { startProgram } from '../support/cli.js';
import { projectRoot, tempFolder } from '../support/folders.js';
import { bundlerProject, commonJsProject } from './projects.js';
import { withPackages } from './sources.js';

test.each([
  ['a project for a bundler', bundlerProject, 'tsconfig.app.json'],
  ['a CommonJS project', commonJsProject, 'tsconfig.json'],
])('%s that tsc compiles means the same in a node and in a tool', async (_, { files, report }, tsconfig) => {
  const dir = withPackages(tempFolder(files), 'polder', 'zod');
  const tsc = startProgram(join(projectRoot, 'node_modules/.bin/tsc'), ['--noEmit', '-p', tsconfig], { cwd: dir });

  const { client } = await serveForTest(dir);
  const run = await client.start('features', '');

  expect(await run.result()).toEqual({ node: report, tool: { ok: true, value: report } });
  expect(await tsc.ended).toMatchObject({ code: 0, stdout: '' });
});
