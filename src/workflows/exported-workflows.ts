import { workflowInfo } from '@temporalio/workflow';
import { AgentError, messageOf } from '../contracts/failure.js';
import { unknownAgent } from '../contracts/unknown-agent.js';
import { isAgent } from '../graph/agent-definition.js';
import { blame } from '../interpreter/blame.js';
import { runFailure } from './failures.js';

type Exports = Record<string, unknown>;

/**
 * The bundle's workflows: the host's and the app's. Temporal retries for ever a workflow that it
 * cannot find or load, so the default one fails such a run with the reason.
 */
export function exportedWorkflows(loadApp: () => Exports, host?: Exports): Exports {
  const workflows = Object.assign(Object.create(null) as Exports, host);
  let failure: () => AgentError;
  try {
    const app = loadApp();
    Object.assign(workflows, app);
    failure = () =>
      unknownAgent(
        workflowInfo().workflowType,
        Object.keys(app).filter((name) => isAgent(app[name])),
      );
  } catch (thrown) {
    const remedy = 'Workflow code has no process, file system or network: use them in a tool.';
    failure = () =>
      new AgentError(
        'InvalidApp',
        `The app failed to load in the workflow sandbox: ${messageOf(blame(thrown))}. ${remedy}`,
      );
  }
  workflows.default ??= () => Promise.reject(runFailure(failure()));
  return workflows;
}
