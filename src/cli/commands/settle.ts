import { AgentError } from '../../core/failure.js';
import { toJsonText } from '../../core/text.js';
import type { Settlement } from '../../core/tool.js';
import { readInput } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { entryNamed, withRun } from '../session/find-run.js';
import { printJson, printNote } from '../terminal/output.js';
import { currentUser } from '../terminal/requests.js';

interface Options extends CommonOptions {
  happened?: boolean;
  notHappened?: boolean;
  result?: string;
  by?: string;
}

async function settlementOf({ happened, notHappened, result }: Options): Promise<Settlement> {
  if (Boolean(happened) === Boolean(notHappened))
    throw new UsageError('Give exactly one of --happened and --not-happened.');
  if (happened) return { happened, result: result === undefined ? undefined : await readInput(result) };
  if (result !== undefined) throw new UsageError('--result goes with --happened.');
  return { happened: false };
}

export async function action(id: string, given: string, options: Options): Promise<void> {
  const settlement = await settlementOf(options);
  await withRun(id, options, async ({ connection, run, open, serve }) => {
    const entry = entryNamed(await run.ledger(), given);
    if (!open) {
      const command = connection.commandLine('resume', id, '--settle', `${entry}=${toJsonText(settlement)}`);
      throw new AgentError(
        'RunClosed',
        `Run ${id} is closed, so this changed nothing. Settle it as it goes on: ${command}`,
      );
    }
    await serve();
    await run.settle(entry, { ...settlement, by: options.by ?? currentUser() });
    const status = settlement.happened ? 'done' : 'failed';
    if (options.json) printJson({ id, entry, status });
    else printNote(`Entry ${entry} is settled as ${status}.`);
  });
}
