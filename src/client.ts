// Client side: starts runs, answers them and watches them.
export { AgentClient, type AgentClientOptions, type RunOptions, type SendOptions } from './client/agent-client.js';
export type { EventOptions, Happening, RunEvent } from './client/events/run-event.js';
export type { SentMessage } from './client/messages.js';
export { RunFailedError } from './client/run-failure.js';
export type { AnswerOptions, Run } from './client/run.js';
export type { JournalEntry, JournalEvent } from './contracts/journal.js';
export type { HumanRequest, RequestEnding } from './contracts/people.js';
export type { Extension } from './contracts/usage.js';
export type { RunStatus, Wait } from './contracts/workflow.js';
export type { UIContentOptions } from './client/web/ui-chunks.js';
export { toUIMessageStreamResponse, type UIStreamOptions } from './client/web/ui-response.js';
export type { ExportedRun } from './history/history-file.js';
export type { ListOptions, RunSummary } from './history/list-runs.js';
export type { Divergence, ReplayChange, ReplayReport, ReplayStep } from './history/replay-report.js';
export type {
  CallReport,
  RecordedRequest,
  ResumeReport,
  RunReport,
  RunStanding,
  VisitReport,
} from './history/report.js';
export type { PlannedCall, ResumeOptions, ResumePlan } from './history/resume-plan.js';
