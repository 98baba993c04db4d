#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { ownManifest } from '../host/own-files.js';
import type { CommonOptions } from './command.js';
import { commands, oneLineErrors } from './commands/index.js';
import { EXIT, reportError } from './exit.js';
import { flushOutput, reserveStdout } from './terminal/output.js';

const { version, description } = ownManifest();

let json = false;
const program = new Command('polder')
  .description(description)
  .version(version)
  .exitOverride()
  .configureOutput(oneLineErrors('polder'))
  .hook('preAction', (_program, command) => {
    json = command.opts<CommonOptions>().json;
    reserveStdout();
  });
for (const command of commands) program.addCommand(command);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  else reportError(error, { json });
}
await flushOutput();
// An app's own pools and timers would keep the process alive.
process.exit();
