// Runs that began on one version of the app, and meet the next.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import inspector, { Session } from 'node:inspector';
import { replay, type TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { checkOpenRuns, replayRun } from '../../../src/operations/replay/replay.js';
import { withReplayer } from '../../../src/operations/replay/replayer.js';
import { planResume } from '../../../src/operations/resume/resume.js';
import { serverStore } from '../../../src/record/segment.js';
import { loadRun } from '../../../src/record/stored-run.js';
import { findTemporal } from '../../../src/server/find-temporal.js';
import { Case, deploy, model, newApp, oldApp, scratch } from '../../support/cases.js';
import { onSuiteServer, polder } from '../../support/cli.js';

const taskQueue = randomUUID();
let app: TestApp;

const BRANCHING = ['repriced', 'regrouped', 'postponed'] as const;
const FAILING = ['buggy', 'nested', 'rewired', 'reworded', 'raised', ...BRANCHING] as const;
const OPEN = ['renamed', 'dozing', 'guarded'] as const;
const runs = Object.fromEntries([...FAILING, ...OPEN].map((name) => [name, new Case(() => app)])) as Record<
  (typeof FAILING | typeof OPEN)[number],
  Case
>;

const replayed = (folder: string, { run }: Case) => app.client.get(run.id).replay({ app: folder });
const cli = (folder: string, ...args: string[]) =>
  polder([...args, '--app', folder], { env: onSuiteServer(taskQueue) });

beforeAll(async () => {
  app = await deploy(oldApp, taskQueue);
  runs.raised.down('small');
  await Promise.all(Object.entries(runs).map(([name, one]) => one.start(name)));
  await Promise.all(BRANCHING.map((name) => runs[name].failAfterSibling()));
  await Promise.allSettled(FAILING.map((name) => runs[name].run.result()));
  await Promise.all([runs.renamed.request(), runs.guarded.request()]);
  await app.close();
  app = await deploy(newApp, taskQueue);
}, 240_000);
afterAll(() => app.close());

describe('replay', () => {
  it("reproduces a failure with the author's stack and each node's values, and calls nothing", async () => {
    const calls = model.requests.length;
    const report = await replayed(oldApp, runs.buggy);
    expect(report).toMatchObject({ verdict: 'same', error: { code: 'NodeFailed', node: 'buggy/bug' } });
    expect(report.error?.stack).toMatch(/TypeError: the node broke\n.*apps\/history\/agents\.ts:\d+/);
    expect(report.steps.at(-1)).toMatchObject({
      node: 'buggy/bug',
      input: runs.buggy.ledger,
      storage: { note: 'reached' },
    });
    expect([model.requests.length, runs.buggy.entries()]).toEqual([calls, ['think', 'pay']]);
  });

  it('says that a failure is gone, also from a sub-agent', async () => {
    expect(await replayed(newApp, runs.buggy)).toMatchObject({
      verdict: 'fixed',
      next: expect.stringContaining('"look"'),
    });
    expect(await replayed(oldApp, runs.nested)).toMatchObject({
      verdict: 'same',
      error: { node: 'nested/buggy/buggy/bug' },
    });
    expect(await replayed(newApp, runs.nested)).toMatchObject({ verdict: 'fixed', error: undefined });
  });

  it('shows changed prompts once, and changed arguments', async () => {
    expect(await replayed(newApp, runs.reworded)).toMatchObject({
      verdict: 'changed',
      changes: [
        {
          kind: 'prompt',
          node: 'reworded/think',
          count: 2,
          diff: expect.stringMatching(/^- +Be kind\.\n\+ +Be brief\.$/m),
        },
        { kind: 'arguments', node: 'reworded/look', diff: expect.stringMatching(/^-.*"old"\n\+.*"new"$/m) },
      ],
    });
  });

  it('names the node at which the code diverges, and what each side does', async () => {
    expect(await replayed(newApp, runs.rewired)).toMatchObject({
      verdict: 'diverged',
      divergence: {
        node: 'rewired/look',
        recorded: expect.stringContaining('"look"'),
        now: expect.stringContaining('"pay"'),
      },
    });
  });

  it('keeps apart what one worker replays, after a divergence too, and the same run again', async () => {
    const names = ['rewired', 'buggy', 'buggy', 'rewired', 'rewired', 'reworded', 'nested', 'nested'] as const;
    const store = serverStore(app.client.client);
    const stored = await Promise.all(names.map((name) => loadRun(store, { workflowId: runs[name].id })));
    const reports = await withReplayer(newApp, (replayer) =>
      Promise.all(stored.map((run) => replayRun(replayer, run))),
    );
    for (const name of new Set(names)) {
      const alone = await replayed(newApp, runs[name]);
      for (const report of reports.filter(({ id }) => id === alone.id)) expect(report).toEqual(alone);
    }
  });

  it('makes a regression test of a recorded failure', async () => {
    const app = newApp;
    // #region regression
    const report = await replay('test/histories/runs/failed.json', { app });
    expect(report.verdict).toBe('fixed');
    // #endregion
  });

  it("stops at a breakpoint in the author's node", async () => {
    inspector.open(0, '127.0.0.1');
    onTestFinished(() => inspector.close());
    const debuggerSession = new Session();
    debuggerSession.connect();
    const stops: string[] = [];
    debuggerSession.on('Debugger.paused', ({ params }) => {
      stops.push(JSON.stringify(params.data));
      debuggerSession.post('Debugger.resume');
    });
    debuggerSession.post('Debugger.enable');
    debuggerSession.post('Debugger.setPauseOnExceptions', { state: 'all' });
    await replayed(oldApp, runs.buggy).finally(() => debuggerSession.disconnect());
    expect(stops.join()).toContain('the node broke');
  });

  it("reads what Temporal's CLI saves, with no server", async () => {
    const file = scratch('shown.json');
    const show = ['workflow', 'show', '--address', app.address, '-w', runs.buggy.id, '-o', 'json'];
    writeFileSync(file, execFileSync(await findTemporal(() => undefined), show));
    const { code, stdout } = await polder(['replay', file, '--steps', '--app', oldApp], {
      env: { TEMPORAL_ADDRESS: '127.0.0.1:1' },
    });
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/storage +\{"note":"reached"\}[^]*Same:[^]*agents\.ts:\d+/),
    ]);
    expect(JSON.parse(readFileSync(file, 'utf8')).polder).toBeUndefined();
  });
});

describe('the deploy gate', () => {
  it('passes the code that the runs began on', async () => {
    expect(await withReplayer(oldApp, (replayer) => checkOpenRuns(app.client.client, taskQueue, replayer))).toEqual({
      checked: 3,
      broken: [],
      changed: [],
      pinned: [],
    });
  });

  it('names each run whose paused node was renamed, and lets a patched edit through', async () => {
    const { code, stdout } = await cli(newApp, 'check', '--open-runs');
    expect(code).toBe(1);
    expect(stdout).toContain(`Run ${runs.renamed.id} (renamed) would break at renamed/ask.`);
    expect(stdout).toContain(`Run ${runs.dozing.id} (dozing) would break at dozing/doze.`);
    expect(stdout).toContain('Replayed 3 open runs: 2 would break.');
  });

  it('is right: the patched run goes on, and the renamed one is blocked and says so', async () => {
    await runs.guarded.run.answer(await runs.guarded.request(), 'yes');
    await runs.guarded.run.result();
    expect(runs.guarded.entries()).toEqual(['yes']);

    await runs.renamed.run.handle.signal('wake');
    await expect.poll(async () => (await runs.renamed.run.inspect()).blocked).toMatch(/ask#1.*confirm#1/);
    expect((await runs.renamed.run.inspect()).status).toBe('running');
    expect(await replayed(newApp, runs.renamed)).toMatchObject({ divergence: { node: 'renamed/ask' } });

    await runs.dozing.run.handle.signal('wake');
    await expect.poll(async () => (await runs.dozing.run.inspect()).blocked).toMatch(/dozing\/doze/);
  });
});

describe('resume on the new code', () => {
  it('finishes a run whose bug is fixed', async () => {
    const { code, stdout, stderr } = await cli(newApp, 'resume', runs.buggy.id, '--json');
    expect([code, JSON.parse(stdout)]).toEqual([
      0,
      { id: runs.buggy.id, status: 'completed', output: runs.buggy.ledger },
    ]);
    expect(stderr).toContain('Kept: 2 earlier calls.');
    // A kept payment must not look as if it were made again.
    expect(stderr).toContain('→ buggy/after');
    expect(stderr).not.toContain('tool pay');
    expect(runs.buggy.entries()).toEqual(['think', 'pay', 'after']);
  });

  it('finishes a run whose bug was in a sub-agent', async () => {
    await runs.nested.run.resume();
    await runs.nested.run.result();
    expect(runs.nested.entries()).toEqual(['plan', 'think', 'pay', 'after']);
  });

  it('refuses code that no longer fits, unless it goes back far enough', async () => {
    const plan = (from?: string) => planResume(app.client.client, runs.rewired.id, { from }, newApp);
    await expect(plan()).rejects.toMatchObject({ code: 'CodeChanged', node: 'rewired/look' });
    await expect(plan('look')).resolves.toMatchObject({ plan: { from: 'rewired/look', kept: 1 } });
  });

  it('does not let new arguments through on the approval check of the old ones', async () => {
    const { raised } = runs;
    await raised.run.resume({ repeat: ['pay_if_small'] });
    expect(await raised.failure()).toMatchObject({ code: 'CodeChanged', node: 'raised/pay' });
    expect(raised.entries()).toEqual(['small']);
    await raised.run.resume({ from: 'raised/pay' });
    await raised.run.approve(await raised.request());
    await raised.run.result();
    expect(raised.entries()).toEqual(['small', 'large']);
  });

  it('does not pay again in a branch that was renamed', async () => {
    const { regrouped } = runs;
    regrouped.up('gate');
    await regrouped.run.resume();
    await regrouped.run.result();
    expect(regrouped.entries()).toEqual(['pay', 'done', 'done']);
  });

  it('does not pay again after another call was refused in the place of the payment', async () => {
    const { postponed } = runs;
    postponed.up('gate');
    await postponed.run.resume();
    await postponed.run.result();
    expect(postponed.entries()).toEqual(['pay', 'done']);
  });

  it('does not pay again with other arguments, until it is told to', async () => {
    const { repriced } = runs;
    repriced.up('gate');
    for (let round = 0; round < 2; round++) {
      await repriced.run.resume();
      expect(await repriced.failure()).toMatchObject({
        code: 'OutcomeUnknown',
        message: expect.stringContaining('other arguments'),
      });
    }
    expect(repriced.entries()).toEqual(['pay 1', 'done']);
    await repriced.run.resume({ repeat: ['pay'] });
    await repriced.run.result();
    expect(repriced.entries()).toEqual(['pay 1', 'done', 'pay 2']);
  });
});
