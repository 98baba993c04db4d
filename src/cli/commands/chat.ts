import type { Command } from 'commander';
import { validate, type Schema } from '../../core/schema.js';
import type { ModelId } from '../../prompt/messages.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { readInput } from '../read-input.js';
import { withSession } from '../session.js';

interface Options extends CommonOptions {
  id?: string;
  input?: string;
  model?: ModelId;
}

async function startingInput(argument: string | undefined, schema: Schema): Promise<unknown> {
  if (argument === '-') throw new UsageError('Messages come from stdin, so --input cannot. Use @file.');
  if (argument === undefined && (await validate(schema, '', 'InvalidInput', '')).ok) return '';
  return (await readInput(argument, schema, "The agent's --input")) ?? null;
}

async function chat(name: string, options: Options): Promise<void> {
  const { agentNamed, loadApp } = await import('../../app/load-app.js');
  const { newRunId } = await import('../../client/agent-client.js');
  const { Chat } = await import('../people/chat.js');
  const app = await loadApp(options.app);
  const input = await startingInput(options.input, agentNamed(app, name).input);
  const start = { id: options.id ?? newRunId(name), input, model: options.model };
  await withSession(options, { app, worker: true }, (session) =>
    new Chat(session, name, start, options.json).converse(),
  );
}

export const chatCommand: Command = defineCommand('chat', 'Talk to an agent, one line a message')
  .argument('<agent>', 'an agent that takes messages')
  .option('--id <id>', 'the conversation to go on with, or to start', notEmpty)
  .option('--input <input>', "the agent's input if a run starts: JSON, plain text or @file (default: empty)")
  .option('--model <model>', 'use this provider/model for every call, if a run starts', notEmpty)
  .action(chat);
