// The schemas of what routes answer, for the OpenAPI document. Each may gain fields.
import { z } from 'zod';
import type { RunEvent } from '../client/events/run-event.js';
import type { Failure } from '../core/failure.js';
import type { BacktestReport } from '../operations/backtest/report.js';
import type { MigrationReport } from '../operations/migrate/report.js';
import type { ResumePlan } from '../operations/resume/plan.js';
import type { RunStanding, RunSummary } from '../record/list-runs.js';
import type * as Shape from './shapes.js';

/** An object of which only the main fields are listed, since the rest are many, or depend on its kind. */
function outline<T>(fields: Partial<Record<keyof T, z.ZodType>>, description: string): z.ZodType<T> {
  return z.looseObject(fields as z.ZodRawShape).describe(description) as unknown as z.ZodType<T>;
}

const text = z.string();
const count = z.number();
const time = z.number().describe('Milliseconds since 1970');
const value = z.unknown().optional();
const flag = z.literal(true).optional();
const labels = z.record(text, text);
const jsonSchema = z.record(text, z.unknown()).describe('A JSON Schema');
const failureFields = { code: text as z.ZodType<Failure['code']>, message: text, node: text.optional() };
const failure = z.looseObject(failureFields);
const tokens = { inputTokens: count, outputTokens: count, cost: count.optional() };
const usage = z.looseObject({ modelCalls: count, ...tokens });
const wait = z.looseObject({ kind: z.enum(['question', 'approval', 'message']), node: text, topic: text.optional() });
const ofRun = { runId: text, agent: text, startedAt: time, labels: labels.optional() };
const tool = z.looseObject({
  name: text,
  description: text,
  effect: z.enum(['read', 'idempotent', 'once']),
  parameters: jsonSchema,
});

export const standing: z.ZodType<RunStanding> = z.enum([
  'running',
  'completed',
  'failed',
  'cancelled',
  'terminated',
  'timedOut',
]);

export const errorBody: z.ZodType<Shape.ErrorBody> = z.looseObject({
  error: z.looseObject({
    ...failureFields,
    issues: z.array(z.looseObject({ path: z.array(z.union([text, count])), message: text })).optional(),
  }),
});

export const done: z.ZodType<Shape.Done> = z.looseObject({ ok: z.literal(true) });

export const sent: z.ZodType<Shape.Sent> = z.looseObject({ id: text, cursor: text, messageId: text });

export const session: z.ZodType<Shape.Session> = z.looseObject({
  user: z.looseObject({ name: text, roles: z.array(text), labels, mayOperate: z.boolean() }),
  source: z.union([
    z.looseObject({ kind: z.literal('server'), namespace: text, taskQueue: text }),
    z.looseObject({ kind: z.literal('file'), name: text }),
  ]),
  app: z.union([z.looseObject({ loaded: z.literal(true) }), z.looseObject({ loaded: z.literal(false), reason: text })]),
  setsCaller: z.boolean(),
  page: z.enum(['studio', 'inbox']).optional(),
});

const summaryFields = {
  id: text,
  agent: text,
  status: standing,
  startedAt: time,
  endedAt: time.optional(),
  waiting: z.array(wait),
  blocked: text.optional(),
  labels: labels.optional(),
};

export const runSummary: z.ZodType<RunSummary> = z.looseObject({ ...summaryFields, usage: usage.optional() });

export const spend: z.ZodType<Shape.Spend> = z.looseObject({
  bucketMs: count,
  buckets: z.array(usage.extend({ start: time, runs: count })),
  total: usage.extend({ runs: count }),
  partial: flag,
});

const call = z.looseObject({
  number: count,
  id: text,
  kind: z.enum(['model', 'tool', 'question', 'approval']),
  name: text,
  node: text,
  status: z.enum(['pending', 'ok', 'failed', 'cancelled']),
  startedAt: time,
  endedAt: time.optional(),
  attempts: count,
  error: failure.optional(),
  usage: z.looseObject(tokens).optional(),
});

export const runView: z.ZodType<Shape.RunView> = z.looseObject({
  ...summaryFields,
  runIds: z.array(text),
  partial: flag,
  caller: value,
  input: value,
  output: value,
  error: failure.optional(),
  usage,
  resumes: z.array(z.looseObject({ at: time, abandoned: z.array(text) })),
  visits: z.array(
    z.looseObject({
      id: text,
      name: text,
      path: text,
      visit: count,
      depth: count,
      branch: count.optional(),
      startedAt: time,
      endedAt: time,
      error: failure.optional(),
      calls: z.array(call.extend({ inputPreview: text.optional(), outputPreview: text.optional() })),
    }),
  ),
  active: z.array(text),
  cursor: text,
  temporalUrl: text.optional(),
});

export const callDetail: z.ZodType<Shape.CallDetail> = call.extend({
  input: value,
  output: value,
  request: outline<NonNullable<Shape.CallDetail['request']>>(
    { messages: z.array(z.unknown()), tools: value, params: value },
    'What the model was sent',
  ).optional(),
});

const stepFields = { visit: text, emitted: z.array(z.looseObject({ name: text, data: value })) };

export const step = z.union([
  z.looseObject({
    ...stepFields,
    known: z.literal(true),
    input: value,
    ending: z.enum(['returned', 'failed', 'open']),
    output: value,
    error: failure.optional(),
    changes: z.array(z.looseObject({ key: text, before: value, after: value })),
  }),
  z.looseObject({
    ...stepFields,
    known: z.literal(false),
    why: z.enum(['noApp', 'codeChanged', 'notReached']),
    reason: text,
  }),
]) as z.ZodType<Shape.Step>;

const entry = outline<Shape.Ledger['entries'][number]>(
  {
    id: text,
    tool: text,
    args: value,
    node: text,
    status: z.enum(['pending', 'done', 'failed', 'unknown', 'undone']),
    result: value,
    approvedBy: text.optional(),
    settledBy: text.optional(),
    inDoubt: flag,
    outstanding: flag,
    madeAt: time,
    triedAt: time,
    undoing: flag,
    resultSchema: jsonSchema.optional(),
  },
  'One call of a tool that writes',
);

export const ledger: z.ZodType<Shape.Ledger> = z.looseObject({ entries: z.array(entry), gaps: z.array(text) });

export const doubt: z.ZodType<Shape.Doubt> = z.looseObject({
  ...ofRun,
  status: standing,
  entry,
  tool: tool.optional(),
});

const request = z.looseObject({
  ...ofRun,
  id: text,
  node: text,
  deadline: time.optional(),
  assignee: text.optional(),
  data: value,
  mayAnswer: z.boolean(),
});

export const inboxRequest = z.union([
  request.extend({
    kind: z.literal('question'),
    question: text,
    schema: jsonSchema.optional(),
    entry: text.optional(),
  }),
  request.extend({
    kind: z.literal('approval'),
    call: z.looseObject({ id: text, name: text, args: value }),
    tool: tool.optional(),
  }),
]) as z.ZodType<Shape.InboxRequest>;

export const runEvent: z.ZodType<RunEvent> = outline<RunEvent>(
  { cursor: text, type: text, node: text.optional() },
  'Something that the run did. Its other fields depend on its type, and the last has the type "end"',
);

export const resumePlan: z.ZodType<ResumePlan & { segment: string }> = outline<ResumePlan & { segment: string }>(
  {
    segment: text,
    id: text,
    after: failure.optional(),
    kept: count,
    calls: z.array(
      z.looseObject({
        id: text,
        node: text,
        name: text.optional(),
        action: z.enum(['reuse', 'run', 'keepError', 'unknown']),
      }),
    ),
    runId: text.optional(),
  },
  'What the resume does. A dry run has no runId',
);

const agentFields = { name: text, description: text.optional(), chat: z.boolean().optional() };

export const agentSummary: z.ZodType<Shape.AgentSummary> = z.looseObject(agentFields);

export const agentView: z.ZodType<Shape.AgentView> = z.looseObject({
  ...agentFields,
  graph: outline<NonNullable<Shape.AgentView['graph']>>(
    { root: z.unknown(), nodes: z.array(z.unknown()) },
    'What describeGraph gives',
  ).optional(),
  inputSchema: jsonSchema.optional(),
  callerSchema: jsonSchema.optional(),
  tools: z.array(tool).optional(),
});

export const positions: z.ZodType<Shape.Positions> = z.looseObject({
  open: count,
  nodes: z.record(text, count),
  unplaced: count,
  partial: flag,
});

export const migrationPlans: z.ZodType<MigrationReport & { next?: string }> = z.looseObject({
  runs: z.array(
    z.looseObject({ id: text, status: z.enum(['unchanged', 'migratable', 'migrated', 'refused']), reason: text }),
  ),
  warnings: z.array(z.looseObject({ node: text, message: text })),
  next: text.optional(),
});

export const backtestReport: z.ZodType<BacktestReport> = outline<BacktestReport>(
  {
    cases: z.array(z.looseObject({ id: text, status: z.enum(['same', 'changed', 'offRecord', 'failed']) })),
    modelCalls: count,
  },
  'What "polder backtest --json" prints',
);
