import { AgentError } from '../../graph/kit.js';
import { objectOf, text, textList } from '../../library/shapes.js';
import { protocolTool, type TeamProtocol, type TeamStep, type TeamView } from '../protocol.js';
import { unknownMember } from '../routing.js';
import { assign, supervise } from './supervisor.js';
import { assignment, field, paragraphs, roster, section } from './wording.js';

interface PooledTask {
  task: string;
  /** Empty if anyone may take it. */
  member: string;
}

interface Swarm {
  pool: PooledTask[];
  /** By the members' order. */
  load: number[];
  /** The pooled task of the turn that is running. */
  taken?: PooledTask;
}

const MAX_POOL = 32;
const LOAD_OF_A_TURN = 5;

const poolOf = ({ pool }: Swarm): string =>
  section(
    'Task pool',
    pool.map(({ task, member }) => (member ? `${task} (for ${member})` : task)),
  );

/** Gives a member the first pooled task that is for it, or else one for anybody. */
function dispatch({ state }: TeamView<Swarm>, member: string, message = ''): TeamStep {
  const taken = state.pool.find((task) => task.member === member) ?? state.pool.find((task) => task.member === '');
  state.pool = state.pool.filter((task) => task !== taken);
  state.taken = taken;
  return assign(member, paragraphs(taken?.task ?? '', message));
}

function drain(team: TeamView<Swarm>): TeamStep | undefined {
  const { pool, load } = team.state;
  if (!pool[0]) return undefined;
  const leastLoaded = team.members[load.indexOf(Math.min(...load))]?.name ?? '';
  return { ...dispatch(team, pool[0].member || leastLoaded), note: 'Finishing was refused: the pool has tasks.' };
}

/** A task whose turn failed goes back to the pool, and every turn shifts the load to its member. */
function settle({ state, history, members, notes }: TeamView<Swarm>): void {
  const last = history.at(-1);
  if (!last || notes.length > 0) return;
  if (last.error && state.taken) state.pool.unshift(state.taken);
  delete state.taken;
  state.load = members.map(
    ({ name }, index) => Math.max(0, (state.load[index] ?? 0) - 1) + (name === last.member ? LOAD_OF_A_TURN : 0),
  );
}

/** The first member starts, and members add work with `add_tasks`. A supervisor assigns it, until the pool is empty. */
export function swarm(): TeamProtocol<unknown> {
  const protocol: TeamProtocol<Swarm> = {
    name: 'swarm',
    initialState: { pool: [], load: [] },
    contract: {},
    tools: (members) => [
      protocolTool({
        name: 'add_tasks',
        description: paragraphs("Adds work that you found to the team's pool.", section('Members', roster(members))),
        input: objectOf({
          tasks: field(textList, 'Each a task that can be understood on its own.'),
          member: field(text, 'Who should do them. Empty for anybody.', ''),
        }),
        execute({ tasks, member }, { state }) {
          const refusal = member === '' ? undefined : unknownMember(member, members);
          if (refusal !== undefined) throw new AgentError('InvalidToolCall', refusal);
          const fresh = [...new Set(tasks)].filter((task) => !state.pool.some((pooled) => pooled.task === task));
          if (state.pool.length + fresh.length > MAX_POOL) {
            throw new AgentError('InvalidToolCall', `The pool holds at most ${MAX_POOL} tasks. None was added.`);
          }
          state.pool.push(...fresh.map((task) => ({ task, member })));
          return `Tasks in the pool: ${state.pool.length}.`;
        },
      }),
    ],
    async next(team, ctx) {
      const { members, state } = team;
      const last = team.history.at(-1);
      if (!last) return { member: members[0]?.name ?? '' };
      settle(team);
      const load = members.map(({ name }, index) => `${name}: ${state.load[index]}`);
      return supervise(team, ctx, {
        rules: 'A member that you assign also takes one task from the pool. Prefer members with a low load.',
        situation: paragraphs(poolOf(state), section('Load', load)),
        onAssign: (member, message) => dispatch(team, member, message),
        onFinish: () => drain(team),
      });
    },
    prepareAgentPrompt: ({ input }, team) => paragraphs(assignment(input, team), poolOf(team.state)),
  };
  return protocol;
}
