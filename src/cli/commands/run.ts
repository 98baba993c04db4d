import type { Command } from 'commander';
import type { App } from '../../app/load-app.js';
import type { Run } from '../../client/run.js';
import { AgentError } from '../../core/failure.js';
import type { ModelId } from '../../prompt/messages.js';
import { DEFAULT_PORT, LOOPBACK, UI_PORT_OFFSET } from '../../server/ports.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { reportError } from '../exit.js';
import { printNote } from '../output.js';
import { readInput } from '../read-input.js';
import { reportDetached, reportOutcome } from '../run-outcome.js';
import { withSession, type Session } from '../session.js';

interface Options extends CommonOptions {
  id?: string;
  model?: ModelId;
  detach?: boolean;
}

/** A run on a configured server can be started where the app's code is not. */
async function appAtHand(options: Options): Promise<App | undefined> {
  const { findModule } = await import('../../app/app-files.js');
  const { refuseInvalidApp } = await import('../../app/check-app.js');
  const { loadEnvFile } = await import('../../app/env-file.js');
  const { loadApp } = await import('../../app/load-app.js');
  const { serverTarget } = await import('../../host/connect.js');
  loadEnvFile(options.app);
  const isElsewhere = options.app === '.' && !findModule('.', 'agents') && serverTarget().configured;
  if (isElsewhere) return undefined;
  const app = await loadApp(options.app);
  refuseInvalidApp(app);
  return app;
}

function pointToUi({ id }: Run<unknown>, session: Session): void {
  if (session.server === 'configured') return;
  const page = `/namespaces/default/workflows/${encodeURIComponent(id)}`;
  printNote(
    session.uiUrl
      ? `This run in Temporal UI: ${session.uiUrl}${page}`
      : `To see this run in Temporal UI, run "${session.commandLine('dev')}" and open http://${LOOPBACK}:${DEFAULT_PORT + UI_PORT_OFFSET}${page}`,
  );
}

async function run(name: string, argument: string | undefined, options: Options): Promise<void> {
  const { agentNamed } = await import('../../app/load-app.js');
  const { modelProblem } = await import('../../models/find-provider.js');
  const { hasPoller, noWorker } = await import('../pollers.js');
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
    await withSession(options, { app, worker: !options.detach, beforeOwnWorker }, async (session) => {
      const { client, taskQueue } = session.client;
      const started = await session.client.start(name, input, { id: options.id, model: options.model });
      id = started.id;
      if (options.detach) {
        if (session.server === 'configured' && !(await hasPoller(client, taskQueue)))
          printNote(noWorker(taskQueue, ' The run waits for it.').message);
        return reportDetached(started, session, options);
      }
      printNote(`Run ${id}`);
      await reportOutcome(started, session, options);
      pointToUi(started, session);
    });
  } catch (error) {
    reportError(error, { json: options.json, id });
  }
}

export const runCommand: Command = defineCommand('run', 'Run an agent, and print its output')
  .argument('<agent>', 'an agent that agents.ts exports')
  .argument('[input]', 'JSON, plain text, @file, or - for stdin')
  .option('--id <id>', "the run's id (default: the agent's name and a random suffix)", notEmpty)
  .option('--model <model>', 'use this provider/model for every call of the run', notEmpty)
  .option('--detach', "print the run's id, and do not wait")
  .action(run);
