// Runs that release 1 began, and today's code with every strategy and step renamed.
import { randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AgentClient, HumanRequest, RunMigration } from 'polder/client';
import { afterAll, beforeAll, expect, inject, it, vi } from 'vitest';
import { OUTSIDE_VARIABLE, readLedger } from './1/app/outside.js';
import { endingOf, untilAtRest } from './1/driving.js';
import { APP, COMMIT } from './1/release.js';
import { scenarios } from './1/scenarios.js';
import { buildRelease, projectRoot } from './build-release.js';
import { connect, startWorker } from './installation.js';

/** The first run installs the release's dependencies. */
const SET_UP_TIMEOUT_MS = 15 * 60_000;
const NAMES = [
  'approvals-waiting',
  'approvals-answered',
  'questions',
  'chunked-state',
  'conversation',
  'conversation-continued',
  'map-continued',
  'sub-agents',
  'resumed',
  'reset',
  'extended',
  'local-retry',
  'asleep',
];
const chosen = scenarios.filter(({ name }) => NAMES.includes(name));
const scratch = mkdtempSync(join(tmpdir(), 'polder-'));
const app = join(scratch, 'app');
const idOf = (name: string) => `${name}-moved`;
const shown = new Map<string, HumanRequest[]>();
const cleanUps: (() => unknown)[] = [() => rmSync(scratch, { recursive: true, force: true })];
let today: AgentClient;
let migrated: RunMigration[];

/** Every strategy and every step gets another name. */
function editApp() {
  cpSync(APP, app, { recursive: true });
  const source = readFileSync(join(app, 'agents.ts'), 'utf8')
    .replace(/return node\(name, (async \(report.*)\);$/m, 'return node(`${name}Now`, $1).renamedFrom(name);')
    .replace(/^import \{\n {2}agent,/m, 'import {\n  agent as agentAsItWas,')
    .replace(
      /^const common = /m,
      `const renamed = (strategy) => Object.assign(strategy.renamedFrom(strategy.name), { name: strategy.name + 'Now' });
      const agent = (options) => agentAsItWas({ ...options, strategy: renamed(options.strategy) });
      const common = `,
    );
  writeFileSync(join(app, 'agents.ts'), source);
}

beforeAll(async () => {
  vi.stubEnv(OUTSIDE_VARIABLE, scratch);
  const place = { app: APP, address: inject('temporalAddress'), taskQueue: `migration-${randomUUID()}` };
  const old = { ...place, polder: await buildRelease(COMMIT) };
  const [worker, client] = [await startWorker(old), await connect(old)];
  cleanUps.push(worker.stop, () => client.client.connection.close());
  for (const { name, begin } of chosen) {
    await begin(client, idOf(name));
    await untilAtRest(client.get(idOf(name)));
    shown.set(name, await client.get(idOf(name)).pending());
  }
  await worker.stop();

  editApp();
  const present = { ...place, app, polder: projectRoot };
  cleanUps.push((await startWorker(present)).stop, () => today.client.connection.close());
  today = await connect(present);
  migrated = (await today.migrate({ all: true, app })).runs;
}, SET_UP_TIMEOUT_MS);

afterAll(async () => {
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  vi.unstubAllEnvs();
});

it.each(chosen)('a run that release 1 began is migrated, and ends as it would have: $name', async (scenario) => {
  const { name, ending, ledger, modelCalls } = scenario;
  const run = today.get(idOf(name));
  expect(migrated.find(({ id }) => id === run.id)).toMatchObject({ status: 'migrated' });
  // Requests that are made together open in the order in which their activities end.
  const idsOf = (requests: HumanRequest[]) => requests.map(({ id }) => id).sort();
  expect(idsOf(await run.pending())).toEqual(idsOf(shown.get(name)!));

  await scenario.finish(run, shown.get(name)!, today);

  expect(JSON.stringify(await endingOf(run)).replaceAll(run.id, name)).toBe(JSON.stringify(ending));
  expect(readLedger(run.id).sort()).toEqual(ledger);
  expect((await run.inspect()).usage).toMatchObject({ modelCalls, inputTokens: 10 * modelCalls });
});
