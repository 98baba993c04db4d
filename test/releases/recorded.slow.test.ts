import { describe, expect, it } from 'vitest';
import '../support/apps.js';
import { polder } from '../support/cli.js';
import { shareBundles } from '../support/folders.js';
import { appOf, folders, historiesIn, QUICK_FOLDERS } from './recorded.js';
import { expectAllToReplay } from './replay-folder.js';

shareBundles('replays');

describe.each(folders)('the recorded histories of %s', (folder) => {
  it.each(historiesIn(folder))('replay each in a fresh process: %s', async (file) => {
    const result = await polder(['replay', file, '--app', appOf(folder)]);
    expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Same/) });
  });
});

it.each(folders.filter((folder) => !QUICK_FOLDERS.includes(folder)))(
  'the recorded histories of %s replay one after another in one process',
  expectAllToReplay,
);
