import { agentNamed, loadApp } from '../../app/load-app.js';
import { newRunId } from '../../client/agent-client.js';
import { validate, type Schema } from '../../core/schema.js';
import type { ModelId } from '../../prompt/messages.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { readInput } from '../files.js';
import { withConnection } from '../session/connection.js';
import { Chat } from '../terminal/chat.js';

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

export async function action(name: string, options: Options): Promise<void> {
  const app = await loadApp(options.app);
  const input = await startingInput(options.input, agentNamed(app, name).input);
  const start = { id: options.id ?? newRunId(name), input, model: options.model };
  await withConnection(options, { app, worker: true }, (connection) =>
    new Chat(connection, name, start, options.json).converse(),
  );
}
