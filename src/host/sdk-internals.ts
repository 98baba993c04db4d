// Everything that Polder takes from outside the public API of Temporal's SDK. The SDK's version is pinned
// exactly for this file's sake: check it on every upgrade.
import type { ExternalStorage } from '@temporalio/common';
import {
  externalStorageRetrieveVisitOptions,
  newDriverOperationLimit,
  visit,
  walkGetWorkflowExecutionHistoryResponse,
} from '@temporalio/common/internal/internal-non-workflow';
import type { temporal } from '@temporalio/proto';
import { createRequire } from 'node:module';

export {
  decodeOptionalFailureToOptionalError,
  decodeOptionalSinglePayload,
  encodeToPayload,
  loadDataConverter,
} from '@temporalio/common/internal/internal-non-workflow';
export { historyFromJSON, historyToJSON } from '@temporalio/common/proto-utils';

/** Replaces the references in a page of history with the payloads that they stand for. */
export async function retrieveExternalPayloads(
  page: temporal.api.workflowservice.v1.GetWorkflowExecutionHistoryResponse,
  externalStorage: ExternalStorage,
): Promise<void> {
  const driverOperationLimit = newDriverOperationLimit(externalStorage);
  const options = externalStorageRetrieveVisitOptions({ externalStorage, payloadCache: false, driverOperationLimit });
  await visit(page, walkGetWorkflowExecutionHistoryResponse, options);
}

interface WorkerModules {
  'vm-shared': typeof import('@temporalio/worker/lib/workflow/vm-shared');
  'threaded-vm': typeof import('@temporalio/worker/lib/workflow/threaded-vm');
  /** Loading it serves the worker's requests in the current thread. */
  'workflow-worker-thread': unknown;
}

/** The modules that run workflows. They are loaded only on demand, since clients use this file too. */
export function workerModule<Name extends keyof WorkerModules>(name: Name): WorkerModules[Name] {
  return createRequire(import.meta.url)(`@temporalio/worker/lib/workflow/${name}`) as WorkerModules[Name];
}

export type { CancelReason } from '@temporalio/worker/lib/activity';

/** What runs one activity. */
export function activityClass(): typeof import('@temporalio/worker/lib/activity').Activity {
  const load = createRequire(import.meta.url);
  return (load('@temporalio/worker/lib/activity') as typeof import('@temporalio/worker/lib/activity')).Activity;
}
