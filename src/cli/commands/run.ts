import { agentNamed } from '../../app/load-app.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { modelProblem } from '../../models/find-provider.js';
import { DEFAULT_PORT, LOOPBACK, UI_PORT_OFFSET } from '../../server/ports.js';
import { readInput } from '../arguments.js';
import type { CommonOptions } from '../command.js';
import { reportError, UsageError } from '../exit.js';
import { appAtHand } from '../session/app-at-hand.js';
import { withConnection, type Connection } from '../session/connection.js';
import { hasPoller, noWorker } from '../session/server.js';
import { reportDetached, reportEnding } from '../terminal/follow-run.js';
import { printNote } from '../terminal/output.js';
import { type StartFlags, runOptionsOf, uploadFile } from './start-options.js';

interface Options extends CommonOptions, StartFlags {
  id?: string;
  join?: boolean;
  attach?: string[];
  detach?: boolean;
}

function pointToUi({ id }: Run<unknown>, connection: Connection): void {
  if (connection.server === 'configured') return;
  const page = `/namespaces/default/workflows/${encodeURIComponent(id)}`;
  printNote(
    connection.uiUrl
      ? `This run in Temporal UI: ${connection.uiUrl}${page}`
      : `To see this run in Temporal UI, run "${connection.commandLine('dev')}" and open http://${LOOPBACK}:${DEFAULT_PORT + UI_PORT_OFFSET}${page}`,
  );
}

export async function action(name: string, argument: string | undefined, options: Options): Promise<void> {
  let id = options.id ?? null;
  try {
    const app = await appAtHand(options);
    const agent = app && agentNamed(app, name);
    const input = await readInput(argument, agent?.input);
    const settings = await runOptionsOf(options, agent);
    if (options.join && options.id === undefined) throw new UsageError('--join needs --id.');
    const model = options.model ?? agent?.model;
    const beforeOwnWorker = (): void => {
      const problem = app && model && modelProblem(model, app.config, process.env);
      if (problem) throw new AgentError('ModelFailed', problem);
    };
    await withConnection(options, { app, worker: !options.detach, beforeOwnWorker }, async (connection) => {
      const { client, taskQueue } = connection.client;
      const attachments = await Promise.all((options.attach ?? []).map((file) => uploadFile(connection.client, file)));
      // Only a terminal shows the text.
      const alwaysLive = (process.stderr.isTTY && !options.detach) || undefined;
      const started = await connection.client.start(name, input, {
        ...settings,
        id: options.id,
        ifExists: options.join ? 'join' : undefined,
        attachments,
        alwaysLive,
      });
      id = started.id;
      if (options.detach) {
        if (connection.server === 'configured' && !(await hasPoller(client, taskQueue)))
          printNote(noWorker(taskQueue, ' The run waits for it.').message);
        return reportDetached(started, connection, options);
      }
      printNote(`Run ${id}`);
      await reportEnding(started, connection, options);
      pointToUi(started, connection);
    });
  } catch (error) {
    reportError(error, { json: options.json, id });
  }
}
