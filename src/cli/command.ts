import { Command, InvalidArgumentError, Option, type OutputConfiguration } from 'commander';
import { terminalLine } from './terminal-text.js';

/** What every command's action gets among its options. */
export interface CommonOptions {
  app: string;
  taskQueue?: string;
  json: boolean;
}

/** Parses the value of an option that an unset shell variable could leave empty. */
export function notEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export function oneLineErrors(command: string): OutputConfiguration {
  return { outputError: (text, write) => write(`${terminalLine(text)} (see "${command} --help")\n`) };
}

/**
 * A command with the common options. `polder --help` loads every command's file, so a file imports
 * Temporal, and whatever leads to it, inside its action.
 */
export function defineCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .exitOverride()
    .configureOutput(oneLineErrors(`polder ${name}`))
    .optionsGroup('Common options:')
    .option('--app <dir>', "the app's folder", notEmpty, '.')
    .option('--task-queue <name>', 'the task queue (default: POLDER_TASK_QUEUE, or "polder")', notEmpty)
    .option('--json', 'print the result as JSON', false)
    .optionsGroup('Options:');
}

export function runIdOption(): Option {
  const description = 'one Temporal run of this id, such as one that a resume left behind';
  return new Option('--run-id <id>', description).argParser(notEmpty);
}
