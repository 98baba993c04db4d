import { setImmediate as turn } from 'node:timers/promises';
import { defaultPayloadConverter } from '@temporalio/common';
import { describe, expect, it } from 'vitest';
import { watch } from '../../src/client/events/watch.js';
import type { RunLink } from '../../src/client/run-link.js';
import { loadDataConverter } from '../../src/host/sdk-internals.js';

const RUN_ID = '00000000-0000-4000-8000-000000000000';
const STARTED = { eventId: 1, workflowExecutionStartedEventAttributes: { originalExecutionRunId: RUN_ID } };

function emitted(seq: number) {
  const journal = [{ seq, type: 'custom', visit: 'main#1', name: 'tick', data: seq }];
  const fields = { polder: defaultPayloadConverter.toPayload({ format: 1, journal }) };
  return { eventId: seq + 1, workflowPropertiesModifiedEventAttributes: { upsertedMemo: { fields } } };
}

/** A run whose history has a page for each of `count` custom events, and then refuses the next page. */
function runThatEmits(count: number) {
  let pages = 0;
  function getWorkflowExecutionHistory({ nextPageToken }: { nextPageToken?: Uint8Array }) {
    if (nextPageToken) pages++;
    if (pages > count) return Promise.reject(new Error('No more pages.'));
    const events = [nextPageToken ? emitted(pages) : STARTED];
    return Promise.resolve({ history: { events }, nextPageToken: Uint8Array.of(1) });
  }
  const link = {
    id: 'ticker',
    client: {
      options: { namespace: 'default', loadedDataConverter: loadDataConverter() },
      workflowService: { getWorkflowExecutionHistory },
    },
    describe: () => Promise.resolve({ runId: RUN_ID }),
    abortable(signal: AbortSignal, call: () => Promise<unknown>) {
      signal.throwIfAborted();
      return call();
    },
  } as unknown as RunLink;
  return { link, pagesRead: () => pages };
}

describe('a slow watcher', () => {
  it('holds the reading back, and gets every event before a failure', async () => {
    const { link, pagesRead } = runThatEmits(2000);
    const seen: unknown[] = [];
    async function loop() {
      for await (const event of watch(link, {})) {
        if (event.type === 'custom') seen.push(event.data);
        expect(pagesRead() - seen.length).toBeLessThan(1000);
        await turn();
      }
    }
    await expect(loop()).rejects.toThrow('No more pages.');
    expect(seen).toEqual(Array.from({ length: 2000 }, (_, index) => index + 1));
  });

  it('gets nothing of what is queued once its signal aborts', async () => {
    const leaving = new AbortController();
    let seen = 0;
    for await (const event of watch(runThatEmits(2000).link, { signal: leaving.signal })) {
      if (event.type === 'custom') seen++;
      await turn();
      leaving.abort();
    }
    expect(seen).toBe(1);
  });
});
