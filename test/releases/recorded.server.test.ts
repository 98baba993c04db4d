import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { importRun } from '../../src/record/history-file.js';
import { replayRun } from '../../src/operations/replay/replay.js';
import { replayerFor } from '../../src/operations/replay/replayer.js';
import '../support/apps.js';
import { polder } from '../support/cli.js';
import { appOf } from './recorded.js';

const folders = readdirSync('test/histories');

it('every example has a recorded history', () => {
  const examples = readdirSync('examples').filter((name) => existsSync(`${appOf(name)}/agents.ts`));
  expect(folders, 'Run "npm run histories -- NAME".').toEqual(expect.arrayContaining(examples));
});

describe.each(folders)('the recorded histories of %s', (folder) => {
  const files = readdirSync(`test/histories/${folder}`).map((name) => `test/histories/${folder}/${name}`);

  it('replay one after another in one process', async () => {
    const replayer = await replayerFor(appOf(folder));
    for (const file of files) {
      const run = await importRun(JSON.parse(readFileSync(file, 'utf8')), file, replayer.app.config.dataConverter);
      const { verdict, changes, divergence } = await replayRun(replayer, run);
      expect({ file, verdict, changes, divergence }).toEqual({ file, verdict: 'same', changes: [] });
    }
  });

  it.each(files)('replay each in a fresh process: %s', async (file) => {
    const result = await polder(['replay', file, '--app', appOf(folder)]);
    expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Same/) });
  });
});
