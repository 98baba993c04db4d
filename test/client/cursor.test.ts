import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeCursor, encodeCursor, type Position } from '../../src/client/events/cursor.js';
import { stepsToHeartbeat, stepsToReply } from '../../src/client/events/live-text.js';
import { holds } from '../support/properties.js';

const RUN = '01234567-89ab-cdef-0123-456789abcdef';
const orJunk = (sound: fc.Arbitrary<unknown>) =>
  fc.oneof(
    { arbitrary: sound, weight: 6 },
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom('', [], -1, { toString: 1 }),
  );
const count = orJunk(fc.nat(5));

const { position } = fc.letrec((tie) => ({
  position: fc.record(
    {
      run: orJunk(fc.constant(RUN)),
      event: count,
      part: count,
      ahead: orJunk(fc.tuple(count, count)),
      text: orJunk(fc.record({ 5: orJunk(fc.tuple(orJunk(fc.string()), count, count)) })),
      children: fc.oneof({ maxDepth: 2 }, orJunk(fc.constant({})), fc.record({ 7: tie('position') })),
    },
    { requiredKeys: ['run', 'event'] },
  ),
}));

function expectUsable({ event, ahead = [0, 0], text = {}, children = {} }: Position) {
  expect([event, ahead[0], ahead[1]].map((number) => number >= 0)).toEqual([true, true, true]);
  for (const progress of Object.values(text)) {
    const steps = [
      ...stepsToReply(progress, 'Hello'),
      ...stepsToHeartbeat(progress, { stream: '', offset: 0, text: 'Hi' }),
    ];
    expect(steps.every(({ progress: [, length] }) => Number.isInteger(length) && length >= 0)).toBe(true);
  }
  Object.values(children).forEach(expectUsable);
}

it('takes a cursor that a watcher can go on from, and refuses any other by name', () =>
  holds(
    fc.property(
      fc.oneof(
        fc.string(),
        position.map((given) => encodeCursor(given as Position)),
      ),
      (cursor) => {
        let decoded: Position;
        try {
          decoded = decodeCursor(cursor);
        } catch (error) {
          return void expect(error).toMatchObject({ code: 'InvalidInput' });
        }
        expectUsable(decoded);
      },
    ),
    500,
  ));
