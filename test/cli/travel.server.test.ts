import { appendFileSync, cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestApp } from 'polder/testing';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { serve } from '../support/apps.js';
import { projectRoot } from '../support/folders.js';
import { startProgram } from '../support/cli.js';
import { startStandIn, type StandIn } from '../support/stand-in.js';

// A copy, to which an agent can be added, and whose runs stay out of the checkout's .polder/.
const cwd = mkdtempSync(join(tmpdir(), 'polder clone '));
let provider: StandIn;
let app: TestApp;

beforeAll(async () => {
  provider = await startStandIn({ reply: ({ prompt }) => (/one sentence/.test(JSON.stringify(prompt)) ? 'S' : 'D') });
  for (const [name, value] of Object.entries(provider.env)) vi.stubEnv(name, value);
  const filter = (file: string) => !file.endsWith('.polder');
  for (const name of ['package.json', 'examples/travel']) {
    cpSync(join(projectRoot, name), join(cwd, name), { recursive: true, filter });
  }
  symlinkSync(join(projectRoot, 'dist'), join(cwd, 'dist'));
  const hasty =
    "export const hasty = agent({ name: 'hasty', input: TravelRequest, maxIterations: 1, strategy: advisor });";
  appendFileSync(join(cwd, 'examples/travel/agents.ts'), hasty);
  app = await serve(join(cwd, 'examples/travel'));
});
beforeEach(() => void (provider.requests.length = 0));
afterAll(async () => {
  await app.close();
  await provider.close();
  rmSync(cwd, { recursive: true, force: true });
});

async function advise(agent: string, city: string) {
  const run = await app.client.start(agent, { city, intent: '今天参观博物馆' }, { model: 'deepseek/deepseek-flash' });
  return run.result();
}

test.each([
  ['北京', 'light rain, 18 °C', 'indoor activities only'],
  ['Beijing', 'light rain, 18 °C', 'indoor activities only'],
  ['上海', 'sunny, 26 °C', 'Outdoor activities are fine'],
])('%s, with %s, takes two model calls: %s', async (city, weather, rule) => {
  expect(await advise('travel', city)).toBe(
    `Weather in ${city} today (demo data): ${weather}\n\nIn short: S\n\nIn detail: D`,
  );
  const facts = expect.stringMatching(new RegExp(`今天参观博物馆[^]*${rule}`));
  const request = { tools: [], prompt: [{ role: 'system' }, { role: 'user', text: facts }] };
  expect(provider.requests).toMatchObject([request, request]);
});

test('an unknown city fails before any model call', async () => {
  await expect(advise('travel', 'Atlantis')).rejects.toMatchObject({
    code: 'ToolFailed',
    message: expect.stringContaining('no weather for "Atlantis"'),
  });
  expect(provider.requests).toEqual([]);
});

test('maxIterations: 1 is refused', async () => {
  await expect(advise('hasty', '北京')).rejects.toMatchObject({ code: 'MaxIterationsReached' });
  expect(provider.requests).toEqual([]);
});

test('npm start shows each node and the advice, and says how to go on', async () => {
  const args = ['start', '--silent', '--', '上海', 'гулять', 'у реки'];
  const { code, stdout, stderr } = await startProgram('npm', args, { cwd, stdin: '' }).ended;
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^Weather in 上海 .*sunny[^]*outdoors[^]*гулять у реки/);
  for (const node of [
    'queryWeather',
    'saveWeather',
    'outdoorAdvice',
    'shortVersion',
    'detailedVersion',
    'composeFinal',
  ])
    expect(stderr).toContain(node);
  expect(stderr).toMatch(/offline demo.*--model[^]*Temporal UI.*polder dev --app examples\/travel/);
  expect(provider.requests).toEqual([]);
});
