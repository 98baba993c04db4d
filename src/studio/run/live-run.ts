// One run as it goes on. Its events say when to read it again, and bring the text that is being written.
import type { UseQueryResult } from '@tanstack/react-query';
import { useEffect, useEffectEvent, useState } from 'react';
import type { RunView } from '../../http/shapes.js';
import { followRun, pause, withEvents, type Drafts } from '../api/events.js';
import { refreshRun, RETRY_MS, useApi, useSession } from '../api/queries.js';

const MIN_REST_MS = 150;
const NO_DRAFTS: Drafts = new Map();

/** One reading at a time, and a rest as long as it took, so that a long and busy run does not keep the server reading. */
function refresher(id: string, signal: AbortSignal): () => void {
  let isWanted = false;
  let isReading = false;
  async function read(): Promise<void> {
    isReading = true;
    while (isWanted && !signal.aborted) {
      isWanted = false;
      const began = performance.now();
      await refreshRun(id);
      await pause(Math.min(10 * RETRY_MS, Math.max(MIN_REST_MS, performance.now() - began)));
    }
    isReading = false;
  }
  return () => {
    isWanted = true;
    if (!isReading) void read();
  };
}

export interface LiveRun {
  view: UseQueryResult<RunView>;
  /** The latest part of a long run is shown while the rest is read. */
  isLoadingEarlier: boolean;
  /** Why the rest could not be read. */
  earlierError: Error | null;
  drafts: Drafts;
}

export function useLiveRun(id: string): LiveRun {
  const { isLive } = useSession();
  const [isLong, setLong] = useState(false);
  const whole = useApi('GET /api/runs/:id', { of: id }, { enabled: isLong });
  const latest = useApi('GET /api/runs/:id', { of: id, query: { latest: true } }, { enabled: !whole.data });
  if (latest.data?.partial && !isLong) setLong(true);
  const view = isLong && whole.data ? whole : latest;

  const [drafts, setDrafts] = useState(NO_DRAFTS);
  const isOpen = isLive && view.data?.status === 'running';
  const latestCursor = useEffectEvent(() => view.data?.cursor);
  useEffect(() => {
    if (!isOpen) return;
    const stop = new AbortController();
    const { signal } = stop;
    const refresh = refresher(id, signal);
    async function follow(): Promise<void> {
      // A run may be resumed so soon after its end that no reading finds it closed.
      while (!signal.aborted) {
        setDrafts(NO_DRAFTS);
        await followRun(id, latestCursor(), {
          signal,
          onBreak: refresh,
          onEvents(events) {
            setDrafts((before) => withEvents(before, events));
            if (events.some(({ type }) => type !== 'textDelta')) refresh();
          },
        });
        await pause(RETRY_MS);
      }
    }
    void follow();
    return () => {
      stop.abort();
      // The ledger may have been read a moment before the end that the run's view has seen.
      void refreshRun(id);
    };
  }, [id, isOpen]);

  const lacksEarlier = isLong && !whole.data;
  const earlierError = lacksEarlier ? (whole.error ?? whole.failureReason) : null;
  return { view, isLoadingEarlier: lacksEarlier && !earlierError, earlierError, drafts };
}
