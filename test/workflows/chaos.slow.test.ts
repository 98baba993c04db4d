import { expect, it } from 'vitest';
import { QUICK, runChaos } from '../../bench/chaos/chaos.js';
import '../support/apps.js';

it('loses no run to killed workers, a restart of the server and a failing provider', { timeout: 280_000 }, async () => {
  const report = await runChaos(QUICK);
  expect(report).toMatchObject({ problems: [], completed: QUICK.runs });
  expect(report.bookings.resumes).toBeGreaterThan(QUICK.runs / 2);
  expect(report.historiesReplayed).toBeGreaterThan(QUICK.runs);
  expect(Math.min(...Object.values(report.provider))).toBeGreaterThan(0);
});
