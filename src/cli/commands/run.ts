import type { Command } from 'commander';
import type { ModelId } from '../../prompt/messages.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { readInput } from '../read-input.js';
import { reportDetached, reportOutcome } from '../run-outcome.js';
import { withSession } from '../session.js';

interface Options extends CommonOptions {
  id?: string;
  model?: ModelId;
  detach?: boolean;
}

async function run(name: string, argument: string | undefined, options: Options): Promise<void> {
  const { agentNamed, loadApp } = await import('../../app/load-app.js');
  const app = await loadApp(options.app);
  const input = await readInput(argument, agentNamed(app, name).input);
  await withSession(options, { app, worker: !options.detach }, async (session) => {
    const started = await session.client.start(name, input, { id: options.id, model: options.model });
    if (options.detach) reportDetached(started, session, options);
    else await reportOutcome(started, session, options);
  });
}

export const runCommand: Command = defineCommand('run', 'Run an agent, and print its output')
  .argument('<agent>', 'an agent that agents.ts exports')
  .argument('[input]', 'JSON, plain text, @file, or - for stdin')
  .option('--id <id>', "the run's id (default: the agent's name and a random suffix)", notEmpty)
  .option('--model <model>', 'use this provider/model for every call of the run', notEmpty)
  .option('--detach', "print the run's id, and do not wait")
  .action(run);
