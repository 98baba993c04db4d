import type { Command } from 'commander';
import { checkCommand } from './check.js';
import { devCommand } from './dev.js';
import { graphCommand } from './graph.js';
import { runCommand } from './run.js';
import { workerCommand } from './worker.js';

/** In the order of `polder --help`. */
// prettier-ignore
export const commands: readonly Command[] = [
  devCommand,
  workerCommand,
  runCommand,
  checkCommand,
  graphCommand,
];
