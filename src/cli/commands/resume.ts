import { InvalidArgumentError, type Command } from 'commander';
import type { App } from '../../app/load-app.js';
import { toMilliseconds, type Duration } from '../../core/duration.js';
import { AgentError } from '../../core/failure.js';
import type { Budget } from '../../core/usage.js';
import type { ResumeOptions } from '../../operations/resume/plan.js';
import { positiveInteger, positiveNumber } from '../amounts.js';
import { defineCommand, notEmpty, type CommonOptions } from '../command.js';
import { printJson, printNote, printResult } from '../output.js';
import { planText } from '../reports/replay-text.js';
import { reportDetached, reportOutcome } from '../run-outcome.js';
import { withSession } from '../session.js';

type Options = CommonOptions & Budget & Omit<ResumeOptions, 'app' | 'budget'> & { detach?: boolean; replay: boolean };

function duration(value: string): number {
  try {
    if (/[a-z]/i.test(value)) return toMilliseconds(value as Duration, 'It');
  } catch {
    // Refused below, like a number without a unit.
  }
  throw new InvalidArgumentError('It must be a duration, such as 30s or "3 days".');
}

async function appToReplay(folder: string): Promise<App> {
  const { loadApp } = await import('../../app/load-app.js');
  return loadApp(folder).catch((error: unknown) => {
    if (!(error instanceof AgentError)) throw error;
    throw new AgentError(error.code, `${error.message} With --no-replay the run is resumed without the app's code.`);
  });
}

async function resume(id: string, options: Options): Promise<void> {
  const { carryOutResume, planResume } = await import('../../operations/resume/resume.js');
  const { createReplayer } = await import('../../operations/replay/replayer.js');
  const { installRuntime } = await import('../worker-logs.js');
  const { from, timeout, iterations, repeat, modelCalls, tokens, cost } = options;
  const asked = { from, timeout, iterations, repeat, budget: { modelCalls, tokens, cost } };
  const app = options.replay ? await appToReplay(options.app) : undefined;
  installRuntime();
  await withSession(options, { app }, async (session) => {
    const { client } = session.client;
    const prepared = await planResume(client, id, asked, app && (() => createReplayer(app)));
    const { plan } = prepared;
    if (options.dryRun) return options.json ? printJson(plan) : printResult(planText(plan));
    if (!options.detach) await session.needWorker(plan.taskQueue);
    printNote(planText(plan));
    await carryOutResume(client, prepared);
    const run = session.client.get(id);
    if (options.detach) reportDetached(run, session, options);
    else await reportOutcome(run, session, options, { sinceResume: true });
  });
}

export const resumeCommand: Command = defineCommand(
  'resume',
  'Continue a failed, timed-out or cancelled run on the code as it is now',
)
  .argument('<id>', "the run's id")
  .option('--from <node>', 'go back to the latest visit to this node, or with NODE#2 to its second', notEmpty)
  .option('--dry-run', 'say what would be reused and what would run again, and change nothing')
  .option('--timeout <duration>', "add to the agent's timeout", duration)
  .option('--iterations <count>', "add to the agent's maxIterations", positiveInteger)
  .option('--model-calls <count>', 'add to budget.modelCalls', positiveInteger)
  .option('--tokens <count>', 'add to budget.tokens', positiveInteger)
  .option('--cost <amount>', 'add to budget.cost', positiveNumber)
  .option(
    '--repeat <tool|call>',
    "let a once tool's failed calls run again, or one call by its id; may be given several times",
    (name, names: string[] = []) => [...names, notEmpty(name)],
  )
  .option('--no-replay', 'do not check first that the code still fits the run')
  .option('--detach', "print the run's id, and do not wait")
  .action(resume);
