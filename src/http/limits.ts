// The limits of the HTTP API. docs/http.md states them.

/** A little more than a run's largest input. */
export const MAX_BODY_BYTES = 2_000_000;
export const MAX_UPLOAD_BYTES = 20_000_000;
/** Each is read from the store, to check its proof. */
export const MAX_FILES_IN_BODY = 20;

export const RUNS_PER_PAGE = { usual: 50, most: 200 } as const;
export const REQUESTS_PER_PAGE = { usual: 200, most: 1_000 } as const;
export const RUNS_PER_DOUBT_PAGE = 50;
export const RUNS_PER_MIGRATION_PLAN = 20;
export const MAX_BUCKETS = 400;
/** For spend and for positions. */
export const MAX_COUNTED_RUNS = 10_000;
/** Open runs that are asked where they are, since no listing says so. */
export const MAX_ASKED_POSITIONS = 200;
export const MAX_LISTED_BACKTESTS = 200;

/** A stream ends then, so that a user who has lost their access loses the stream too. */
export const STREAM_MS: number = 5 * 60_000;
export const MAX_STREAMS_PER_USER = 50;

/** Of closed segments, as JSON. */
export const CACHED_SEGMENT_CHARACTERS = 64_000_000;
/** Runs whose steps are kept, so that stepping plays each once. */
export const CACHED_PLAYS = 4;
export const PREVIEW_CHARACTERS = 120;
/** Requests to the server that one route has in flight. */
export const LOOKS_AT_ONCE = 8;
