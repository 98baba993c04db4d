import type { Command } from 'commander';
import { answerCommand } from './answer.js';
import { bundleCommand } from './bundle.js';
import { cancelCommand } from './cancel.js';
import { chatCommand } from './chat.js';
import { checkCommand } from './check.js';
import { devCommand } from './dev.js';
import { exportCommand } from './export.js';
import { graphCommand } from './graph.js';
import { initCommand } from './init.js';
import { inspectCommand } from './inspect.js';
import { listCommand } from './list.js';
import { mcpCommand } from './mcp.js';
import { replayCommand } from './replay.js';
import { resumeCommand } from './resume.js';
import { runCommand } from './run.js';
import { watchCommand } from './watch.js';
import { workerCommand } from './worker.js';

/** In the order of `polder --help`. */
// prettier-ignore
export const commands: readonly Command[] = [
  initCommand,
  devCommand,
  workerCommand,
  runCommand,
  chatCommand,
  watchCommand,
  answerCommand,
  cancelCommand,
  listCommand,
  inspectCommand,
  exportCommand,
  replayCommand,
  resumeCommand,
  checkCommand,
  graphCommand,
  bundleCommand,
  mcpCommand,
];
