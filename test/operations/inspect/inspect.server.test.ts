import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { Payload, PayloadCodec } from '@temporalio/common';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { importRun } from '../../../src/record/history-file.js';
import { launchChromium } from '../../support/browser.js';
import { onSuiteServer, polder } from '../../support/cli.js';
import { Case, deploy, model, oldApp, scratch } from '../../support/cases.js';

const HOSTILE = '</script><img src=x onerror="window.hacked=1">\u001b[2J\u202e';
const taskQueue = randomUUID();
let app: TestApp;
const fresh = () => new Case(() => app);
const reading = fresh();

// No app is in this folder.
const cli = (...args: string[]) => polder(args, { cwd: scratch(''), env: onSuiteServer(taskQueue) });

beforeAll(async () => {
  app = await deploy(oldApp, taskQueue);
  await reading.start('reader', { alwaysContinueAsNew: true }, HOSTILE);
  await reading.run.result();
});
afterAll(() => app.close());

describe('inspect', () => {
  it('rebuilds every prompt as the model got it, across continue-as-new', async () => {
    const report = await reading.run.inspect();
    const sent = model.requests.filter(({ tools }) => tools.length > 0).map(({ prompt }) => prompt);
    expect((await reading.calls(report)).flatMap((call) => (call.request ? [call.request().messages] : []))).toEqual(
      sent,
    );
    expect(report).toMatchObject({ status: 'completed', input: HOSTILE, output: 'Read.', usage: { modelCalls: 3 } });
    expect(report.runIds.length).toBeGreaterThan(3);
  });

  it('lists each run once, and those that wait', async () => {
    const one = await fresh().start('asking');
    await expect
      .poll(() => app.client.list({ waiting: true }))
      .toMatchObject([
        { id: one.id, agent: 'asking', status: 'running', waiting: [{ kind: 'question', node: 'asking/ask' }] },
      ]);
    await expect
      .poll(() => app.client.list({ agent: 'reader' }))
      .toMatchObject([{ id: reading.id, status: 'completed' }]);
  });
});

describe('the commands', () => {
  it('show branches, sub-agents, reuse and the failure', async () => {
    const one = await fresh().down('after').start('delegating');
    await one.failAfterSibling();
    one.up('gate');
    await one.run.resume();
    await one.failure();
    const [{ code, stdout, stderr }, listed] = await Promise.all([
      cli('inspect', one.id),
      cli('list', '--status', 'failed'),
    ]);
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(
      /Resumed .* after ToolFailed at delegating\/both\/other\/gate[^]*model demo\/test .*tokens[^]*other\[0\][^]*worker\[1\][^]*sub-agent [^]*tool pay .*reused[^]*tool glance[^]*after .*✗ ToolFailed[^]*Failure +ToolFailed at delegating\/after: after is down/,
    );
    expect(listed.stdout.split('\n').filter((line) => line.includes(one.id))).toEqual([
      expect.stringMatching(/delegating +failed/),
    ]);
  });

  it('keep text from moving the terminal, and read an export', async () => {
    const file = scratch('reading.json');
    writeFileSync(file, (await cli('export', reading.id)).stdout);
    const [tree, prompt, missing] = await Promise.all([
      cli('inspect', file),
      cli('inspect', file, '--prompt', '5'),
      cli('inspect', 'no-such-run'),
    ]);
    expect(prompt.stdout).toMatch(
      /\[system\]\n +Read the pages\.\n\[user\]\n.*\\u001b\[2J\\u202e\n[^]*← page 4{400}\n\[reply\]\n +Read\./,
    );
    expect(tree.stdout).toContain('[5] model');
    expect([...(tree.stdout + prompt.stdout)].filter((mark) => '\u001b\u202e'.includes(mark))).toEqual([]);
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('UnknownRun') });
  });

  it('write a page that works in a browser, with no request and no markup from a run', async () => {
    const file = scratch('run.html');
    expect((await cli('inspect', reading.id, '--html', file, '--app', oldApp)).code).toBe(0);
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const noticed: string[] = [];
    page.on('request', (request) => noticed.push(request.url()));
    page.on('pageerror', (error) => noticed.push(error.message));
    await page.goto(pathToFileURL(file).href);

    const texts = (selector: string) => expect.poll(() => page.locator(selector).allTextContents());
    await texts('.node.visited:not(.group) text').toEqual(['request', 'execute', '×2', 'sendResults', '×2']);
    expect([await page.locator('.edge.taken').count(), await page.locator('.edge.plain').count()]).toEqual([5, 1]);
    await page.locator('.timeline-row.tool').first().click();
    await texts('.step-pane .value').toContain('2'.repeat(400));
    await page.locator('[data-path$="/request"]').click();
    await page.locator('.call-card button').click();
    await texts('.message h3').toEqual(['System', 'User', 'Assistant']);
    await texts('[data-role=user] p').toEqual([HOSTILE.replace('\u202e', '\\u202e')]);
    expect([await page.locator('img').count(), noticed]).toEqual([0, [pathToFileURL(file).href]]);
  });
});

it('inspects, reuses and exports through a codec', async () => {
  const flip = async (payloads: Payload[]) =>
    payloads.map((payload) => ({ ...payload, data: payload.data?.map((byte) => byte ^ 0x55) }));
  const codec: PayloadCodec = { encode: flip, decode: flip };
  const dataConverter = { payloadCodecs: [codec] };
  const secret = await deploy(oldApp, randomUUID(), { dataConverter });
  onTestFinished(() => secret.close());
  const one = await new Case(() => secret).start('siblings');
  await one.failAfterSibling();
  const exported = await one.run.export();
  expect(JSON.stringify(exported)).not.toContain('gate is down');
  expect((await importRun(exported, 'It', dataConverter)).last.end?.failure?.message).toBe('gate is down');
  await expect(importRun(exported, 'It')).rejects.toThrow(/cannot be decoded.*dataConverter/);
  one.up('gate');
  await one.run.resume();
  await one.run.result();
  expect(one.entries()).toEqual(['plan', 'pay', 'think', 'glance', 'done', 'after']);
});
