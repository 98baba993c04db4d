// Polder's own limits, each below the server's. Those that decide which commands a workflow issues
// are stored format: changing one needs a patch.

/** One input, result or output. The server's limit is 2 MiB, and a codec or an envelope adds a little. */
export const MAX_PAYLOAD_BYTES = 1_800_000;
/** A tool's result with Temporal's external storage: half of what a run can carry over. */
export const MAX_EXTERNAL_RESULT_BYTES = 8_000_000;
/** A local tool's result, which is part of the workflow task that called it. */
export const MAX_LOCAL_RESULT_BYTES = 200_000;
/** New prompt text written into one model call's input. The worker fetches the rest by query. */
export const MAX_INLINE_PROMPT_BYTES = 1_500_000;
/** Characters in one page of a query or one chunk of state: under the payload limit at six bytes each. */
export const PAGE_CHARACTERS = 300_000;
/** Command inputs in one workflow task. The server ends a run whose task passes 4 MiB, updates included. */
export const MAX_BYTES_PER_TASK = 2_000_000;
/** Activities and child workflows in flight. The server's limit is 2,000 of each. */
export const MAX_PENDING_CALLS = 500;
/** Room kept in the history for the result of each call in flight. A worker checks before it sends more. */
export const RESERVED_RESULT_BYTES = 50_000;
/** Silence after which the server takes an activity's worker for dead, and the call goes to another. */
export const HEARTBEAT_TIMEOUT_MS = 12_000;
/**
 * The same for a `once` call, which cannot be tried again. It outlasts a tool that holds the thread for 30 s, because the
 * SDK accepts calls during a hold, and nothing can heartbeat for a call that no JavaScript has seen.
 */
export const ONCE_HEARTBEAT_TIMEOUT_MS = 40_000;
/** Of a workflow, an activity or a patch. SQL servers hold no more, and are often set to refuse more. */
export const MAX_ID_BYTES = 255;

/** Growth since the last restore at which a run continues as new. */
export const CONTINUE_AFTER_EVENTS = 3_000;
export const CONTINUE_AFTER_BYTES = 4_000_000;
/** State up to this size travels in the arguments of continue-as-new, and more in chunks. */
export const MAX_INLINE_STATE_BYTES = 500_000;
/** A history holds the state twice, loaded and saved, beside its growth. */
export const MAX_STATE_BYTES = 16_000_000;
/** A run that cannot continue as new fails here. The server ends it at 51,200 events or 50 MiB. */
export const MAX_HISTORY_EVENTS = 45_000;
export const MAX_HISTORY_BYTES = 44_000_000;
/** Up to here a map goes on past an item that waits. Beyond it, the map waits too, and then continues as new. */
export const CROWDED_HISTORY_EVENTS = 35_000;
export const CROWDED_HISTORY_BYTES = 25_000_000;

/** Calls in flight, signals and updates still add to a history. Here the run fails, whatever it is doing. */
export const FULL_HISTORY_EVENTS = 49_000;
export const FULL_HISTORY_BYTES = 47_000_000;
/** Calls and branches that start together. Setting up many more would trip the deadlock detector. */
export const MAX_STARTS_AT_ONCE = 200;
/** Work with no wait, after which the workflow gives its thread back. */
export const PAUSE_AFTER_MS = 1_500;
/** What one node may compute without waiting. With the work before a pause it stays under a task's 10 s. */
export const MAX_NODE_COMPUTE_MS = 5_000;
/** A node may begin just before a pause is due. */
export const MAX_ACTIVATION_MS: number = PAUSE_AFTER_MS + MAX_NODE_COMPUTE_MS;

/** How long a run or a `once` call waits for a worker that has its agent or its tool. */
export const DEPLOY_PATIENCE_MS = 60_000;
/** A replay repeats that work, and has the 10 s of one workflow task for all of it. */
export const CONTINUE_AFTER_PAUSES = 2;

/** Node visits listed on one activity or memo. More are only counted. */
export const MAX_JOURNAL_NODES = 200;
/** Unrecorded journal that gets a memo of its own: at once in format 1, and otherwise before the segment ends. */
export const MAX_JOURNAL_BYTES = 100_000;
/** The journal on one command. */
export const MAX_JOURNAL_BATCH_BYTES = 400_000;
/** One reply, custom event, message, question or answer. */
export const MAX_MESSAGE_BYTES = 200_000;
export const MAX_INBOX_MESSAGES = 100;
export const MAX_INBOX_BYTES = 500_000;
/** Open requests in one answer to the status query. */
export const MAX_LISTED_REQUEST_BYTES = 1_000_000;
/** Ids of answered requests and of received messages that a run remembers. */
export const REMEMBERED_IDS = 500;
export const MAX_TRACE_RECORDS = 200;
export const MAX_TRACE_TEXT = 2_000;

/** The finished calls of one tool that a run keeps outside any saga, and that an approval rule is shown. */
export const MAX_KEPT_CALLS = 250;
export const MAX_KEPT_CALL_BYTES = 150_000;
export const MAX_KEPT_RESULT_BYTES = 2_000;
/** The entries that come with a sub-agent's result, and the arguments or the result of one entry that travels. */
export const MAX_REPORT_BYTES = 100_000;
/** Entries that a worker reads for a run: the latest of a sub-agent's, and the bytes within which they stay whole. */
export const MAX_READ_ENTRIES = 25_000;
export const MAX_READ_BYTES = 4_000_000;
/** A branch that sleeps for longer counts as waiting for the outside, so that no held call waits for it. */
export const MAX_SLEEP_THAT_HOLDS_MS = 300_000;

/**
 * Live text is part of a run's state on the server, which ends a run whose state passes 8 MiB. The n-th model call in
 * flight gets this divided by n, and none more than the fourth. So 16 calls hold under 1 MB, and 500 hold 2.2 MB.
 */
export const LIVE_TEXT_BYTES = 384_000;
export const FULL_TEXT_CALLS = 4;
/** A memo that is larger is replaced at once, since listings hold a run's last one. It has room for a full list of nodes. */
export const MAX_LISTED_MEMO_BYTES = 16_000;
/** Of a path in such a memo, so that its waits fit MySQL's column of 64 KB. */
export const MAX_LISTED_PATH_CHARACTERS = 500;

/** A run's caller goes along with each of its tool calls. */
export const MAX_CALLER_BYTES = 8_000;
/** Labels are in every memo of their run. */
export const MAX_LABELS = 20;
export const MAX_LABEL_NAME_BYTES = 64;
export const MAX_LABEL_VALUE_BYTES = 256;
/** Open requests that a memo holds whole. */
export const MAX_MEMO_REQUEST_BYTES = 8_000;

/** How long an event waits to be taken, and how long its id and its taker are remembered. */
export const EVENT_LIFE_MS: number = 30 * 24 * 3_600_000;
export const MAX_EVENT_TTL_MS: number = 3_653 * 24 * 3_600_000;
export const MAX_EVENT_KEY_BYTES = 1_000;
export const REMEMBERED_EVENT_IDS = 20_000;
/** Taken events that a mailbox keeps for runs that go back. */
export const MAX_TAKEN_EVENT_BYTES = 2_000_000;
/** A mailbox with such a history takes no more. Its state must fit into that history twice more, and the server takes 10,000 signals. */
export const FULL_MAILBOX = { bytes: 12_000_000, events: 9_000 } as const;
/** Waits that a memo names. */
export const MAX_LISTED_WAITS = 20;
