import { workflowInfo } from '@temporalio/workflow';
import { blame } from '../core/blame.js';
import { AgentError, messageOf } from '../core/failure.js';
import { BUNDLE_REPORT, type BundleManifest, type BundleReport } from '../format/bundle.js';
import { CHECK_SETTLEMENT } from '../format/names.js';
import { unknownAgent } from '../graph/agent-definition.js';
import { runFailure } from './failures.js';
import { checkSettlementWorkflow } from './ledger/settlements.js';

type Exports = Record<string, unknown>;

function failing(error: () => AgentError): () => Promise<never> {
  return () => Promise.reject(runFailure(error()));
}

/**
 * The bundle's workflows: the host's and the app's. Temporal retries for ever a workflow that it cannot
 * find or load, so such a run fails with the reason. Beside a host only agents do: a type that is
 * unknown here may be one that the host's next deploy serves.
 */
export function exportedWorkflows(manifest: BundleManifest, loadApp: () => Exports, host?: Exports): Exports {
  const workflows: Exports = Object.assign(Object.create(null) as Exports, host, {
    [CHECK_SETTLEMENT]: checkSettlementWorkflow,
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
  if (!host) workflows.default ??= failing(() => unknownAgent(workflowInfo().workflowType, manifest.agents));
  return Object.assign(workflows, { [BUNDLE_REPORT]: report });
}
