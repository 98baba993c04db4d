// What an operator does to a run.
import { z } from 'zod';
import type { Duration } from '../../core/duration.js';
import { AgentError } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import type { Settlement } from '../../core/tool.js';
import * as answers from '../answers.js';
import type { Routes } from '../route.js';
import type { Outcome } from '../shapes.js';
import { withOwnFiles } from '../uploads.js';

const happened = { happened: z.literal(true), result: z.unknown().optional() };
const didNotHappen = { happened: z.literal(false) };
const amount = z.number().min(0).optional();
const values = z.record(z.string(), z.unknown()).optional();

function settlement(outcome: Outcome, by: string): Settlement & { by: string } {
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
      await source.client().get(run.id).settle(entry, settlement(outcome, user.name));
      return { ok: true };
    },
  },

  'POST /api/runs/:id/resume': {
    summary: 'Continue a run that failed, timed out or was cancelled, or with dryRun give the plan',
    operator: true,
    body: z.strictObject({
      dryRun: z.boolean().optional(),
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
      const { settle = {}, timeout, ...options } = await withOwnFiles(source.client(), user, body);
      const settled = Object.entries(settle).map(
        ([entry, outcome]) => [entry, settlement(outcome, user.name)] as const,
      );
      return source
        .client()
        .get(run.id)
        .resume({
          ...options,
          timeout: timeout as Duration | undefined,
          settle: Object.fromEntries(settled),
          by: user.name,
          app: app.folder,
        });
    },
  },
};
