// Writes test/histories/release-1 with release 1's own worker and client: `npx tsx test/releases/1/record.ts NAME...`.
// It is for a new scenario, and overwrites nothing. A history that stops replaying is a run that Polder would break.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { AgentClient, Run } from 'polder/client';
import { buildRelease, projectRoot } from '../build-release.js';
import { OUTSIDE_VARIABLE, readLedger } from './app/outside.js';
import { endingOf, untilAtRest } from './driving.js';
import { anonymousJson, APP, COMMIT } from './release.js';
import { scenarios, type Scenario } from './scenarios.js';

const FOLDER = join(projectRoot, 'test/histories/release-1');

function chosenScenarios(names: string[]) {
  const recordable = scenarios.filter(({ unrecorded }) => !unrecorded);
  if (names.length === 0) return recordable;
  return names.map((name) => {
    const scenario = recordable.find((one) => one.name === name);
    if (!scenario) throw new Error(`There is no scenario "${name}" to record.`);
    return scenario;
  });
}

function refuseToOverwrite({ name }: Scenario) {
  const files = existsSync(FOLDER) ? readdirSync(FOLDER) : [];
  const recorded = files.find((file) => file.startsWith(`${name}.`));
  if (recorded) throw new Error(`${recorded} exists, and is never recorded again. Name only scenarios that are new.`);
}

async function snapshot(run: Run<unknown>) {
  await untilAtRest(run);
  return { status: (await run.inspect()).status, history: await run.export() };
}

async function record(scenario: Scenario, client: AgentClient, release: string) {
  const { name } = scenario;
  await scenario.begin(client, name);
  const run = client.get(name);
  const halfway = await snapshot(run);

  await scenario.finish(run, await run.pending(), client);
  assert.deepEqual(await endingOf(run), scenario.ending);
  assert.deepEqual(readLedger(name).sort(), scenario.ledger);
  const ended = await snapshot(run);
  assert.equal((await run.inspect()).usage.modelCalls, scenario.modelCalls);

  const files = {
    [`${name}.${halfway.status === 'running' ? 'open' : 'before-resume'}.json`]: halfway.history,
    [`${name}.closed.json`]: ended.history,
  };
  mkdirSync(FOLDER, { recursive: true });
  for (const [file, history] of Object.entries(files)) {
    writeFileSync(join(FOLDER, file), `${anonymousJson(history, release)}\n`, { flag: 'wx' });
    console.log(file);
  }
}

const chosen = chosenScenarios(process.argv.slice(2));
chosen.forEach(refuseToOverwrite);

const release = await buildRelease(COMMIT);
const testing: typeof import('polder/testing') = await import(pathToFileURL(join(release, 'dist/testing.js')).href);
const outside = mkdtempSync(join(tmpdir(), 'polder-'));
process.env[OUTSIDE_VARIABLE] = outside;
const app = await testing.startTestApp({ app: APP });
try {
  for (const scenario of chosen) await record(scenario, app.client, release);
} finally {
  await app.close();
  rmSync(outside, { recursive: true, force: true });
}
