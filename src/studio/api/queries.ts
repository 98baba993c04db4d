// What screens read and change, through one cache.
import {
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type InfiniteData,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import { createContext, use } from 'react';
import type { Api, Session } from '../../http/shapes.js';
import { inlined, inlinedAnswer } from './inlined.js';
import { mayPass, request, type Answer, type AnyParts, type Parts, type Route } from './requests.js';

export const RETRY_MS = 1_500;
/** How often a list that changes by itself is read again. */
export const LIVE_MS = 3_000;

// A key starts with what has it read again: any change (`live`), only its timer (`pages`), or nothing (`fixed`).
// `networkMode`: the server may be on this machine, and reachable while the browser says that it is offline.
export const cache: QueryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: (_count, error) => mayPass(error), retryDelay: RETRY_MS },
    mutations: { networkMode: 'always' },
  },
});

function read<R extends Route>(route: R, parts: Parts<R>, signal: AbortSignal): Promise<Answer<R>> | Answer<R> {
  if (inlined && 'run' in inlined) return inlinedAnswer(inlined.run, route, parts) as Answer<R>;
  return request(route, parts, { signal });
}

interface ReadOptions {
  enabled?: boolean;
  everyMs?: number;
  /** The answer is read again only when this changes. */
  version?: string;
}

export function useApi<R extends Route>(route: R, parts: Parts<R>, options: ReadOptions = {}): UseQueryResult<Answer<R>> {
  const { enabled, everyMs, version } = options;
  return useQuery({
    queryKey: version === undefined ? ['live', (parts as AnyParts).of, route, parts] : ['fixed', route, parts, version],
    queryFn: ({ signal }) => read(route, parts, signal),
    enabled,
    refetchInterval: everyMs,
    staleTime: version === undefined ? 0 : Infinity,
  });
}

type PagedRoute = 'GET /api/runs' | 'GET /api/doubts';

/** Every page is read again each time, so the more there are, the less often. */
export function usePages<R extends PagedRoute>(
  route: R,
  query: Api[R]['query'],
  { everyMs, enabled }: { everyMs: number; enabled?: boolean },
): UseInfiniteQueryResult<InfiniteData<Answer<R>>> {
  return useInfiniteQuery({
    queryKey: ['pages', route, query],
    queryFn: ({ pageParam: after, signal }) => read(route, { query: { ...query, after } } as unknown as Parts<R>, signal),
    enabled,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page: Answer<R>) => page.next,
    refetchInterval: ({ state }) => everyMs * (state.data?.pages.length ?? 1),
  });
}

/** Reads again what is shown of one run. */
export function refreshRun(id: string): Promise<void> {
  return cache.invalidateQueries({ queryKey: ['live', id] });
}

/** A change. It is never sent twice by itself, and whatever comes of it, the screen is read again. */
export function useAction<Given = void, Outcome = unknown>(
  act: (given: Given) => Promise<Outcome>,
): UseMutationResult<Outcome, Error, Given> {
  return useMutation({
    mutationFn: act,
    onSettled: () => void cache.invalidateQueries({ queryKey: ['live'] }),
  });
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session & { isLive: boolean; mayOperate: boolean } {
  const session = use(SessionContext) as Session;
  const isLive = !inlined && session.source.kind === 'server';
  return { ...session, isLive, mayOperate: isLive && session.user.mayOperate };
}
