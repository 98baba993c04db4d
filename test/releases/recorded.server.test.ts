import { readdirSync, readFileSync } from 'node:fs';
import { Worker } from '@temporalio/worker';
import { bundleAgents } from 'polder/worker';
import { expect, it } from 'vitest';
import '../support/apps.js';
import { shareBundles } from '../support/folders.js';
import {
  appOf,
  LATEST_RELEASE,
  MAILBOX_SEGMENTS,
  mailboxHistory,
  QUICK_FOLDERS,
  recordedExamples,
} from './recorded.js';
import { expectAllToReplay } from './replay-folder.js';

shareBundles('replays');

it('the latest release has recorded every example', () => {
  expect(readdirSync(LATEST_RELEASE), 'Run "npm run histories -- NAME".').toEqual(
    expect.arrayContaining(recordedExamples),
  );
});

it.each(QUICK_FOLDERS)('the recorded histories of %s replay one after another in one process', expectAllToReplay);

it.each(MAILBOX_SEGMENTS)("a mailbox's %s segment replays", async (segment) => {
  const workflowBundle = await bundleAgents({ app: appOf('business') });
  const history: unknown = JSON.parse(readFileSync(mailboxHistory(segment), 'utf8'));
  await expect(Worker.runReplayHistory({ workflowBundle }, history)).resolves.toBeUndefined();
});
