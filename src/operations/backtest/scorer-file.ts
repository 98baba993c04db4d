// An app's file of scorers: each function that it exports is one, except for `answer`. It may also export `tools`.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { App } from '../../app/load-app.js';
import { createImporter } from '../../app/source/import-modules.js';
import { AgentError } from '../../core/failure.js';
import type { BacktestSettings } from './backtest.js';
import * as ready from './scorers.js';

export async function loadScorerFile(
  { dir, tsconfig }: App,
  name: string,
): Promise<Pick<BacktestSettings, 'scorers' | 'tools' | 'answer'>> {
  const file = [resolve(name), resolve(dir, name)].find((path) => existsSync(path));
  if (!file) throw new AgentError('InvalidUsage', `There is no file "${name}", here or in the app. Check the path.`);
  const importer = await createImporter(dir, tsconfig, { 'polder/testing': ready });
  const { tools, answer, ...others } = await importer(file);
  const scorers = Object.entries(others).filter(([, value]) => typeof value === 'function');
  if (scorers.length === 0 && !tools && !answer)
    throw new AgentError('InvalidApp', `${name} exports no scorer. Add one: export const polite: Scorer = (run) => …`);
  return { tools, answer, scorers: Object.fromEntries(scorers) } as BacktestSettings;
}
