// How soon the studio shows something large. Each sample has a studio that has just started, and a browser with nothing cached.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import pLimit from 'p-limit';
import type { Browser } from 'playwright-core';
import { launchChromium } from '../../test/support/browser.js';
import { medians, timed, type Figure } from '../figures.js';
import { benchFile, type BenchWorker, type Lab, type Scenario } from '../lab.js';

const STARTS_AT_ONCE = 20;
const PATIENCE_MS = 300_000;

interface View {
  work: string;
  worker: BenchWorker;
  app: string;
  address: string;
  /** What must be on the screen. */
  selectors: string[];
  goal?: Figure['goal'];
}

/** Seconds from opening the studio's link until the view is painted. */
async function secondsToShow(lab: Lab, browser: Browser, { worker, app, address, selectors }: View): Promise<number> {
  const env = { TEMPORAL_ADDRESS: lab.world.address, POLDER_TASK_QUEUE: worker.taskQueue };
  const args = [benchFile('../dist/cli/main.js'), 'studio', '--json', '--app', benchFile(app)];
  const studio = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(studio, 'exit');
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  try {
    const [printed] = (await Promise.race([once(studio.stdout, 'data'), exited])) as unknown[];
    const { url, token } = JSON.parse(String(printed)) as { url: string; token: string };
    await page.addInitScript((given) => localStorage.setItem('polder.token', given), token);
    const took = await timed(async () => {
      await page.goto(`${url}/#${address}`);
      const isThere = (all: string[]) => all.every((one) => document.querySelector(one));
      await page.waitForFunction(isThere, selectors, { timeout: PATIENCE_MS });
      await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    });
    return took / 1000;
  } finally {
    await page.close();
    studio.kill('SIGKILL');
    await exited;
  }
}

export const studio: Scenario = {
  async measure(lab) {
    const [turns, runs] = [lab.size(3_000, 30), lab.size(2_000, 60)];
    const looping = await lab.worker('polder');
    const plain = await lab.worker('polder', { app: benchFile('studio-app') });
    const long = await looping.loop({ turns }, 'compressed');
    const large = await plain.start('large', 0);
    await large.result();
    const limit = pLimit(STARTS_AT_ONCE);
    await Promise.all(
      Array.from({ length: runs - 1 }, () => limit(async () => (await plain.start('brief', 0)).result())),
    );

    const goal = { atMost: 2 };
    const ofRun = ['.timeline-row', '.node.visited', '.step-pane .value'];
    const longRun = { worker: looping, app: 'app', address: `/runs/${long.workflowId}` };
    const lastNode = '[data-path="large/step299"]';
    const ofPlain = { worker: plain, app: 'studio-app', goal };
    const views: View[] = [
      { work: `A run of ${turns} turns of 4 KB, first screen`, ...longRun, selectors: ofRun, goal },
      {
        work: 'The same, with every turn in its timeline',
        ...longRun,
        selectors: ['.screen:not(:has(.notice)) .timeline-row'],
      },
      { work: 'A graph of 300 nodes', ...ofPlain, address: '/agents/large', selectors: [lastNode] },
      { work: 'A run through it', ...ofPlain, address: `/runs/${large.workflowId}`, selectors: [...ofRun, lastNode] },
      { work: `A list of ${runs} runs`, ...ofPlain, address: '/runs', selectors: ['.runs tbody tr'] },
      {
        work: 'The same, with its chart of spend',
        ...ofPlain,
        address: '/runs',
        selectors: ['.bars a'],
        goal: undefined,
      },
    ];
    const browser = await launchChromium();
    try {
      const seconds = await medians(lab.size(5, 1), ...views.map((view) => () => secondsToShow(lab, browser, view)));
      return views.map((view, index) => ({ work: view.work, unit: 's', value: seconds[index]!, goal: view.goal }));
    } finally {
      await browser.close();
    }
  },
};
