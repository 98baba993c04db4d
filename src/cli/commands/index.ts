// Every command's arguments and options. What a command does is the `action` of its own file, which is imported
// only when it runs: with a static import here, `polder --help` would wait for Temporal to load.
import { Command, InvalidArgumentError, Option, type OutputConfiguration } from 'commander';
import { toMilliseconds, type Duration } from '../../core/duration.js';
import { DEFAULT_PORT, STUDIO_PORT, UI_PORT_OFFSET } from '../../server/ports.js';
import { terminalLine } from '../terminal/output.js';

const RUN_STATUSES = ['running', 'completed', 'failed', 'cancelled', 'terminated', 'timedOut'];

/** Parses the value of an option that an unset shell variable could leave empty. */
function notEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

function positiveNumber(value: string): number {
  if (Number.isFinite(Number(value)) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError('It must be a number above 0.');
}

function positiveInteger(value: string): number {
  if (Number.isInteger(Number(value)) && Number(value) > 0) return Number(value);
  throw new InvalidArgumentError('It must be a whole number above 0.');
}

function amount(value: string): number {
  if (Number(notEmpty(value)) >= 0) return Number(value);
  throw new InvalidArgumentError('It must be a number, 0 or above.');
}

function share(value: string): number {
  if (Number(notEmpty(value)) >= 0 && Number(value) < 1) return Number(value);
  throw new InvalidArgumentError('It must be a share from 0 to below 1, such as 0.05.');
}

function several(value: string, earlier: string[] = []): string[] {
  return [...earlier, notEmpty(value)];
}

function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').map((item) => notEmpty(item).trim())];
}

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 1 to 65535.');
}

function duration(value: string): number {
  try {
    if (/[a-z]/i.test(value)) return toMilliseconds(value as Duration, 'It');
  } catch {
    // Refused below, like a number without a unit.
  }
  throw new InvalidArgumentError('It must be a duration, such as 30s or "3 days".');
}

function label(value: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = value.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
  return { ...earlier, [value.slice(0, at)]: value.slice(at + 1) };
}

function time(value: string): Date {
  const day = /^\d{4}-\d\d-\d\d/.exec(value)?.[0];
  const date = day ? new Date(value) : new Date(Date.now() - duration(value));
  // A `Date` takes 31 February for a day in March.
  if (Number.isNaN(date.getTime()) || (day && !new Date(day).toJSON()?.startsWith(day)))
    throw new InvalidArgumentError('It must be a date such as 2026-03-31, or a duration such as 7d.');
  return date;
}

function startingRuns(started: Command): Command {
  return started
    .option('--caller <caller>', 'whose run it is: JSON, plain text or @file')
    .option('--label <name=value>', 'a label of the run; may be given several times', label)
    .option('--storage <json>', 'values that storage starts with, by key name: JSON or @file');
}

function choosingRuns(choosing: Command): Command {
  return choosing
    .option('--agent <name>', 'only runs of this agent', notEmpty)
    .option('--label <name=value>', 'only runs with this label; may be given several times', label)
    .option('--since <time>', 'only runs that started since: a date, or a duration such as 7d', time)
    .option('--until <time>', 'only runs that started before: the same', time);
}

function runIdOption(): Option {
  const description = 'one Temporal run of this id, such as one that a resume left behind';
  return new Option('--run-id <id>', description).argParser(notEmpty);
}

export function oneLineErrors(command: string): OutputConfiguration {
  return { outputError: (text, write) => write(`${terminalLine(text)} (see "${command} --help")\n`) };
}

type LoadAction = () => Promise<{ action: (...parsed: never[]) => Promise<void> }>;

function command(name: string, description: string, load: LoadAction): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput(oneLineErrors(`polder ${name}`))
    .optionsGroup('Common options:')
    .option('--app <dir>', "the app's folder", notEmpty, '.')
    .option('--task-queue <name>', 'the task queue (default: POLDER_TASK_QUEUE, or "polder")', notEmpty)
    .option('--json', 'print the result as JSON', false)
    .optionsGroup('Options:')
    .action(async (...parsed: unknown[]) => {
      const { action } = await load();
      await action(...(parsed as never[]));
    });
}

/** In the order of `polder --help`. */
export const commands: readonly Command[] = [
  command('init', 'Make a small app: an agent, a tool, a test and a config', () => import('./init.js')).argument(
    '[dir]',
    'its folder, in which no file is overwritten (default: here)',
  ),
  command('dev', 'Run a server, the studio, Temporal UI and a worker that reloads on save', () => import('./dev.js'))
    .option('--port <port>', `the server's port (default: ${DEFAULT_PORT})`, port)
    .option('--ui-port <port>', `the port of Temporal UI (default: the server's plus ${UI_PORT_OFFSET})`, port)
    .option('--studio-port <port>', `the studio's port (default: ${STUDIO_PORT}, or else a free one)`, port),
  command('studio', 'See, answer and operate runs in a browser', () => import('./studio.js'))
    .argument('[file]', 'a file from "polder export", to read with no server')
    .option('--port <port>', `its port (default: ${STUDIO_PORT}, or else a free one)`, port)
    .option('--temporal-ui <url>', "the address of your server's Temporal UI, for links to it", notEmpty),
  command('worker', "Serve the app's agents and tools until stopped", () => import('./worker.js')).option(
    '--bundle <file>',
    'a workflow bundle that "polder bundle" has built',
    notEmpty,
  ),
  startingRuns(command('run', 'Run an agent, and print its output', () => import('./run.js')))
    .argument('<agent>', 'an agent that agents.ts exports')
    .argument('[input]', 'JSON, plain text, @file, or - for stdin')
    .option('--id <id>', "the run's id (default: the agent's name and a random suffix)", notEmpty)
    .option('--model <model>', 'use this provider/model for every call of the run', notEmpty)
    .option('--join', 'if the id was ever used for the same input, follow that run and start nothing')
    .option('--attach <file>', 'upload a file for the model; may be given several times', several)
    .option('--detach', "print the run's id, and do not wait"),
  startingRuns(command('chat', 'Talk to an agent, one line a message', () => import('./chat.js')))
    .argument('<agent>', 'an agent that takes messages')
    .option('--id <id>', 'the conversation to go on with, or to start', notEmpty)
    .option('--input <input>', "the agent's input if a run starts: JSON, plain text or @file (default: empty)")
    .option('--model <model>', 'use this provider/model for every call, if a run starts', notEmpty),
  command('watch', 'Follow a run from its start, and print its output', () => import('./watch.js'))
    .argument('<id>', "the run's id", notEmpty)
    .option('--after <cursor>', 'with --json, which prints one event a line: go on after this event', notEmpty),
  command('answer', 'List what a run waits for, or answer it', () => import('./answer.js'))
    .argument('<id>', "the run's id", notEmpty)
    .argument('[request]', "a request's id, short or whole. Without it they are listed, and in a terminal asked")
    .argument('[answer]', 'to a question: JSON, plain text, @file, or - for stdin')
    .option('--approve', 'let the call run')
    .option('--args <json>', 'with --approve: run it with these arguments (JSON, @file or -)')
    .option('--deny', 'refuse, and let the run go on')
    .option('--abort', 'refuse, and fail the run')
    .option('--reason <text>', 'why; after --deny the model is told')
    .option('--by <name>', 'who answers (default: your user name)', notEmpty),
  command('publish', 'Hand an outside event to the run that waits for it, now or later', () => import('./publish.js'))
    .argument('<topic>', "the topic's name", notEmpty)
    .argument('<key>', "the key that a run waits under, which by default is the run's id", notEmpty)
    .argument('<value>', 'JSON, plain text, @file, or - for stdin')
    .option('--id <id>', 'makes a resend harmless', notEmpty)
    .option('--ttl <duration>', 'how long it waits to be taken (default: 30 days)', duration),
  command('untaken', 'List the outside events that no run has taken', () => import('./untaken.js'))
    .argument('[topic]', 'only those of this topic')
    .argument('[key]', 'and of this key'),
  command('cancel', 'Stop a run, its calls and its sub-agents', () => import('./cancel.js')).argument(
    '<id>',
    "the run's id",
    notEmpty,
  ),
  choosingRuns(command('list', 'List runs: the open ones, and then the latest to end', () => import('./list.js')))
    .option('--waiting', 'only runs that wait for an answer, an approval, a message or an event')
    .addOption(new Option('--status <status>', 'only runs that stand so').choices(RUN_STATUSES))
    .option('--limit <count>', 'the most to list', positiveInteger, 50)
    .option('--after <cursor>', 'go on from where an earlier list ended', notEmpty),
  choosingRuns(command('usage', 'Sum the model calls, tokens and cost of runs', () => import('./usage.js'))).option(
    '--by <what>',
    "agent, model or a label's name",
    notEmpty,
    'agent',
  ),
  command('inspect', 'Show the nodes and calls of a run, from its history', () => import('./inspect.js'))
    .argument('<id|file>', "the run's id, or a history file")
    .option('--prompt <call>', "show one call in full: by its number, its id or its node's name", notEmpty)
    .option('--html <file>', 'write a page with the graph, a timeline and every transcript', notEmpty)
    .addOption(runIdOption()),
  command('ledger', 'List the writes of a run and its sub-agents', () => import('./ledger.js')).argument(
    '<id>',
    "the run's id",
    notEmpty,
  ),
  command('settle', "Say what came of an open run's write that is in doubt or outstanding", () => import('./settle.js'))
    .argument('<id>', "the run's id", notEmpty)
    .argument('<entry>', 'the id of an entry that "polder ledger" lists, or its start', notEmpty)
    .option('--happened', 'it took effect')
    .option('--result <result>', 'with --happened: what the tool would have returned (JSON, plain text, @file or -)')
    .option('--not-happened', 'it did not take effect, and will not')
    .option('--by <name>', 'who says so (default: your user name)', notEmpty),
  choosingRuns(
    command('export', 'Print the histories of runs, for replay, inspect and backtest', () => import('./export.js')),
  )
    .argument('[id...]', "the runs' ids. Without them, the runs that fit the filters. Several are saved one to a line")
    .option('--limit <count>', 'the most runs to take', positiveInteger)
    .option('--out <file>', 'write them to this file', notEmpty)
    .addOption(runIdOption()),
  choosingRuns(
    command(
      'backtest',
      'Play recorded runs on the code as it is now, and show what changes',
      () => import('./backtest.js'),
    ),
  )
    .argument(
      '[id|file...]',
      'runs, exports, JSON Lines cases, or folders of those. Without them, the runs that fit the filters',
    )
    .option('--limit <count>', 'the most cases to take', positiveInteger)
    .option('--model <model>', 'use this provider/model for every call', notEmpty)
    .option('--set <key=json>', 'hold a stored value at this; may be given several times', several)
    .option('--live-reads', 'run a read tool where the record lacks its call')
    .option('--resample', "reuse no recorded reply, to see the model's own noise")
    .option('--trials <count>', 'how often to play a case that asks a model (default: 1)', positiveInteger)
    .option('--scorers <file>', 'a file that exports scorers, and tools for calls with no record', notEmpty)
    .option('--baseline <file>', 'an earlier --json report, to compare cases that have no history', notEmpty)
    .option('--gate <margin>', 'exit with 1 if a score is worse, and 3 if it may have fallen by more than this', share)
    .option('--max-cost <amount>', 'make no live call past this cost', amount)
    .option('--max-tokens <count>', 'or past this many tokens', amount)
    .option('--dry-run', 'make no live call, and estimate what they would cost')
    .option('--concurrency <count>', 'how many cases at a time (default: 8)', positiveInteger)
    .option('--html <file>', 'write the report as one page', notEmpty),
  command('replay', 'Run a recorded history against the code, with no model or tool', () => import('./replay.js'))
    .argument('<id|file>', `the run's id, or a file from "polder export", Temporal's CLI or Temporal UI`)
    .option('--steps', "show each node's input, output and storage")
    .addOption(runIdOption()),
  choosingRuns(
    command(
      'resume',
      'Continue failed, timed-out or cancelled runs on the code as it is now',
      () => import('./resume.js'),
    ),
  )
    .argument(
      '[id...]',
      "the runs' ids. Without them, the failed runs that fit --agent, --code, --label, --since and --until",
    )
    .option(
      '--code <code>',
      'only runs that ended with this error code; Cancelled finds those that were stopped',
      notEmpty,
    )
    .option('--from <node>', 'go back to the latest visit to this node, or with NODE#2 to its second', notEmpty)
    .option('--dry-run', 'say what would be reused and what would run again, and change nothing')
    .option('--timeout <duration>', "add to the agent's timeout", duration)
    .option('--iterations <count>', "add to the agent's maxIterations", positiveInteger)
    .option('--model-calls <count>', 'add to budget.modelCalls', positiveInteger)
    .option('--tokens <count>', 'add to budget.tokens', positiveInteger)
    .option('--cost <amount>', 'add to budget.cost', positiveNumber)
    .option(
      '--repeat <tool|call|entry>',
      "let a tool's withheld and doubtful calls run, or make one call's effect again; may be given several times",
      several,
    )
    .option(
      '--settle <entry=json>',
      'say what came of a write: {"happened":true,"result":…} or {"happened":false}; may be given several times',
      several,
    )
    .option('--set <key=json>', 'store this value where the run goes on; may be given several times', several)
    .option(
      '--result <call=json>',
      'give a call this result, and do not make it: by its number, id, tool or node; may be given several times',
      several,
    )
    .option('--by <name>', 'who sets, supplies or settles (default: your user name)', notEmpty)
    .option('--concurrency <count>', 'how many runs are resumed at a time (default: 4)', positiveInteger)
    .option('--no-replay', 'do not check first that the code still fits the run')
    .option('--detach', "print the run's id, and do not wait"),
  command('migrate', 'Move open runs to the code as it is now', () => import('./migrate.js'))
    .argument('[ids...]', "the runs' ids")
    .option('--all', 'every open run of the task queue')
    .option('--dry-run', "print each run's plan, and change nothing")
    .option(
      '--allow <tool>',
      "let a tool make a new write before a run's position; may be given several times",
      several,
    )
    .option(
      '--accept <tool|node>',
      'let recorded calls stand that the code now makes otherwise, or not at all; may be given several times',
      several,
    )
    .option('--by <name>', 'who migrates (default: your user name)', notEmpty)
    .option('--concurrency <count>', 'how many runs at a time (default: 4)', positiveInteger),
  command('setup', 'Register the search attribute that finds runs by their labels', () => import('./setup.js')),
  command('check', 'Load, check and bundle the app', () => import('./check.js'))
    .option('--contracts', "print each node's prompt source, reads, output key and failure key")
    .option('--open-runs', 'also tell which open runs are safe under this code, need migrate, or cannot move'),
  command('graph', "Print an agent's graph as a Mermaid diagram", () => import('./graph.js')).argument(
    '<agent>',
    'an agent that agents.ts exports',
  ),
  command('bundle', "Build the app's workflow bundle ahead of time", () => import('./bundle.js'))
    .option('--out <file>', "where to write it (default: dist/workflow-bundle.js in the app's folder)", notEmpty)
    .option('--workflows <file>', 'workflows of your own, to put beside the agents', notEmpty),
  command('mcp', "Write an MCP server's tools into a typed tool file", () => import('./mcp.js'))
    .argument('<name>', 'your name for the server: the file is <name>.tools.ts')
    .argument('[command...]', 'after --, the command that starts a stdio server')
    .option('--env <variables>', 'variables that the command gets', commaList)
    .option('--url <url>', 'an HTTP server, streamable or with SSE', notEmpty)
    .option('--url-env <variable>', 'the variable that holds its URL', notEmpty)
    .option('--bearer-env <variable>', 'the variable that holds its bearer token', notEmpty)
    .option('--header-env <header=variable>', 'a header, and the variable that holds its value', commaList)
    .option('--only <tools>', 'take only these tools', commaList)
    .option('--approve <tools>', 'tools whose calls a person must approve', commaList)
    .option('--effect <tool=effect>', "read, idempotent or once, whatever the server's annotations say", commaList)
    .option('--prefix <text>', "put this before each tool's name")
    .option('--timeout <duration>', 'for one call (default: 10 minutes)', notEmpty)
    .option('--check', 'write nothing, and fail if the file is not up to date', false),
];
