import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { Worker } from '@temporalio/worker';
import { bundleAgents } from 'polder/worker';
import { describe, expect, it } from 'vitest';
import { importRun } from '../../src/record/history-file.js';
import { replayRun } from '../../src/operations/replay/replay.js';
import { withReplayer } from '../../src/operations/replay/replayer.js';
import '../support/apps.js';
import { shareBundles } from '../support/folders.js';
import { appOf, folders, historiesIn, MAILBOX_SEGMENTS, mailboxHistory } from './recorded.js';

shareBundles('replays');

it('every example has a recorded history', () => {
  const examples = readdirSync('examples').filter((name) => existsSync(`${appOf(name)}/agents.ts`));
  expect(folders, 'Run "npm run histories -- NAME".').toEqual(expect.arrayContaining(examples));
});

describe.each(folders)('the recorded histories of %s', (folder) => {
  it('replay one after another in one process', async () => {
    await withReplayer(appOf(folder), async (replayer) => {
      for (const file of historiesIn(folder)) {
        const run = await importRun(JSON.parse(readFileSync(file, 'utf8')), file, replayer.app.config.dataConverter);
        const { verdict, changes, divergence } = await replayRun(replayer, run);
        expect({ file, verdict, changes, divergence }).toEqual({ file, verdict: 'same', changes: [] });
      }
    });
  });
});

it.each(MAILBOX_SEGMENTS)("a mailbox's %s segment replays", async (segment) => {
  const workflowBundle = await bundleAgents({ app: appOf('business') });
  const history: unknown = JSON.parse(readFileSync(mailboxHistory(segment), 'utf8'));
  await expect(Worker.runReplayHistory({ workflowBundle }, history)).resolves.toBeUndefined();
});
