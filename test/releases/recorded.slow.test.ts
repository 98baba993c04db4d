import { describe, expect, it } from 'vitest';
import { polder } from '../support/cli.js';
import { shareBundles } from '../support/folders.js';
import { appOf, folders, historiesIn } from './recorded.js';

shareBundles('replays');

describe.each(folders)('the recorded histories of %s', (folder) => {
  it.each(historiesIn(folder))('replay each in a fresh process: %s', async (file) => {
    const result = await polder(['replay', file, '--app', appOf(folder)]);
    expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Same/) });
  });
});
