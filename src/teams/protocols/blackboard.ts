import { AgentError, shorten, suggestion } from '../../graph/kit.js';
import { objectOf, textList } from '../../library/shapes.js';
import { protocolTool, type TeamProtocol } from '../protocol.js';
import { supervise } from './supervisor.js';
import { assignment, field, paragraphs, section } from './wording.js';

interface Board {
  findings: string[];
  todos: string[];
}

const MAX_FINDINGS = 64;
const MAX_TODOS = 32;

const shown = ({ findings, todos }: Board): string =>
  paragraphs(section('Findings on the board', findings), section('Open todos', todos));

function refuse(reason: string): never {
  throw new AgentError('InvalidToolCall', `${reason} The board is unchanged.`);
}

/** Hierarchical, with a board that members read and write through `update_board`. Open todos block finishing. */
export function blackboard(): TeamProtocol<unknown> {
  const protocol: TeamProtocol<Board> = {
    name: 'blackboard',
    initialState: { findings: [], todos: [] },
    contract: {},
    tools: () => [
      protocolTool({
        name: 'update_board',
        description: 'Writes to the board that the whole team sees. The team cannot finish while a todo is open.',
        input: objectOf({
          findings: field(textList, 'What others should know.', []),
          addTodos: field(textList, 'Work that is still needed.', []),
          completeTodos: field(textList, 'The exact text of each open todo that is now done.', []),
        }),
        execute({ findings, addTodos, completeTodos }, team, { name }) {
          const known = [...new Set([...team.state.todos, ...addTodos])];
          for (const todo of completeTodos) {
            if (!known.includes(todo))
              refuse(`There is no open todo "${shorten(todo, 100)}".${suggestion(todo, known)}`);
          }
          const todos = known.filter((todo) => !completeTodos.includes(todo));
          if (todos.length > MAX_TODOS) refuse(`The board holds at most ${MAX_TODOS} todos.`);
          const signed = findings.map((finding) => `${name}: ${finding}`);
          team.state = { findings: [...team.state.findings, ...signed].slice(-MAX_FINDINGS), todos };
          return { openTodos: todos };
        },
      }),
    ],
    next: (team, ctx) =>
      supervise(team, ctx, {
        rules: 'Members share a board. The task is not done while it has an open todo.',
        situation: shown(team.state),
        onFinish: () =>
          team.state.todos.length > 0 ? { note: 'Finishing was refused: the board has open todos.' } : undefined,
      }),
    prepareAgentPrompt: ({ input }, team) => paragraphs(assignment(input, team), shown(team.state)),
  };
  return protocol;
}
