// Everything that Polder takes from outside the public API of Temporal's SDK. The SDK's version is pinned
// exactly for this file's sake: check it on every upgrade.
import { createRequire } from 'node:module';
import type { Context } from 'node:vm';
import type { ExternalStorage } from '@temporalio/common';
import {
  externalStorageRetrieveVisitOptions,
  newDriverOperationLimit,
  visit,
  walkGetWorkflowExecutionHistoryResponse,
} from '@temporalio/common/internal/internal-non-workflow';
import type { temporal } from '@temporalio/proto';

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

/** Gives a context the sandbox's globals. The worker is loaded only here, since clients use this file too. */
export function injectSandboxGlobals(context: Context): void {
  const sandbox = createRequire(import.meta.url)(
    '@temporalio/worker/lib/workflow/vm-shared',
  ) as typeof import('@temporalio/worker/lib/workflow/vm-shared');
  sandbox.injectGlobals(context);
}
