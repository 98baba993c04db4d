// Release 1's run of the same app, which recovered from nothing, is replayed with the recorded histories.
import { replay } from 'polder/testing';
import { expect, it } from 'vitest';
import { serveForTest } from '../support/apps.js';

const APP = 'test/releases/1/faulty-model';

it('recovers on Temporal, tells watchers of each remedy, and replays', async () => {
  const { client } = await serveForTest(APP);
  const run = await client.start('unlucky', 'Go.');
  expect(await run.result()).toEqual(['', 'Read.', 'Yes, unless you drive.', 'Read.', 'false', 'false', 'compressed']);

  const remedies: Record<string, unknown> = {};
  for await (const event of run.events())
    if (event.type === 'custom' && event.name === 'polder.recovery') remedies[event.node!] = event.data;
  expect(remedies).toEqual({
    'faults/silence/sendResults': expect.stringContaining('nothing to say'),
    'faults/writtenCall/request': expect.stringContaining('call as text'),
    'faults/cutOff/request': expect.stringContaining('cut the answer off'),
    'faults/largeResult/sendResults': expect.stringContaining('shortened to 1500 characters'),
    'faults/longHistory': expect.stringContaining('in pieces'),
  });
  expect(await replay(await run.export(), { app: APP })).toMatchObject({ verdict: 'same' });
});
