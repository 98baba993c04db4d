import {
  agentNode,
  asMermaidDiagram,
  createStorageKey,
  node,
  parallel,
  protocolTool,
  team,
  TeamProtocols,
  tool,
  type Failure,
  type TeamOptions,
  type TeamProtocol,
} from 'polder';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { call, decide, outage, playing, run, speaker, texts, type Parts } from './support.js';

const result = createStorageKey<string>('result');
const problem = createStorageKey<Failure>('problem');
const draft = createStorageKey<string>('draft');

const pay = tool({
  name: 'pay',
  description: 'Pays.',
  input: z.object({ amount: z.number() }),
  effect: 'once',
  execute: () => 'paid',
});
const ann = agentNode('ann', { role: 'Ann analyses.', prompt: '#{input}', tools: [pay], outputKey: draft });
const bob = agentNode('bob', { role: 'Bob builds.', prompt: '#{input}' });

const pair = (protocol: TeamProtocol<unknown>, options: Partial<TeamOptions> = {}) =>
  team('team', { members: [ann, bob], protocol, outputKey: result, errorKey: problem, ...options });
const transfer = (member: string) => call('transfer_to', { member, memo: '' });
const bid = (willing: boolean) => JSON.stringify({ bid: willing, plan: 'my plan' });

describe.each([false, true])('a team (alwaysContinueAsNew: %s)', (alwaysContinueAsNew) => {
  async function play(strategy: ReturnType<typeof pair>, parts: Parts | Parameters<typeof run>[2], input = 'the task') {
    const script = typeof parts === 'function' ? parts : playing(parts as Parts);
    const done = await run(strategy.attempt(), input, script, { alwaysContinueAsNew });
    const seenBy = (who: string) =>
      done.requests.filter((request) => speaker(request) === who).map(({ prompt }) => texts(prompt).join('\n'));
    const outcome = done.output.ok ? done.output.value : done.output.error.code;
    const decisions = done.trace.filter(({ kind }) => kind === 'decision').map((record) => record.result);
    return { ...done, outcome, seenBy, decisions, speakers: done.requests.map(speaker).join(' ') };
  }

  const forEver = (request: Parameters<typeof speaker>[0]) => {
    const who = speaker(request);
    if (who === 'supervisor') return decide('assign', 'ann');
    if (who.startsWith('bid:')) return bid(true);
    return request.tools.some(({ name }) => name === 'transfer_to') ? transfer(who === 'ann' ? 'bob' : 'ann') : 'more';
  };
  const cycle = TeamProtocols.none(({ nodeStart, nodeFinish, edge, chain }) => {
    chain(nodeStart, ann, bob);
    edge(bob)
      .onCondition((text) => text === 'done')
      .forwardTo(nodeFinish);
    chain(bob, ann);
  });

  it.each([
    cycle,
    TeamProtocols.hierarchical(),
    TeamProtocols.swarm(),
    TeamProtocols.handoff(),
    TeamProtocols.blackboard(),
    TeamProtocols.contractNet(),
    TeamProtocols.market({ budget: 100, prices: { ann: 1, bob: 1 } }),
  ])('fails when $name runs out of its default turns, and stores no answer', async (protocol) => {
    const { outcome, storage, trace } = await play(pair(protocol), forEver);
    expect(outcome).toBe('TurnLimitReached');
    expect(storage).toMatchObject({ problem: { code: 'TurnLimitReached', node: 'team' } });
    expect(storage).not.toHaveProperty('result');
    expect(trace.filter(({ agent, kind }) => agent === 'team' && kind === 'turn')).toHaveLength(1);
  });

  it('may finish after its last turn', async () => {
    const parts = { supervisor: [decide('assign', 'bob'), decide('finish')], bob: ['built'] };
    expect((await play(pair(TeamProtocols.hierarchical(), { maxTurns: 1 }), parts)).storage).toEqual({
      result: 'built',
    });
  });

  it('cannot catch its own turn limit and call that an answer', async () => {
    const protocol = TeamProtocols.none(({ nodeStart, nodeFinish, chain }) =>
      chain(nodeStart, ann, bob.attempt(), nodeFinish),
    );
    expect((await play(pair(protocol, { maxTurns: 1 }), { ann: ['a'] })).outcome).toBe('TurnLimitReached');
  });

  it('runs more members in sequence than the iteration limit', async () => {
    const members = Array.from({ length: 55 }, (_, index) => agentNode(`m${index}`, { prompt: '#{input}' }));
    expect((await play(team('long', { members, protocol: TeamProtocols.sequential() }), () => 'next')).outcome).toBe(
      'next',
    );
  });

  it('sends an invalid decision back as an error, at the cost of a turn', async () => {
    const supervisor = [
      decide('finish', '', 'too early'),
      decide('assign', 'bobb'),
      'I assign bob. FINISH',
      decide('assign', 'bob'),
      decide('finish'),
    ];
    const { outcome, seenBy } = await play(pair(TeamProtocols.hierarchical()), { supervisor, bob: ['built'] });
    expect(outcome).toBe('built');
    expect(seenBy('supervisor')[3]).toMatch(
      /no member has worked[^]*Did you mean "bob"\?[^]*not JSON[^]*Turns left: 7/,
    );
  });

  it('recalls a member that failed, and tells it which calls it had made', async () => {
    const parts = {
      supervisor: [decide('assign', 'ann'), decide('finish'), decide('finish')],
      ann: [call('pay', { amount: 5 }), outage, 'done'],
    };
    const { outcome, seenBy, decisions } = await play(pair(TeamProtocols.hierarchical()), parts);
    expect(outcome).toBe('done');
    expect(decisions[1]).toContain('the last turn of ann failed');
    expect(seenBy('ann').at(-1)).toContain('pay({"amount":5}) gave paid');
  });

  it.each([
    ['hierarchical', { supervisor: [outage] }],
    ['handoff', { ann: [outage] }],
    ['sequential', { ann: ['a'], bob: [outage] }],
  ] as const)('fails under %s when a model does and nobody can step in', async (name, parts) => {
    const { outcome, storage } = await play(pair(TeamProtocols[name]()), parts as unknown as Parts);
    expect([outcome, storage.result]).toEqual(['ModelFailed', undefined]);
  });

  it('sends an invalid handoff back to its sender, at the cost of a turn', async () => {
    const parts = { ann: [transfer('nobody'), transfer('ann'), transfer('bob')], bob: ['built'] };
    const { outcome, seenBy, storage } = await play(pair(TeamProtocols.handoff(), { maxTurns: 4 }), parts);
    expect(outcome).toBe('built');
    expect(seenBy('ann')[2]).toMatch(/There is no member[^]*cannot transfer to yourself/);
    expect(storage).not.toHaveProperty('draft');
    expect((await play(pair(TeamProtocols.handoff(), { maxTurns: 3 }), parts)).outcome).toBe('TurnLimitReached');
    expect((await play(pair(TeamProtocols.handoff(), { maxTurns: 2 }), parts)).speakers).toBe('ann ann');
  });

  it('runs a handoff and an ordinary call of one reply, and lets the member go on', async () => {
    const both = {
      toolCalls: [
        { name: 'transfer_to', args: { member: 'bob' } },
        { name: 'pay', args: { amount: 1 } },
      ],
    };
    const { speakers, seenBy } = await play(pair(TeamProtocols.handoff()), {
      ann: [both, 'over to bob'],
      bob: ['built'],
    });
    expect(speakers).toBe('ann ann bob');
    expect(seenBy('ann')[1]).toContain('paid');
  });

  it('opens bidding when a member is named before any bid, and a bid does no work', async () => {
    const parts = {
      supervisor: [decide('assign', 'ann'), decide('assign', 'bob'), decide('finish')],
      'bid:ann': [outage],
      'bid:bob': [bid(true)],
      bob: ['built'],
    };
    const { decisions, requests, storage } = await play(pair(TeamProtocols.contractNet()), parts);
    expect(decisions[0]).toBe('Bidding round 1: 1 of 2 members bid.');
    expect(requests.filter((request) => speaker(request).startsWith('bid:')).flatMap(({ tools }) => tools)).toEqual([]);
    expect(storage).toEqual({ result: 'built' });
  });

  it('fails when nobody bids in two rounds', async () => {
    const script = (request: Parameters<typeof speaker>[0]) =>
      speaker(request) === 'supervisor' ? decide('call_for_bids') : bid(false);
    const { outcome, usage } = await play(pair(TeamProtocols.contractNet()), script);
    expect([outcome, usage.total.modelCalls]).toEqual(['NoMemberAvailable', 7]);
  });

  it("never spends more than a market's budget, on recalls either", async () => {
    const market = TeamProtocols.market({ budget: 0.3, prices: { ann: 0.1, bob: 1 } });
    const spent = await play(pair(market), forEver);
    expect([spent.outcome, spent.seenBy('ann').length]).toEqual(['NoMemberAvailable', 3]);
    const supervisor = [decide('assign', 'ann'), decide('finish'), decide('finish'), decide('finish')];
    expect((await play(pair(market), { supervisor, ann: [outage, outage, outage] })).outcome).toBe('NoMemberAvailable');
  });

  it("gives a swarm's task out again when its turn fails", async () => {
    const parts = {
      ann: [call('add_tasks', { tasks: ['dig'], member: 'bob' }), 'a'],
      bob: [outage, 'dug'],
      supervisor: Array(3).fill(decide('finish')),
    };
    const { outcome, seenBy } = await play(pair(TeamProtocols.swarm()), parts);
    expect(outcome).toBe('dug');
    expect(seenBy('bob')[1]).toContain('Your assignment\ndig');
  });

  it('refuses a board update as a whole', async () => {
    const update = call('update_board', { findings: ['lost'], completeTodos: ['never added'] });
    const { seenBy } = await play(pair(TeamProtocols.blackboard()), {
      supervisor: [decide('assign', 'bob'), decide('finish')],
      bob: [update, 'b'],
    });
    expect(seenBy('bob')[1]).toContain('There is no open todo');
    expect(seenBy('supervisor')[1]).not.toContain('lost');
  });

  it("keeps the user's placeholders as text, and its instruction for the supervisor", async () => {
    const parts = { supervisor: [decide('assign', 'ann', '#{result}'), decide('finish')], ann: ['#{problem}'] };
    const { outcome, seenBy } = await play(
      pair(TeamProtocols.hierarchical(), { instruction: 'Mind #{agentInput}.' }),
      parts,
      '#{draft}',
    );
    expect(outcome).toBe('#{problem}');
    expect(seenBy('supervisor')[0]).toMatch(/^Mind #\{draft\}\.[^]*## Task\n#\{draft\}/);
    expect(seenBy('ann')).toEqual(['Ann analyses.\n## Team task\n#{draft}\n\n## Your assignment\n#{result}']);
  });

  it("nests, with each team's turns, tools and tokens its own", async () => {
    const inner = team('inner', { members: [bob], protocol: TeamProtocols.blackboard(), maxTurns: 1 });
    const outer = team('outer', { members: [ann, inner], protocol: TeamProtocols.handoff(), maxTurns: 2 });
    const parts = { ann: [transfer('inner')], supervisor: [decide('assign', 'bob'), decide('finish')], bob: ['built'] };
    const { outcome, trace, requests } = await play(outer, parts);
    expect(outcome).toBe('built');
    expect(requests[2]?.tools.map(({ name }) => name)).toEqual(['update_board']);
    expect(
      trace.filter(({ kind }) => kind === 'turn').map(({ node, team, usage }) => [node, team, usage.modelCalls]),
    ).toEqual([
      ['outer/ann', 'outer', 1],
      ['outer/inner/bob', 'outer/inner', 1],
      ['outer/inner', 'outer', 3],
      ['outer', undefined, 4],
    ]);
  });

  it("answers with its graph's value, else the last member's result, else nothing", async () => {
    const ending = (value: unknown, ...members: (typeof bob)[]) =>
      pair(
        TeamProtocols.none(({ nodeStart, nodeFinish, chain }) => {
          const end = node('end', (_: unknown) => value);
          if (members[0]) chain(nodeStart, members[0], end, nodeFinish);
          else chain(nodeStart, end, nodeFinish);
        }),
      );
    const answers = [ending({ n: 1 }, bob), ending(undefined, bob), ending(undefined)].map(
      async (each) => (await play(each, { bob: ['built'] })).outcome,
    );
    expect(await Promise.all(answers)).toEqual(['{"n":1}', 'built', '']);
  });

  it('applies a custom protocol to members anywhere in its graph', async () => {
    const protocol: TeamProtocol = {
      name: 'both',
      buildGraph: ({ nodeStart, nodeFinish, chain }, members) =>
        chain(nodeStart, parallel('both', members).collect(), nodeFinish),
      prepareAgentPrompt: ({ member }, { task }) => `${member.name}, do ${task}`,
    };
    const { prompts } = await play(pair(protocol), () => 'ok');
    expect(prompts.map((prompt) => prompt.at(-1)).sort()).toEqual(['ann, do the task', 'bob, do the task']);
  });

  it("keeps a custom protocol's state, which its tools change", async () => {
    const protocol: TeamProtocol<{ votes: string[] }> = {
      name: 'vote',
      initialState: { votes: [] },
      tools: () => [
        protocolTool({
          name: 'vote',
          description: 'Votes.',
          input: z.object({ choice: z.string() }),
          endsTurn: true,
          execute: ({ choice }, { state }, { name }) => state.votes.push(`${name}=${choice}`),
        }),
      ],
      next({ members, state: { votes } }) {
        const voter = members[votes.length];
        return voter ? { member: voter.name } : { finish: true, answer: votes.join() };
      },
    };
    const parts = { ann: [call('vote', { choice: 'yes' })], bob: [call('vote', { choice: 'no' })] };
    expect((await play(pair(protocol), parts)).outcome).toBe('ann=yes,bob=no');
  });
});

describe('a team', () => {
  it('shows its loop in a diagram', () => {
    expect(asMermaidDiagram(pair(TeamProtocols.handoff()))).toMatch(
      /handoff[^]*ann[^]*bob[^]*transfer_to|transfer_to[^]*bob/,
    );
  });

  it.each<[Partial<TeamOptions>, string]>([
    [{ members: [] }, 'no members'],
    [{ members: [ann, ann] }, 'Two of its members are called "ann"'],
    [{ members: [ann.attempt()] }, 'is not an agent node or a team'],
    [{ maxTurns: Infinity }, 'maxTurns is Infinity'],
    [{ protocol: TeamProtocols.sequential as never }, 'Call a built-in one'],
    [{ protocol: TeamProtocols.market({ budget: 1, prices: { ann: 1, bop: 1 } }) }, 'Did you mean "bob"?'],
    [{ protocol: TeamProtocols.none(({ nodeStart, chain }) => chain(nodeStart, ann)) }, 'dead end'],
  ])('refuses mistake %# before any call', async (options, message) => {
    await expect(run(pair(TeamProtocols.hierarchical(), options), '', [])).rejects.toMatchObject({
      code: 'InvalidGraph',
      message: expect.stringContaining(message),
    });
  });
});
