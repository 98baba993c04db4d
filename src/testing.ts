// For tests: runs in memory or on a real server, with scripted models and tools of the test's own.
export { memoryFiles } from './files/memory-files.js';
export type { ModelAttempt, ModelGateway } from './models/gateway.js';
export type { Decision, HumanRequest } from './format/people.js';
export type { Boundary, Crash, ToolExecution } from './testing/crash-injector.js';
export type { CancelTrial, Fault, Trial } from './testing/fault-trials.js';
export type { Divergence, ReplayChange, ReplayReport, ReplayStep } from './operations/replay/report.js';
export type { InMemoryOptions, PlayedEvent, ToolOverrides } from './testing/memory-effects.js';
export type {
  BacktestCall,
  BacktestCase,
  BacktestReport,
  BacktestRequest,
  BacktestRun,
  BacktestScore,
  BacktestWrite,
  CaseStatus,
  Difference,
  Verdict,
  WriteChange,
} from './operations/backtest/report.js';
export {
  scoreCalls,
  scoreEquality,
  scoreWithJudge,
  type ScoredRun,
  type Scorer,
  type WantedCall,
} from './operations/backtest/scorers.js';
export type { WrittenCase } from './operations/backtest/written-case.js';
export { backtest, type BacktestOptions } from './testing/backtest.js';
export { replay } from './testing/replay.js';
export { runInMemory, type InMemoryRun } from './testing/run-in-memory.js';
export { runWithFaults, type FaultOptions, type FaultReport } from './testing/run-with-faults.js';
export { scriptedModel, type Script, type ScriptedModel } from './testing/scripted-model.js';
export type { ScriptedReply, ScriptedRequest } from './models/scripted-reply.js';
export { startTestApp, type TestApp, type TestAppOptions } from './testing/test-app.js';
