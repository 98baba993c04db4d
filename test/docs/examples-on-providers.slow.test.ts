import { readFileSync } from 'node:fs';
import type { ModelId } from 'polder';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { serveForTest } from '../support/apps.js';
import { projectRoot, shareBundles } from '../support/folders.js';
import { onSuiteServer, polder } from '../support/cli.js';
import { startStandIn, type StandIn, type StandInRequest } from '../support/stand-in.js';

shareBundles('examples');

const MODELS: ModelId[] = ['openai/gpt-5', 'anthropic/claude-sonnet-4-5', 'deepseek/deepseek-flash'];

/** Where a reply that is only right in form would not do. */
function reply({ prompt }: StandInRequest) {
  const said = JSON.stringify(prompt);
  if (said.includes('Answer in Markdown')) return '# Dune\n- Frank Herbert\n- Sand.';
  if (!said.includes('Check this answer')) return undefined;
  return { toolCalls: [{ name: 'finalize_task_result', args: { result: { isCorrect: true, feedback: '' } } }] };
}

let providers: StandIn;
beforeAll(async () => {
  providers = await startStandIn({ reply });
  for (const [name, value] of Object.entries(providers.env)) vi.stubEnv(name, value);
});
afterAll(() => providers.close());

async function open(example: string) {
  const app = await serveForTest(`examples/${example}`);
  providers.requests.length = 0;
  const samples: { agent: string; input: unknown }[] = JSON.parse(
    readFileSync(`${projectRoot}examples/${example}/sample.json`, 'utf8'),
  );
  const run = async ({ agent, input }: (typeof samples)[number], model?: ModelId) =>
    (await app.client.start(agent, input, { model })).result();
  return { app, samples, run };
}

const dialects = () => [...new Set(providers.requests.map(({ dialect }) => dialect))].sort();
const titled = (...titles: string[]) => titles.map((title) => ({ title: expect.stringContaining(title) }));

it.each([
  ['forced-tool-call', ['[demo] It is a cat called Miso.']],
  ['research-plan-execute', [expect.stringContaining('The Library is booked')]],
  ['task-and-verification', [{ amount: 41 }]],
  ['react-banking', [expect.stringContaining('$800.00')]],
  ['streamed-books', [titled('Moby-Dick', 'Treasure Island', 'Twenty Thousand')]],
  ['best-joke', [expect.stringContaining('punchline')]],
  ['storage', ["Hello John, here's a message for you: Your parcel has arrived.", 'Visits: 1 2 3']],
])('%s runs offline, and on the model of any provider', async (example, outputs) => {
  const { samples, run } = await open(example);
  expect(await Promise.all(samples.map((sample) => run(sample)))).toMatchObject(outputs);
  expect(providers.requests).toEqual([]);

  await Promise.all(MODELS.map((model) => run(samples[0]!, model)));
  expect(providers.requests.flatMap(({ refused }) => refused ?? [])).toEqual([]);
  expect(dialects()).toEqual(example === 'storage' ? [] : ['anthropic', 'deepseek', 'openai']);
});

it('best-joke uses three providers in one run, unless --model overrides them', async () => {
  const { app, run } = await open('best-joke');
  const input = { topic: 'tabs', models: MODELS };
  expect(await run({ agent: 'bestJoke', input })).toContain('Tell me a joke about tabs');
  expect([dialects(), providers.requests.length]).toEqual([['anthropic', 'deepseek', 'openai'], 4]);

  providers.requests.length = 0;
  const args = [
    'run',
    'bestJoke',
    JSON.stringify(input),
    '--app',
    'examples/best-joke',
    '--model',
    'openai-chat/local',
  ];
  expect(await polder(args, { env: onSuiteServer(app.taskQueue) })).toMatchObject({ code: 0 });
  expect(providers.requests.map(({ model }) => model)).toEqual(['local', 'local', 'local', 'local']);
});
