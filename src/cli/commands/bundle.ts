import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { formatBytes } from '../../core/text.js';
import { replaceFile } from '../../host/files.js';
import { bundleAgents } from '../../worker.js';
import type { CommonOptions } from '../command.js';
import { UsageError } from '../exit.js';
import { printJson, printResult } from '../terminal/output.js';

interface BundleOptions extends CommonOptions {
  out?: string;
  workflows?: string;
}

function isBundle(file: string): boolean {
  return statSync(file).isFile() && /^var __TEMPORAL__/m.test(readFileSync(file, 'utf8'));
}

export async function action({ app, out, workflows, json }: BundleOptions): Promise<void> {
  const file = out === undefined ? resolve(app, 'dist', 'workflow-bundle.js') : resolve(out);
  if (existsSync(file) && !isBundle(file))
    throw new UsageError(`${file} is not a workflow bundle, so it stays as it is. Name another file with --out.`);
  if (workflows !== undefined && !existsSync(workflows))
    throw new UsageError(`There is no ${resolve(workflows)}. Give --workflows the file that exports your workflows.`);
  const { code } = await bundleAgents({ app, workflowsPath: workflows });
  replaceFile(file, code);
  const bytes = Buffer.byteLength(code);
  if (json) printJson({ file, bytes });
  else printResult(`Wrote ${file} (${formatBytes(bytes)}).`);
}
