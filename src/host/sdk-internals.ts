// What clients and workers alike take from outside the public API of Temporal's SDK. The SDK's version is pinned
// exactly for the sake of this file and worker-internals.ts: check them on every upgrade.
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
  isLoadedDataConverter,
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
