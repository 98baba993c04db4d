import { proxySinks, workflowInfo } from '@temporalio/workflow';
import { blame } from '../core/blame.js';
import { AgentError, describeFailure, messageOf } from '../core/failure.js';
import { BUNDLE_REPORT, type BundleManifest, type BundleReport } from '../format/bundle.js';
import { DEPLOY_PATIENCE_MS } from '../format/limits.js';
import { CHECK_SETTLEMENT, MAILBOX } from '../format/names.js';
import type { SignalSinks } from '../format/thread-link.js';
import { unknownAgent } from '../graph/agent-definition.js';
import { runFailure } from './failures.js';
import { checkSettlementWorkflow } from './ledger/settlements.js';
import { mailboxWorkflow } from './events/mailbox.js';

type Exports = Record<string, unknown>;

function failing(error: () => AgentError): () => Promise<never> {
  return () => Promise.reject(runFailure(error()));
}

/** Short at first, for a deploy that is half done. Each retry adds events to the history. */
const RETRY_AFTER_MS = { least: 100, most: 1_500 };

/** In a rolling deploy another worker may have the agent. So the task fails, and only after a while the run. */
function awaitAnotherWorker(agents: readonly string[]): Promise<never> {
  const { workflowType, startTime, unsafe } = workflowInfo();
  const error = unknownAgent(workflowType, agents);
  const waitedMs = Date.now() - startTime.getTime();
  if (!unsafe.isReplaying && waitedMs >= DEPLOY_PATIENCE_MS) return Promise.reject(runFailure(error));
  const afterMs = Math.min(RETRY_AFTER_MS.least + waitedMs / 10, RETRY_AFTER_MS.most);
  proxySinks<SignalSinks>().polderSignals.retry(afterMs);
  return Promise.reject(new Error(describeFailure(error)));
}

/**
 * The bundle's workflows: the host's and the app's. Temporal retries for ever a workflow that it cannot
 * find or load, so such a run fails with the reason. Beside a host only agents do: a type that is
 * unknown here may be one that the host's next deploy serves.
 */
export function exportedWorkflows(manifest: BundleManifest, loadApp: () => Exports, host?: Exports): Exports {
  const workflows: Exports = Object.assign(Object.create(null) as Exports, host, {
    [CHECK_SETTLEMENT]: checkSettlementWorkflow,
    [MAILBOX]: mailboxWorkflow,
  });
  const report: BundleReport = { manifest, collisions: [] };
  try {
    for (const [name, value] of Object.entries(loadApp())) {
      if (typeof value !== 'function') continue;
      if (typeof workflows[name] !== 'function') workflows[name] = value;
      else if (workflows[name] !== value && name !== 'default') report.collisions.push(name);
    }
  } catch (thrown) {
    report.failure = { thrown };
    const message = `The app failed to load in the workflow sandbox: ${messageOf(blame(thrown))}. Workflow code has no process, file system or network: use them in a tool.`;
    for (const name of manifest.agents) workflows[name] ??= failing(() => new AgentError('InvalidApp', message));
  }
  if (!host) workflows.default ??= () => awaitAnotherWorker(manifest.agents);
  return Object.assign(workflows, { [BUNDLE_REPORT]: report });
}
