import { expect, it } from 'vitest';
import { heartbeatTimeoutOf } from '../../src/app/heartbeat-timeout.js';

it('takes a duration, or leaves each call its default', () => {
  expect([heartbeatTimeoutOf({}), heartbeatTimeoutOf({ heartbeatTimeout: '2 minutes' })]).toEqual([undefined, 120_000]);
});

it.each([40, 0, -1, 'soon', null])('refuses %j', (heartbeatTimeout) => {
  expect(() => heartbeatTimeoutOf({ heartbeatTimeout } as never)).toThrow(
    expect.objectContaining({
      code: 'InvalidConfig',
      message: expect.stringMatching(/^heartbeatTimeout in polder\.config\.ts/),
    }),
  );
});
