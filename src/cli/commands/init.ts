import { resolve } from 'node:path';
import { commandLine, packageManager, type CommonOptions } from '../command.js';
import { TEST_SCRIPT } from '../init/manifest.js';
import { scaffold } from '../init/scaffold.js';
import { printJson, printNote, printResult, shellWord } from '../terminal/output.js';

export async function action(folder: string | undefined, options: CommonOptions): Promise<void> {
  const given = folder ?? options.app;
  const dir = resolve(given);
  const { created, kept, added, keptTestScript } = await scaffold(dir);
  if (options.json) return printJson({ dir, created, kept, added });
  for (const name of created) printResult(`Created ${name}`);
  for (const name of kept) printResult(`Kept your ${name}`);
  if (added.length > 0 && !created.includes('package.json')) printResult(`Added to package.json: ${added.join(', ')}`);

  const manager = packageManager() ?? 'npm';
  const steps = [
    dir !== process.cwd() && `cd ${shellWord(given)}`,
    added.some((name) => name.startsWith('dependencies.')) && `${manager} install`,
    created.includes('agents.ts') && commandLine({ app: '.' }, 'run', 'support', 'Where is order A-1001?'),
    commandLine({ app: '.' }, 'check'),
    keptTestScript ? TEST_SCRIPT : `${manager} test`,
  ];
  printNote(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}
