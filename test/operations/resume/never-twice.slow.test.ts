// Draws graphs that pay, a fault and a code edit, and checks every run against a bank outside the worker.
// POLDER_SEED and POLDER_CASES draw others, and more.
import { cpSync, writeFileSync } from 'node:fs';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { ApplicationFailure } from '@temporalio/common';
import fc from 'fast-check';
import pLimit from 'p-limit';
import { AgentError, type LedgerEntry, type Settlement } from 'polder';
import { scriptedModel, type TestApp, type TestAppOptions } from 'polder/testing';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { readSegment, serverStore } from '../../../src/record/segment.js';
import { Bank } from '../../apps/random-payments/bank.js';
import { agentsOf } from '../../apps/random-payments/build.js';
import { paymentsOf, WRITES, type Payment, type Step } from '../../apps/random-payments/plan.js';
import { serve } from '../../support/apps.js';
import { scratch, until } from '../../support/cases.js';

const FAULTS = ['crash', 'cancel', 'timeout', 'reset', 'resume', 'from', 'lostChild'] as const;
const EDITS = ['none', 'none', 'rename', 'delegate', 'reorder', 'addRead', 'modelLooksFirst', 'modelRewords'] as const;
const TIMEOUT_MS = 3_000;
const MAX_RESUMES = 4;

const payment = fc.record({ tool: fc.constantFrom(...WRITES), label: fc.constantFrom('a', 'b', 'c', 'd') });
const payments = fc.array(payment, { minLength: 2, maxLength: 3 });

function stepUpTo(depth: number): fc.Arbitrary<Step> {
  const leaves = [
    payment.map((one) => ({ kind: 'write' as const, ...one })),
    fc.record({ kind: fc.constant('model' as const), payments }),
    fc.record({
      kind: fc.constant('map' as const),
      payments,
      concurrency: fc.integer({ min: 1, max: 2 }),
      inSubAgents: fc.boolean(),
    }),
  ];
  if (depth === 0) return fc.oneof(...leaves);
  const step = stepUpTo(depth - 1);
  const several = fc.record({ kind: fc.constantFrom('sequence', 'parallel'), steps: fc.tuple(step, step) });
  const wrapped = fc.record({ kind: fc.constantFrom('subAgent', 'saga'), step });
  return depth === 2 ? fc.oneof(several, several, wrapped) : fc.oneof(several, wrapped, ...leaves);
}

const drawn = fc.sample(
  fc.record({
    step: stepUpTo(2),
    inSaga: fc.boolean(),
    edit: fc.constantFrom(...EDITS),
    alwaysContinueAsNew: fc.constantFrom(false, false, true),
    /** Where among the run's calls the fault strikes, and how far a reset goes back. */
    when: fc.nat(99),
    howFar: fc.nat(99),
  }),
  { seed: Number(process.env.POLDER_SEED ?? 1), numRuns: Number(process.env.POLDER_CASES ?? 21), unbiased: true },
);

function edited(step: Step, edit: (typeof EDITS)[number]): Step {
  if (edit === 'delegate') return { kind: 'subAgent', step };
  if (edit === 'addRead') return { kind: 'sequence', steps: [{ kind: 'read' }, step] };
  if (edit !== 'reorder') return step;
  if ('step' in step) return { ...step, step: edited(step.step, edit) };
  if (step.kind === 'parallel') return { ...step, steps: step.steps.toReversed() };
  return step.kind === 'sequence' ? { ...step, steps: step.steps.map((inner) => edited(inner, edit)) } : step;
}

const banks = new Map<string, Bank>();
let app: TestApp;
let isSecondPass = false;

class Trial {
  readonly id = `never-twice-${randomUUID()}`;
  readonly fault: (typeof FAULTS)[number];
  readonly plans: [Step, Step];
  readonly bank: Bank;
  /** Entries that a saga has put to a person. */
  readonly asked = new Set<string>();
  readonly problems: string[] = [];
  /** The next activity of this run that ends loses its worker. */
  crashes = false;
  private ending: AgentError | 'completed' | undefined;

  constructor(
    readonly name: string,
    readonly drawn: (typeof drawn)[number],
    index: number,
  ) {
    this.fault = FAULTS[index % FAULTS.length]!;
    const step: Step = this.fault === 'lostChild' ? { kind: 'subAgent', step: drawn.step } : drawn.step;
    const whole = (inner: Step): Step => (drawn.inSaga ? { kind: 'saga', step: inner } : inner);
    this.plans = [whole(step), whole(edited(step, drawn.edit))];
    this.bank = new Bank(paymentsOf(step));
    banks.set(this.id, this.bank);
  }

  private get run() {
    return app.client.get(this.id);
  }

  /** The lines of agents.ts, before the edit or after it. */
  source(version: 0 | 1) {
    const prefix = version === 1 && this.drawn.edit === 'rename' ? 'renamed' : 'step';
    const args = [this.name, this.plans[version], prefix, this.fault === 'timeout' ? TIMEOUT_MS : undefined] as const;
    const names = agentsOf(...args).map(({ name }) => name);
    return `export const [${names.join(', ')}] = agentsOf(${args.map((arg) => JSON.stringify(arg) ?? 'undefined').join(', ')});`;
  }

  private async reset() {
    const { client } = app.client;
    const { runId, tasks } = (await readSegment(serverStore(client), { workflowId: this.id }))!;
    await client.workflowService.resetWorkflowExecution({
      namespace: 'default',
      workflowExecution: { workflowId: this.id, runId },
      workflowTaskFinishEventId: tasks[this.drawn.howFar % tasks.length]!.eventId as never,
      requestId: randomUUID(),
      reason: 'a test',
    });
  }

  private strike(signal: AbortSignal) {
    const aborted = new Promise((_resolve, reject) => signal.addEventListener('abort', reject));
    aborted.catch(() => undefined);
    this.crashes = this.fault === 'crash';
    if (this.fault === 'resume') throw new AgentError('app.BankClosed', 'The bank is closed.');
    if (this.fault === 'timeout') return () => aborted;
    if (this.fault === 'cancel') return () => this.run.cancel().then(() => aborted);
    return this.fault === 'reset' ? () => this.reset() : undefined;
  }

  private truthOf({ id }: LedgerEntry): Settlement {
    return this.bank.effects.some(({ key }) => key === id)
      ? { happened: true, result: { key: id } }
      : { happened: false };
  }

  /** Plays an operator who looks at the bank, and leaves what cannot be undone. */
  private async answerSagas() {
    for (const request of await this.run.pending()) {
      const id = /entry (\w+):/.exec(request.kind === 'question' ? request.question : '')?.[1];
      const entry = (await this.run.ledger()).find((one) => one.id === id)!;
      this.asked.add(entry.id);
      await until(() => this.bank.callsInFlight === 0);
      const answering = entry.inDoubt
        ? this.run.settle(entry.id, this.truthOf(entry))
        : this.run.answer(request.id, 'leave');
      // A reset may have taken the question away meanwhile.
      await answering.catch((error: AgentError) =>
        expect(['AlreadyAnswered', 'UnknownRequest', 'RunClosed']).toContain(error.code),
      );
    }
  }

  private async finish() {
    await until(async () => {
      const { status, memo, raw } = await this.run.handle.describe();
      if (!['RUNNING', 'CONTINUED_AS_NEW'].includes(status.name)) return this.bank.callsInFlight === 0;
      if ((memo?.polder as { waiting?: unknown })?.waiting || raw.pendingChildren?.length) await this.answerSagas();
      return false;
    });
    this.ending = await this.run.result().then(
      () => 'completed' as const,
      (error: AgentError) => error,
    );
    this.compare(await this.run.ledger());
  }

  private compare(ledger: LedgerEntry[]) {
    for (const { key, tool, label, undone } of this.bank.effects) {
      const entry = ledger.find(({ id }) => id === key);
      const agrees = entry?.status === (undone ? 'undone' : 'done') || entry?.inDoubt;
      if (!agrees)
        this.problems.push(
          `The bank has ${tool} ${label} ${undone ? 'undone' : 'done'}, and the ledger ${entry?.status}.`,
        );
      // `mark` is idempotent and has no undo, so a saga skips it.
      const isLeftInSilence =
        this.drawn.inSaga && this.ending !== 'completed' && !undone && tool !== 'mark' && !this.asked.has(key);
      if (isLeftInSilence) this.problems.push(`The saga has neither undone ${tool} ${label} nor asked about it.`);
    }
    for (const entry of ledger) {
      if (['done', 'undone', 'pending'].includes(entry.status) && !this.truthOf(entry).happened)
        this.problems.push(`The ledger has ${entry.tool} at ${entry.node} ${entry.status}, and the bank does not.`);
    }
  }

  async firstPass() {
    const at = 1 + (this.drawn.when % this.bank.due.length);
    this.bank.onCall = (signal) => (this.bank.calls === at ? this.strike(signal) : undefined);
    const args = [this.id, { alwaysContinueAsNew: this.drawn.alwaysContinueAsNew }];
    await app.client.client.workflow.start(this.name, { workflowId: this.id, taskQueue: app.taskQueue, args });
    await this.finish();
    this.bank.onCall = () => undefined;
    if (this.fault === 'lostChild') await this.loseSubAgents();
  }

  private async loseSubAgents() {
    const { client } = app.client;
    const { runIds } = await this.run.inspect();
    for (const runId of runIds) {
      for (const child of (await readSegment(serverStore(client), { workflowId: this.id, runId }))!.children) {
        const workflowExecution = { workflowId: child.workflowId };
        await client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution });
      }
    }
  }

  /** Resumes until the run completes, and settles what is in doubt by what the bank says. */
  async secondPass() {
    const { edit } = this.drawn;
    let from = ['from', 'lostChild'].includes(this.fault) || edit !== 'none' ? 'begin' : undefined;
    for (let resumes = 0; resumes < MAX_RESUMES && (from || this.ending !== 'completed'); resumes++) {
      const inDoubt = (await this.run.ledger()).filter((entry) => entry.inDoubt);
      const settle = Object.fromEntries(inDoubt.map((entry) => [entry.id, this.truthOf(entry)]));
      await this.run.resume({ from, settle, timeout: '10 minutes' });
      await this.finish();
      // A reworded call is withheld until a person says otherwise, and so are the payments behind it.
      if (edit === 'modelRewords' && this.ending !== 'completed' && resumes > 0) return;
      from = (this.ending as AgentError).code === 'app.GaveUp' ? 'begin' : undefined;
    }
    if (this.ending !== 'completed') this.problems.push(`The run does not complete: ${this.ending?.message}`);
    const names = (list: Payment[]) =>
      list
        .map(({ tool, label }) => `${tool} ${label}`)
        .sort()
        .join(', ');
    if (names(this.bank.standing()) !== names(this.bank.due))
      this.problems.push(`Due: ${names(this.bank.due)}. Paid: ${names(this.bank.standing())}.`);
  }
}

const trials = drawn.map((one, index) => new Trial(`case${index}`, one, index));
const trialOf = (workflowId: string) => trials.find(({ id }) => workflowId.startsWith(id))!;

/** Makes each payment in turn. After an error it tries once more, and then gives up. */
const model = scriptedModel(({ prompt }) => {
  const task = prompt.find((message) => message.role === 'user');
  const { run, payments } = JSON.parse(task!.text) as { run: string; payments: Payment[] };
  const edit = isSecondPass ? trialOf(run).drawn.edit : 'none';
  const all = prompt.flatMap((message) => (message.role === 'tool' ? message.results : []));
  if (edit === 'modelLooksFirst' && all.length === 0) return { toolCalls: [{ name: 'look', args: { run } }] };
  const results = all.filter(({ name }) => name !== 'look');
  if (results.filter(({ result }) => !result.ok).length > 1) return 'gave up';
  const next = payments[results.filter(({ result }) => result.ok).length];
  const memo = edit === 'modelRewords' ? 'in other words' : undefined;
  return next ? { toolCalls: [{ name: next.tool, args: { run, label: next.label, memo } }] } : run;
});

const worker: TestAppOptions['worker'] = {
  taskQueue: `never-twice-${randomUUID()}`,
  dependencies: { banks },
  interceptors: {
    activity: [
      ({ info }) => ({
        inbound: {
          async execute(input, next) {
            const output = await next(input);
            const trial = trialOf(info.workflowExecution!.workflowId);
            if (!trial?.crashes || info.activityType.startsWith('polder.')) return output;
            trial.crashes = false;
            throw ApplicationFailure.create({ message: 'The worker died.', nextRetryDelay: 1 });
          },
        },
      }),
    ],
  },
};

function deploy(version: 0 | 1) {
  const folder = scratch(`random-payments-${version}`);
  cpSync('test/apps/random-payments', folder, { recursive: true });
  const lines = ["import { agentsOf } from './build.js';", ...trials.map((trial) => trial.source(version))];
  writeFileSync(join(folder, 'agents.ts'), lines.join('\n'));
  return serve(folder, { model, worker });
}

function eachTrial(pass: (trial: Trial) => Promise<void>) {
  const limit = pLimit(7);
  const attempt = (trial: Trial) =>
    pass(trial).catch((error: Error) => void trial.problems.push(`${trial.id}: ${error.stack}`));
  return Promise.all(trials.filter(({ problems }) => problems.length === 0).map((trial) => limit(attempt, trial)));
}

beforeAll(
  async () => {
    app = await deploy(0);
    await eachTrial((trial) => trial.firstPass());
    await app.close();
    isSecondPass = true;
    app = await deploy(1);
    await eachTrial((trial) => trial.secondPass());
  },
  60_000 + trials.length * 15_000,
);
afterAll(() => app.close());

it.each(trials.map((trial) => [trial.name, trial.fault, trial.drawn.edit, trial] as const))(
  '%s, with the fault %s and the edit %s, pays what is due, once',
  (_name, _fault, _edit, { id, bank, problems, drawn }) => {
    expect({ doubles: bank.doubles, problems }, `${id} ${JSON.stringify(drawn)}`).toEqual({
      doubles: [],
      problems: [],
    });
  },
);
