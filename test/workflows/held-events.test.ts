import { expect, it } from 'vitest';
import { EVENT_LIFE_MS } from '../../src/format/limits.js';
import type { Take } from '../../src/format/mailbox.js';
import { HeldEvents } from '../../src/workflows/events/held-events.js';

const NOW = 1_800_000_000_000;

function holding(...ids: string[]) {
  const held = new HeldEvents();
  for (const id of ids) held.add({ id, value: id.startsWith('large') ? 'x'.repeat(900_000) : id }, NOW);
  return held;
}

function take(held: HeldEvents, taker: string, after = 0, more: Partial<Take> = {}, now = NOW) {
  return held.take({ taker, after, workflowId: taker, waits: true, ...more }, now);
}

it('gives the same event to a question that is asked again, also after it was saved', () => {
  const held = holding('a', 'b');
  const first = take(held, 'run').event;
  const restored = new HeldEvents(JSON.parse(JSON.stringify(held.save())));
  expect(take(restored, 'run').event).toEqual({ ...first, again: true });
  expect(take(restored, 'run', first?.turn).event?.id).toBe('b');
});

it('offers an event that was given back to the next taker, before later ones', () => {
  const held = holding('a', 'b');
  take(held, 'one', take(held, 'one').event?.turn, { givesBack: true });
  expect([take(held, 'other').event?.id, take(held, 'one').event?.id]).toEqual(['a', 'b']);
});

it('gives a run that has gone back no later event in the place of one that it no longer has', () => {
  const held = holding('large 1', 'large 2', 'large 3', 'd');
  const turns = [0];
  for (let count = 0; count < 3; count++) turns.push(take(held, 'run', turns.at(-1)).event!.turn);
  expect(take(held, 'run', 0)).toEqual({ forgotten: true });
  expect(take(held, 'run', turns[1]).event?.id).toBe('large 2');
});

it('drops a repeated id for 30 days, and is then empty', () => {
  const held = holding('a');
  take(held, 'run');
  held.expire(NOW + EVENT_LIFE_MS - 1);
  held.add({ id: 'a', value: 1 }, NOW + EVENT_LIFE_MS - 1);
  expect(held.untaken).toEqual([]);
  held.expire(NOW + EVENT_LIFE_MS);
  expect(held.isEmpty).toBe(true);
});

it.each([null, 7, { value: 1 }])('sets the signal %j aside', (given) => {
  const held = holding();
  held.add(given as never, NOW);
  expect([take(held, 'run'), held.untaken]).toMatchObject([
    {},
    [{ value: given, setAside: expect.stringContaining('no id') }],
  ]);
});

it('counts what it saves, so that many small events are not taken for a history that is mostly past', () => {
  const held = holding(...Array.from({ length: 1_000 }, (_, index) => `${index}`));
  expect(held.bytes).toBeGreaterThan(JSON.stringify(held.save()).length);
});
