import type { Command } from 'commander';
import { runCommand } from './run.js';

/** In the order of `polder --help`. */
// prettier-ignore
export const commands: readonly Command[] = [
  runCommand,
];
