// The studio's test app on a real server, and a browser on its pages.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { scriptedModel, type TestAppOptions } from 'polder/testing';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { serve } from '../support/apps.js';
import { launchChromium } from '../support/browser.js';
import { startPolder } from '../support/cli.js';
import { projectRoot } from '../support/folders.js';
import { gate } from '../support/people.js';
import { supportScript } from './support-model.js';

export const APP = join(projectRoot, 'test/apps/studio');
/** A plan may first have to bundle the app. */
const PATIENCE = { timeout: 180_000 };
export const PHONE = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true };

/** Its bank pays each supplier, and then fails to say so as often as `timeouts` has the name. */
export async function serveStudioApp(options: Partial<TestAppOptions> = {}) {
  const world = { paid: [] as string[], timeouts: [] as string[], ratesAreDown: false };
  let held: ReturnType<typeof gate> | undefined;
  const app = await serve(APP, {
    model: scriptedModel(supportScript(() => held?.opened)),
    tools: {
      transfer({ supplier }) {
        world.paid.push(supplier);
        if (!world.timeouts.includes(supplier)) return { reference: 'TX-1' };
        world.timeouts.splice(world.timeouts.indexOf(supplier), 1);
        throw new Error('504 Gateway Timeout');
      },
      fetch_rate() {
        if (world.ratesAreDown) throw new Error('The rates are down.');
        return 2;
      },
    },
    ...options,
  });
  /** Stops the model after its first words, until the function that this gives is called. */
  function holdModel() {
    const { open } = (held = gate());
    const release = () => ((held = undefined), open());
    onTestFinished(release);
    return release;
  }
  const start = (agent: string, input: unknown, labels?: Record<string, string>) =>
    app.client.start(agent, input, { id: `${agent}-${randomUUID()}`, labels });
  return { ...app, world, holdModel, start, paidTo: (name: string) => world.paid.filter((one) => one === name).length };
}

export type StudioApp = Awaited<ReturnType<typeof serveStudioApp>>;

/** `polder studio`, until the test ends. */
export async function startStudio({ address, taskQueue }: StudioApp, ...args: string[]) {
  const env = { TEMPORAL_ADDRESS: address, POLDER_TASK_QUEUE: taskQueue };
  const program = startPolder(['studio', '--json', '--app', APP, ...args], { env });
  await expect.poll(() => program.stdout() || program.stderr()).toContain('token');
  const { url, token } = JSON.parse(program.stdout());
  return { ...program, url: url as string, link: `${url}/#token=${token}` };
}

/** Gives `open`. A test fails if its page throws, breaks its policy, or asks for anything from elsewhere. */
export function inBrowser() {
  vi.setConfig({ testTimeout: 2 * PATIENCE.timeout });
  let browser: Browser;
  beforeAll(async () => void (browser = await launchChromium()));
  afterAll(() => browser.close());

  return async function open(address: string, options: BrowserContextOptions = {}) {
    const context = await browser.newContext({ viewport: { width: 1400, height: 900 }, ...options });
    context.setDefaultTimeout(60_000);
    const [faults, requests]: [string[], string[]] = [[], []];
    context.on('weberror', (thrown) => faults.push(thrown.error().message));
    context.on('console', (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()));
    context.on('request', (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
      expect(requests.filter((url) => new URL(url).origin !== new URL(address).origin)).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(address);
    /** As a link within the page does. */
    const go = (view: string) => page.evaluate((fragment) => void (location.hash = fragment), view);
    return { page, context, requests, go };
  };
}

export function press(within: Page | Locator, name: string) {
  return within.getByRole('button', { name, exact: true }).click();
}

export function follow(within: Page | Locator, name: string) {
  return within.getByRole('link', { name, exact: true }).click();
}

/** To be followed by a matcher, which is tried until it holds. */
export function textIn(part: Locator) {
  return expect.poll(async () => (await part.allInnerTexts()).join('\n').replace(/\s+/g, ' '), PATIENCE);
}
