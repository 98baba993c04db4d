// Polder's own limits, each below the server's. Those that decide which commands a workflow issues
// are stored format: changing one needs a patch.

/** One input, result or output. The server's limit is 2 MiB, and a codec or an envelope adds a little. */
export const MAX_PAYLOAD_BYTES = 1_800_000;
/** New prompt text written into one model call's input. The worker fetches the rest by query. */
export const MAX_INLINE_PROMPT_BYTES = 1_500_000;
/** Characters in one page of a query or one chunk of state: under the payload limit at six bytes each. */
export const PAGE_CHARACTERS = 300_000;
/** Command inputs in one workflow task. The server ends a run whose task passes 4 MiB. */
export const MAX_BYTES_PER_TASK = 2_500_000;
/** Activities and child workflows in flight. The server's limit is 2,000 of each. */
export const MAX_PENDING_CALLS = 1_000;

/** Growth since the last restore at which a run continues as new. */
export const CONTINUE_AFTER_EVENTS = 3_000;
export const CONTINUE_AFTER_BYTES = 4_000_000;
/** State up to this size travels in the arguments of continue-as-new, and more in chunks. */
export const MAX_INLINE_STATE_BYTES = 700_000;
/** A history holds the state twice, loaded and saved, beside its growth. */
export const MAX_STATE_BYTES = 16_000_000;
/** A run that cannot continue as new fails here. The server ends it at 51,200 events or 50 MiB. */
export const MAX_HISTORY_EVENTS = 45_000;
export const MAX_HISTORY_BYTES = 44_000_000;
/** Nodes in a row with no command, after which the workflow gives its thread back. */
export const NODES_BETWEEN_PAUSES = 20_000;

/** Node visits listed on one activity or memo. More are only counted. */
export const MAX_JOURNAL_NODES = 200;
/** Unrecorded journal at which a memo is written without waiting for a command. */
export const MAX_JOURNAL_BYTES = 100_000;
/** One reply, custom event, message, question or answer. */
export const MAX_MESSAGE_BYTES = 200_000;
export const MAX_INBOX_MESSAGES = 100;
export const MAX_INBOX_BYTES = 500_000;
/** Ids of answered requests and of received messages that a run remembers. */
export const REMEMBERED_IDS = 500;
export const MAX_TRACE_RECORDS = 200;
export const MAX_TRACE_TEXT = 2_000;
