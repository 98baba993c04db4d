// A reset keeps a pinned run on its version, which is the one that has the bug. So a resume moves it.
import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import type { SegmentRef } from '../../format/calls.js';

const PINNED = 1;

export interface WorkerVersion {
  deploymentName: string;
  buildId: string;
}

/** The version that a segment must stay on, if there is one. */
export async function pinnedVersion(
  client: Client,
  { workflowId, runId }: SegmentRef,
): Promise<Partial<WorkerVersion> | undefined> {
  const { raw } = await client.workflow.getHandle(workflowId, runId).describe();
  const { behavior, versioningOverride: override, deploymentVersion } = raw.workflowExecutionInfo?.versioningInfo ?? {};
  const isPinned = override?.pinned ? true : !override?.autoUpgrade && Number(behavior) === PINNED;
  const { deploymentName, buildId } = override?.pinned?.version ?? deploymentVersion ?? {};
  return isPinned ? { deploymentName: deploymentName ?? undefined, buildId: buildId ?? undefined } : undefined;
}

/** The deployment's current version, if the segment is pinned to another. */
export async function versionToMoveTo(client: Client, segment: SegmentRef): Promise<WorkerVersion | undefined> {
  const { deploymentName, buildId: pinned } = (await pinnedVersion(client, segment)) ?? {};
  if (!deploymentName) return undefined;
  const { namespace } = client.options;
  const { workerDeploymentInfo } = await client.workflowService.describeWorkerDeployment({ namespace, deploymentName });
  const buildId = workerDeploymentInfo?.routingConfig?.currentDeploymentVersion?.buildId;
  return buildId && buildId !== pinned ? { deploymentName, buildId } : undefined;
}

/** It is part of the reset, so that no worker of the old version gets a task in between. */
export function moveAfterReset(version: WorkerVersion): temporal.api.workflow.v1.IPostResetOperation {
  const versioningOverride = { pinned: { behavior: PINNED, version } };
  return {
    updateWorkflowOptions: {
      workflowExecutionOptions: { versioningOverride },
      updateMask: { paths: ['versioning_override'] },
    },
  };
}
