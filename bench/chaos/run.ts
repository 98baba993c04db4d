// npm run chaos -- [--quick] [--seed N] [--json]
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { InvalidArgumentError, program } from 'commander';
import '../../test/support/setup.js';
import { describeMachine, printMachine } from '../machine.js';
import { FULL, QUICK, runChaos, type ChaosPlan } from './chaos.js';

const between = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

const { quick, json, ...given } = program
  .name('npm run chaos --')
  .option('--quick', 'the short version that the tests run')
  .option('--seed <number>', `the default is ${FULL.seed}`, between(0, 2 ** 31))
  .option('--runs <number>', `the default is ${FULL.runs}`, between(1, 2000))
  .option('--workers <number>', `the default is ${FULL.workers}`, between(1, 10))
  .option('--kills <number>', `the default is ${FULL.kills}`, between(0, 200))
  .option('--timeout-seconds <number>', `the default is ${FULL.timeoutSeconds}`, between(1, 7200))
  .option('--json', 'print the report as JSON')
  .parse()
  .opts<Partial<ChaosPlan> & { quick?: true; json?: true }>();

Runtime.install({ logger: new DefaultLogger('ERROR') });
const machine = await describeMachine({ dbFile: '<temporary>' });
printMachine(machine);
const report = await runChaos({ ...(quick ? QUICK : FULL), ...given }, console.error);
const { problems, ...counts } = report;
if (json) console.log(JSON.stringify({ machine, ...report }, null, 2));
else
  console.log(
    counts,
    `\n${problems.join('\n') || 'No run was lost or stuck, no payment was made twice, no key changed.'}`,
  );
process.exitCode = problems.length > 0 ? 1 : 0;
