// What a run has beside its calls goes with it, and through the app's codec.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { MADE_CALL } from '../../../src/format/names.js';
import { collect, ofType } from '../../support/people.js';
import { Deployment, editions, Order, standIn, until } from './editions.js';

const on = new Deployment();
const labels = { customer: 'acme' };
const order = new Order(on, 'parent', { labels, caller: 'ann' });
const talk = new Order(on, 'chat');
let request: string;

async function say(text: string, replies: number) {
  const { run } = await on.client.send('chat', text, { id: talk.id, messageId: text });
  await until(async () => ofType(await collect(run.events({ follow: false })), 'reply').length === replies);
}

beforeAll(async () => {
  await on.deploy('firstWithCodec');
  request = (await (await order.start()).asked())[0]!.id;
  await say('One.', 1);
  await say('Two.', 2);
  await on.deploy('secondWithCodec');
  const { runs } = await on.client.migrate({ ids: [order.id, talk.id], by: 'olga', app: editions.secondWithCodec });
  expect(runs.map(({ status }) => status)).toEqual(['migrated', 'migrated']);
}, 240_000);
afterAll(() => on.close());

it('is found by its labels, with the request of its sub-agent', async () => {
  await expect.poll(() => on.client.requests({ labels })).toMatchObject([{ id: request, runId: order.id }]);
});

it('shows the server neither its record, nor who migrated it, nor the results of its new calls', async () => {
  const { workflow } = on.client.client;
  const kept: string[] = [];
  for await (const { workflowId } of workflow.list({ query: `WorkflowType = '${MADE_CALL}'` })) kept.push(workflowId);
  const histories = await Promise.all([order.id, ...kept].map((id) => workflow.getHandle(id).fetchHistory()));
  const payloads = JSON.stringify(histories[0]).match(/[\w+/]{16,}=*/g) ?? [];
  const readable = payloads.map((text) => Buffer.from(text, 'base64').toString('latin1')).join();
  expect(readable).not.toMatch(/olga|polder-migration-/);
  const inputs = histories.slice(1).map(({ events }) => events![0]!.workflowExecutionStartedEventAttributes!.input!);
  // Other tests on this server keep theirs with no codec.
  const encoded = inputs.filter(({ payloads }) => payloads![0]!.data![0] === ('{'.charCodeAt(0) ^ 255));
  expect(encoded).toHaveLength(4);
  expect((await order.run.inspect()).migrations).toMatchObject([{ by: 'olga' }]);
});

it('goes on with a conversation, which asks the model nothing twice', async () => {
  await say('Three.', 3);
  const asked = standIn.requests.map(({ prompt }) => prompt.flatMap((one) => (one.role === 'user' ? [one.text] : [])));
  expect(asked.filter(([first]) => first === 'One.')).toEqual([['One.'], ['One.', 'Two.'], ['One.', 'Two.', 'Three.']]);
});
