// Client side: starts runs, answers them and watches them.
export { AgentClient, type AgentClientOptions, type SendOptions } from './client/agent-client.js';
export type { RunOptions } from './client/run-options.js';
export type { EventOptions, Happening, RunEvent } from './client/events/run-event.js';
export type { SentMessage } from './client/messages.js';
export { RunFailedError, type AnswerOptions, type Run } from './client/run.js';
export type { PublicJournalEntry as JournalEntry, PublicJournalEvent as JournalEvent } from './format/journal.js';
export type { HumanRequest, MessageTurn, RequestEnding } from './format/people.js';
export type { Extension } from './core/usage.js';
export type { PublicRunStatus as RunStatus, Wait } from './format/workflow.js';
export { handleChatRequest, type ChatOptions } from './client/web/chat-route.js';
export type { UIContentOptions } from './client/web/ui-chunks.js';
export { toUIMessageStreamResponse, type UIStreamOptions } from './client/web/ui-response.js';
export type { ExportedRun } from './record/history-file.js';
export type { ListOptions, RunStanding, RunSummary } from './record/list-runs.js';
export type { Divergence, ReplayChange, ReplayReport, ReplayStep } from './operations/replay/report.js';
export type { CallReport, ResumeReport, RunReport, VisitReport } from './operations/inspect/report.js';
export type { PlannedCall, ResumeOptions, ResumePlan } from './operations/resume/plan.js';
export type { ResumeFilter, ResumeManyOptions } from './operations/resume/resume-many.js';
export type { Repair } from './operations/inspect/repairs.js';
export type { RunOutcome } from './operations/many-runs.js';
export type {
  MigrateOptions,
  MigrationPlan,
  MigrationReport,
  PlannedStep,
  RunMigration,
} from './operations/migrate/report.js';
export type { RecordedRequest } from './record/model-requests.js';
export type { LedgerEntry, Settlement } from './core/tool.js';
export type { OpenRequest, RequestFilter } from './client/open-requests.js';
export type { PublishOptions, UntakenEvent } from './client/outside-events.js';
export type { FileRef } from './core/files.js';
