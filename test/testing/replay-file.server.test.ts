import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { replay } from 'polder/testing';
import { expect, it } from 'vitest';
import { projectRoot, tempFolder } from '../support/folders.js';

it('replays a history that Windows PowerShell has redirected into a file, as UTF-16', async () => {
  const text = readFileSync(join(projectRoot, 'test/histories/best-joke/1-bestJoke.json'), 'utf8');
  const file = join(tempFolder(), 'run.json');
  writeFileSync(file, `\ufeff${text}\r\n`, 'utf16le');
  expect(await replay(file, { app: join(projectRoot, 'examples/best-joke') })).toMatchObject({ verdict: 'same' });
});
