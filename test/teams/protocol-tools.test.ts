import { agentNode, protocolTool, team, type ProtocolTool, type TeamProtocol } from 'polder';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { run } from './support.js';

type Count = ProtocolTool<{ n: number }>['execute'];

/** The count after one reply that calls the tool `calls` times at once. */
async function countAfter(calls: number, execute: Count) {
  const protocol: TeamProtocol<{ n: number }> = {
    name: 'counting',
    initialState: { n: 0 },
    tools: () => [protocolTool({ name: 'count', description: 'Counts.', input: z.object({}), execute })],
    next: ({ history, state }) => (history.length === 0 ? { member: 'a' } : { finish: true, answer: `${state.n}` }),
  };
  const members = [agentNode('a', { prompt: '#{input}', parallelTools: true })];
  const toolCalls = Array.from({ length: calls }, () => ({ name: 'count', args: {} }));
  return (await run(team('t', { members, protocol }), 'task', [{ toolCalls }, 'done'])).output;
}

const countLater: Count = async (_, { state }) => {
  await Promise.resolve();
  state.n++;
};

it('keeps what an asynchronous tool changes after an await', async () => {
  expect(await countAfter(1, countLater)).toBe('1');
});

it('loses no change of calls that run at once', async () => {
  expect(await countAfter(3, countLater)).toBe('3');
  expect(await countAfter(3, (_, { state }) => state.n++)).toBe('3');
});

it('drops the changes of a call that rejects, and goes on with the next', async () => {
  let calls = 0;
  const failFirst: Count = async (...args) => {
    await countLater(...args);
    calls++;
    if (calls === 1) throw new Error('No.');
  };
  expect(await countAfter(2, failFirst)).toBe('1');
});
