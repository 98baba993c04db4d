// What one mailbox holds, and who gets what. It knows nothing of Temporal.

import { hashText } from '../../core/hash.js';
import { countWithin, jsonBytes, type Json } from '../../core/json.js';
import { EVENT_LIFE_MS, MAX_EVENT_TTL_MS, MAX_TAKEN_EVENT_BYTES, REMEMBERED_EVENT_IDS } from '../../format/limits.js';
import type { HeldEvent, Publication, SavedMailbox, Take, Taken } from '../../format/mailbox.js';

const OVERHEAD_BYTES = 150;

const turnOf = ({ taken }: HeldEvent): number => taken?.turn ?? 0;
const isFree = ({ taken, setAside }: HeldEvent): boolean => !taken && setAside === undefined;

export class HeldEvents {
  /** The workflow ids to wake when there is an event. */
  readonly waiters: Set<string>;
  /** In order of arrival. */
  private events: HeldEvent[];
  private readonly ids: Map<string, number>;
  private readonly forgotten: Map<string, number>;
  private turn: number;

  constructor(saved: SavedMailbox = { events: [], ids: [], waiters: [], forgotten: [], turn: 0 }) {
    this.events = saved.events;
    this.ids = new Map(saved.ids);
    this.waiters = new Set(saved.waiters);
    this.forgotten = new Map(saved.forgotten);
    this.turn = saved.turn;
  }

  save(): SavedMailbox {
    const { events, turn } = this;
    return { events, ids: [...this.ids], waiters: [...this.waiters], forgotten: [...this.forgotten], turn };
  }

  get untaken(): HeldEvent[] {
    return this.events.filter(({ taken }) => !taken);
  }

  get hasFree(): boolean {
    return this.events.some(isFree);
  }

  /** Of the whole saved state. With many small events, most of it is not their values. */
  get bytes(): number {
    const entries = this.events.length + this.ids.size + this.waiters.size + this.forgotten.size;
    return this.events.reduce((sum, { bytes }) => sum + bytes, entries * OVERHEAD_BYTES);
  }

  get isEmpty(): boolean {
    return this.events.length + this.ids.size + this.waiters.size + this.forgotten.size === 0;
  }

  /** A signal cannot be refused, so one that is no event is set aside. */
  add(given: Partial<Publication> | null | undefined, now: number): void {
    const isEvent = typeof given?.id === 'string';
    const { id = '', value = null, ttlMs } = isEvent ? given : { value: given as Json };
    const hash = hashText(id);
    if (isEvent && this.ids.has(hash)) return;
    if (isEvent) this.ids.set(hash, now);
    const expiresAt = now + (typeof ttlMs === 'number' ? Math.min(ttlMs, MAX_EVENT_TTL_MS) : EVENT_LIFE_MS);
    const setAside = isEvent ? undefined : 'An event is { id, value }, and this has no id.';
    this.events.push({ id, value, publishedAt: now, expiresAt, bytes: jsonBytes([id, value]), setAside });
  }

  take({ taker, after, workflowId, waits, setAside, givesBack }: Take, now: number): Taken {
    this.expire(now);
    this.waiters.delete(workflowId);
    const own = this.events.filter(({ taken }) => taken?.by === taker);
    const last = own.find(({ taken }) => taken?.turn === after);
    if (last && (givesBack || setAside !== undefined)) Object.assign(last, { taken: undefined, setAside });
    if (givesBack) return {};
    if ((this.forgotten.get(taker) ?? 0) > after) return { forgotten: true };

    const [earlier] = own.filter((event) => turnOf(event) > after).sort((one, other) => turnOf(one) - turnOf(other));
    if (earlier) return { event: { id: earlier.id, value: earlier.value, turn: turnOf(earlier), again: true } };

    const next = this.events.find(isFree);
    if (!next) {
      if (waits) this.waiters.add(workflowId);
      return {};
    }
    // From the clock, so that turns go on rising in a mailbox that has closed and been started again.
    this.turn = Math.max(this.turn + 1, after + 1, now);
    next.taken = { by: taker, turn: this.turn };
    this.makeRoom();
    return { event: { id: next.id, value: next.value, turn: this.turn } };
  }

  expire(now: number): void {
    const oldest = now - EVENT_LIFE_MS;
    this.events = this.events.filter(({ taken, expiresAt }) => (taken ? taken.turn > oldest : expiresAt > now));
    for (const [taker, turn] of this.forgotten) if (turn <= oldest) this.forgotten.delete(taker);
    for (const [id, at] of this.ids) {
      if (at > oldest && this.ids.size <= REMEMBERED_EVENT_IDS) break;
      this.ids.delete(id);
    }
  }

  private makeRoom(): void {
    const newestFirst = this.events.filter(({ taken }) => taken).sort((one, other) => turnOf(other) - turnOf(one));
    // The newest stays at any size, since its taker may not have heard yet.
    const kept = Math.max(
      1,
      countWithin(newestFirst, MAX_TAKEN_EVENT_BYTES, ({ bytes }) => bytes + OVERHEAD_BYTES),
    );
    const dropped = new Set(newestFirst.slice(kept).reverse());
    for (const { taken } of dropped) if (taken) this.forgotten.set(taken.by, taken.turn);
    this.events = this.events.filter((event) => !dropped.has(event));
  }
}
