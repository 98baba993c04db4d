// What an operator does to a run.
import { z } from 'zod';
import type { Duration } from '../../core/duration.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { Settlement } from '../../core/tool.js';
import { patient } from '../../host/patient-client.js';
import { carryOutResume, planResume } from '../../operations/resume/resume.js';
import * as answers from '../answers.js';
import type { Routes } from '../route.js';
import type { Outcome } from '../shapes.js';
import type { FoundRun } from '../sources/source.js';
import { withOwnFiles } from '../uploads.js';

const triedAt = z.number().optional().describe("The entry's. The call must not have been made again since");
const happened = { happened: z.literal(true), result: z.unknown().optional(), triedAt };
const didNotHappen = { happened: z.literal(false), triedAt };
const amount = z.number().min(0).optional();
const values = z.record(z.string(), z.unknown()).optional();

/** A call that is made again keeps its entry's id, and what somebody has found out about one try says nothing of the next. */
async function refuseStale(run: FoundRun, outcomes: Record<string, Outcome>): Promise<void> {
  if (Object.values(outcomes).every((outcome) => outcome.triedAt === undefined)) return;
  for (const { entry, triedAt: latest } of (await run.ledger()).entries) {
    if ((outcomes[entry.id]?.triedAt ?? latest) === latest) continue;
    const message = `The call of ${entry.tool} may have been made again since you read its entry. This changed nothing. Look at it again.`;
    throw new AgentError('AlreadyAnswered', message);
  }
}

function refuseResumed(seen: string, latest: string): void {
  if (seen !== latest)
    throw new AgentError('RunClosed', 'The run has been resumed since that plan was made. Make the plan again.');
}

function settlement({ triedAt: _triedAt, ...outcome }: Outcome, by: string): Settlement & { by: string } {
  return outcome.happened ? { result: undefined, ...outcome, by } : { ...outcome, by };
}

export const operatingRoutes: Routes<`POST /api/runs/:id/${'cancel' | 'settle' | 'resume'}`> = {
  'POST /api/runs/:id/cancel': {
    summary: 'Stop a run, its calls and its sub-agents',
    operator: true,
    body: z.strictObject({}),
    answer: answers.done,
    async serve({ source, run }) {
      const client = source.client();
      if (!run.open)
        throw new AgentError('RunClosed', `The run ${preview(run.id)} has ended, so this changed nothing.`);
      // This refuses a workflow on the same task queue that is no agent.
      await run.stored(true);
      await client.get(run.id).cancel();
      return { ok: true };
    },
  },

  'POST /api/runs/:id/settle': {
    summary: "Say what came of an open run's write that is in doubt or outstanding",
    operator: true,
    body: z.discriminatedUnion('happened', [
      z.strictObject({ entry: z.string(), ...happened }),
      z.strictObject({ entry: z.string(), ...didNotHappen }),
    ]),
    answer: answers.done,
    async serve({ source, user, run, body }) {
      const { entry, ...outcome } = await withOwnFiles(source.client(), user, body);
      await refuseStale(run, { [entry]: outcome });
      await source.client().get(run.id).settle(entry, settlement(outcome, user.name));
      return { ok: true };
    },
  },

  'POST /api/runs/:id/resume': {
    summary: 'Continue a run that failed, timed out or was cancelled, or with dryRun give the plan',
    operator: true,
    body: z.strictObject({
      dryRun: z.boolean().optional(),
      segment: z.string().optional().describe("A plan's. The run must not have been resumed since"),
      from: z.string().optional(),
      timeout: z.string().optional().describe('Such as "2 hours"'),
      budget: z.strictObject({ modelCalls: amount, tokens: amount, cost: amount }).optional(),
      iterations: amount,
      repeat: z.array(z.string()).optional(),
      settle: z
        .record(z.string(), z.discriminatedUnion('happened', [z.strictObject(happened), z.strictObject(didNotHappen)]))
        .optional(),
      set: values,
      results: values,
    }),
    answer: answers.resumePlan,
    async serve({ source, app, user, run, body }) {
      const {
        settle = {},
        timeout,
        segment = run.segmentId,
        ...options
      } = await withOwnFiles(source.client(), user, body);
      refuseResumed(segment, run.segmentId);
      await refuseStale(run, settle);
      const settled = Object.entries(settle).map(
        ([entry, outcome]) => [entry, settlement(outcome, user.name)] as const,
      );
      const client = patient(source.client().client);
      const given = {
        ...options,
        timeout: timeout as Duration | undefined,
        settle: Object.fromEntries(settled),
        by: user.name,
      };
      const prepared = await planResume(client, run.id, given, app.folder);
      // To plan takes a while, and reads the run anew.
      refuseResumed(segment, prepared.run.last.runId);
      const plan = options.dryRun ? prepared.plan : await carryOutResume(client, prepared);
      return { ...plan, segment };
    },
  },
};
