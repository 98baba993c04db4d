// `polder resume` with repairs and with many runs, and `client.resume`.
import { randomUUID } from 'node:crypto';
import { expect, it } from 'vitest';
import { until } from '../../support/cases.js';
import { onSuiteServer, polder } from '../../support/cli.js';
import { APP, app, down, RepairRun } from './repair-runs.js';

const cli = (...args: string[]) => polder([...args, '--app', APP], { env: onSuiteServer(app.taskQueue) });

async function listed(labels: Record<string, string>, count: number) {
  await until(async () => (await app.client.list({ labels })).filter(({ endedAt }) => endedAt).length === count);
}

it('repairs one run from the command line, and shows who did', async () => {
  const one = await new RepairRun({ before: { pay: down() } }).ended('booker');
  const supply = ['resume', one.id, '--result', 'pay={"reference":"B-7"}', '--by', 'ann'];
  expect((await cli(...supply)).stderr).toContain(
    'Repaired:\n  pay = {"reference":"B-7"}, supplied by ann for booker#1/paying#1:1',
  );
  expect(await cli('resume', one.id, '--set', 'rate=3', '--by', 'bob')).toMatchObject({
    code: 0,
    stdout: 'booked 3 at 1\n',
  });
  const { stdout } = await cli('inspect', one.id);
  expect(stdout).toMatch(/^Repaired pay = .*supplied by ann/m);
  expect(stdout).toContain('Repaired rate = 3, set by bob on entering booker#1/book#1');
  expect(one.effects).toEqual([]);
});

it.each([
  [[], 'Give the id of a run'],
  [['a', '--agent', 'payer'], 'not both'],
  [['a', 'b', '--repeat', 'pay'], 'one run'],
  [['a', '--set', 'rate'], 'KEY=JSON'],
  [['a', '--set', 'rate=1', '--no-replay'], "app's code"],
])('refuses the usage %j', async (args, words) => {
  expect(await cli('resume', ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

it('resumes the runs that an outage failed, and no others, however often it is run', async () => {
  const labels = { batch: randomUUID() };
  const failed = (code?: `app.${string}`, id?: string) =>
    new RepairRun({ before: { look: down(code) }, ...(id && { id }) }).ended('payer', { labels });
  const [other, replaced, ...hit] = await Promise.all([failed('app.Other'), failed(), failed(), failed(), failed()]);
  // Its id is used again, by a run that fails otherwise.
  await failed('app.Other', replaced.id);
  const cancelled = await new RepairRun().start('sleeper', { labels });
  await cancelled.run.cancel();
  await listed(labels, 7);
  for (const one of [other, ...hit]) one.before = {};

  const filter = ['--agent', 'payer', '--code', 'app.Down', '--since', '1h', '--label', `batch=${labels.batch}`];
  const dry = await cli('resume', ...filter, '--dry-run', '--json');
  expect(
    JSON.parse(dry.stdout)
      .runs.map(({ id }: { id: string }) => id)
      .sort(),
  ).toEqual(hit.map(({ id }) => id).sort());
  expect(await hit[0].ending()).toBe('app.Down');

  const { code, stdout, stderr } = await cli('resume', ...filter);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Resumed 3 of 3 runs.')]);
  expect(stdout).toMatch(
    /^(\[\d\/3\] repair-\S+: goes on from payer\/looking, after app\.Down \(1 to run again\)\.\n){3}$/,
  );
  expect(await cli('resume', ...filter, '--no-replay')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: expect.stringMatching(/No run to resume .* fits --agent payer --code app\.Down --since \S+ --label batch=/),
  });
  for (const one of hit) expect([await one.ending(), one.effects]).toEqual(['paid at 1', ['pay 10']]);

  const found = async (more: object) =>
    (await app.client.resume({ labels, ...more }, { dryRun: true })).runs.map(({ id }) => id).sort();
  expect(await found({})).toEqual([other.id, replaced.id].sort());
  expect(await found({ code: 'Cancelled' })).toEqual([cancelled.id]);
  expect(await found({ until: new Date(0) })).toEqual([]);
  await expect(app.client.resume({})).rejects.toMatchObject({ code: 'InvalidInput' });
});

it('goes on past a run that is refused, and exits 1', async () => {
  const [one, other] = await Promise.all([new RepairRun().ended('booker'), new RepairRun().ended('booker')]);
  const { code, stdout, stderr } = await cli('resume', one.id, 'nobody', other.id, '--set', 'rate=4');
  expect([code, stderr]).toEqual([1, expect.stringContaining('Resumed 2 of 3 runs, 1 refused.')]);
  expect(stdout).toContain('nobody: refused. UnknownRun');
  expect([await one.ending(), await other.ending()]).toEqual(['booked 4 at 1', 'booked 4 at 1']);
});

it('resumes each run once when two do it at the same time', async () => {
  const runs = await Promise.all([1, 2, 3].map(() => new RepairRun({ before: { pay: down() } }).ended('payer')));
  for (const one of runs) one.before = {};
  const ids = runs.map(({ id }) => id);
  const outcomes = (await Promise.all([app.client.resume(ids), app.client.resume(ids)])).flatMap(
    (report) => report.runs,
  );
  expect(
    outcomes
      .filter(({ ok }) => ok)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(ids.sort());
  for (const one of runs) expect([await one.ending(), one.effects]).toEqual(['paid at 1', ['pay 10']]);
});

it("takes repairs by the client's own method, given the app", async () => {
  const one = await new RepairRun().ended('booker');
  await one.run.resume({ set: { rate: 5 }, results: {}, by: 'ann', app: APP });
  expect(await one.ending()).toBe('booked 5 at 1');
});
