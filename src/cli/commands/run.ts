import { findModule, loadEnvFile } from '../../app/app-files.js';
import { refuseInvalidApp } from '../../app/check-app.js';
import { agentNamed, loadApp, type App } from '../../app/load-app.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import { serverTarget } from '../../host/connect.js';
import { modelProblem } from '../../models/find-provider.js';
import type { ModelId } from '../../prompt/messages.js';
import { DEFAULT_PORT, LOOPBACK, UI_PORT_OFFSET } from '../../server/ports.js';
import type { CommonOptions } from '../command.js';
import { reportError } from '../exit.js';
import { readInput } from '../files.js';
import { withConnection, type Connection } from '../session/connection.js';
import { hasPoller, noWorker } from '../session/server.js';
import { reportDetached, reportEnding } from '../terminal/follow-run.js';
import { printNote } from '../terminal/output.js';

interface Options extends CommonOptions {
  id?: string;
  model?: ModelId;
  detach?: boolean;
}

/** A run on a configured server can be started where the app's code is not. */
async function appAtHand(options: Options): Promise<App | undefined> {
  loadEnvFile(options.app);
  const isElsewhere = options.app === '.' && !findModule('.', 'agents') && serverTarget().configured;
  if (isElsewhere) return undefined;
  const app = await loadApp(options.app);
  refuseInvalidApp(app);
  return app;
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
    const model = options.model ?? agent?.model;
    const beforeOwnWorker = (): void => {
      const problem = app && model && modelProblem(model, app.config, process.env);
      if (problem) throw new AgentError('ModelFailed', problem);
    };
    await withConnection(options, { app, worker: !options.detach, beforeOwnWorker }, async (connection) => {
      const { client, taskQueue } = connection.client;
      // Only a terminal shows the text.
      const liveText = (process.stderr.isTTY && !options.detach) || undefined;
      const started = await connection.client.start(name, input, { id: options.id, model: options.model, liveText });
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
