import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { formatBytes } from '../../core/text.js';
import { replaceFile } from '../../host/files.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { printJson, printResult } from '../output.js';

interface BundleOptions extends CommonOptions {
  out?: string;
  workflows?: string;
}

function isBundle(file: string): boolean {
  return statSync(file).isFile() && /^var __TEMPORAL__/m.test(readFileSync(file, 'utf8'));
}

export const bundleCommand: Command = defineCommand('bundle', "Build the app's workflow bundle ahead of time")
  .option('--out <file>', "where to write it (default: dist/workflow-bundle.js in the app's folder)", notEmpty)
  .option('--workflows <file>', 'workflows of your own, to put beside the agents', notEmpty)
  .action(async ({ app, out, workflows, json }: BundleOptions) => {
    const file = out === undefined ? resolve(app, 'dist', 'workflow-bundle.js') : resolve(out);
    if (existsSync(file) && !isBundle(file))
      throw new UsageError(`${file} is not a workflow bundle, so it stays as it is. Name another file with --out.`);
    if (workflows !== undefined && !existsSync(workflows))
      throw new UsageError(`There is no ${resolve(workflows)}. Give --workflows the file that exports your workflows.`);
    const { bundleAgents } = await import('../../worker.js');
    const { code } = await bundleAgents({ app, workflowsPath: workflows });
    replaceFile(file, code);
    const bytes = Buffer.byteLength(code);
    if (json) printJson({ file, bytes });
    else printResult(`Wrote ${file} (${formatBytes(bytes)}).`);
  });
