import { condition, defineUpdate, setHandler, workflowInfo } from '@temporalio/workflow';
import type { Result } from '../core/failure.js';
import { jsonBytes } from '../core/json.js';
import { formatBytes } from '../core/text.js';
import { MAX_INBOX_BYTES, MAX_INBOX_MESSAGES } from '../format/limits.js';
import { UPDATE } from '../format/names.js';
import { checkMessage, remember, type InboxMessage, type MessageReceipt } from '../format/people.js';
import type { SavedInbox } from '../format/workflow.js';
import { noMessage } from '../interpreter/decisions.js';
import { refusal } from './failures.js';
import { refuseIdleUpdate } from './history-room.js';
import type { Journal } from './journal.js';

/** Messages from clients, in order of arrival. One that is sent again is not queued again. */
export class Inbox {
  private readonly messages: InboxMessage[];
  private readonly receipts: Map<string, MessageReceipt>;
  private arrivals = { task: 0, ids: new Set<string>() };

  constructor(
    private readonly journal: Journal,
    saved: SavedInbox = { messages: [], receipts: [] },
  ) {
    this.messages = saved.messages;
    this.receipts = new Map(saved.receipts);
    setHandler(defineUpdate<MessageReceipt, [InboxMessage]>(UPDATE.send), (message) => this.receive(message), {
      validator: (message: InboxMessage) => this.validate(message),
      description: 'Sends a message to the conversation: { id, text }.',
    });
  }

  get hasHadMessage(): boolean {
    return this.receipts.size > 0;
  }

  save(): SavedInbox {
    return { messages: this.messages, receipts: [...this.receipts] };
  }

  /** For a migration. Messages that have come since go behind those of before, unless they were only sent again. */
  takeOver({ messages, receipts }: SavedInbox): void {
    const known = new Map(receipts);
    const fresh = this.messages.filter(({ id }) => !known.has(id));
    this.messages.splice(0, Infinity, ...messages, ...fresh);
    const own = [...this.receipts].filter(([id]) => !known.has(id));
    this.receipts.clear();
    for (const [id, receipt] of [...receipts, ...own]) remember(this.receipts, id, receipt);
  }

  /** For the end of the run, so that a sender can learn that no reply will come. */
  recordUnread(): void {
    if (this.messages.length > 0) this.journal.add({ type: 'unread', messageIds: this.messages.map(({ id }) => id) });
  }

  private validate(message: Partial<InboxMessage> | undefined): void {
    const checked = checkMessage(message);
    if (!checked.ok) throw refusal(checked.error);
    if (this.receipts.has(checked.value.id)) return refuseIdleUpdate('The run already has this message.');
    const unread = this.countedMessages();
    if (unread.length >= MAX_INBOX_MESSAGES || jsonBytes([...unread, message]) > MAX_INBOX_BYTES) {
      throw refusal({
        code: 'InboxFull',
        message: `The inbox holds ${MAX_INBOX_MESSAGES} unread messages or ${formatBytes(MAX_INBOX_BYTES)} at most. Send this one again after a reply.`,
      });
    }
  }

  /** A reset re-applies its messages in one workflow task. To refuse one would lose it, and break every replay. */
  private countedMessages(): InboxMessage[] {
    const { runId, originalExecutionRunId, historyLength } = workflowInfo();
    if (runId === originalExecutionRunId) return this.messages;
    return this.messages.filter(({ id }) => this.arrivals.task !== historyLength || !this.arrivals.ids.has(id));
  }

  private receive({ id, text, attachments, turn }: InboxMessage): MessageReceipt {
    const known = this.receipts.get(id);
    if (known) return known;
    const { runId, historyLength } = workflowInfo();
    const receipt = { runId, eventId: historyLength, seq: this.journal.seq };
    remember(this.receipts, id, receipt);
    if (this.arrivals.task !== historyLength) this.arrivals = { task: historyLength, ids: new Set() };
    this.arrivals.ids.add(id);
    this.messages.push({ id, text, ...(attachments?.length ? { attachments } : {}), ...(turn && { turn }) });
    return receipt;
  }

  async next(node: string, timeoutMs?: number): Promise<Result<InboxMessage>> {
    const deadline = Date.now() + (timeoutMs ?? Infinity);
    const hasMail = (): boolean => this.messages.length > 0;
    this.journal.add({ type: 'listening', node });
    // Another branch may take the message that woke this one.
    do {
      await this.journal.during<unknown>({ kind: 'message', node }, () =>
        timeoutMs === undefined || hasMail()
          ? condition(hasMail)
          : condition(hasMail, Math.max(1, deadline - Date.now())),
      );
    } while (!hasMail() && Date.now() < deadline);
    const message = this.messages.shift();
    return message ? { ok: true, value: message } : noMessage(timeoutMs);
  }
}
