// The deploy gate: would the open runs go on under this code?
import type { Client } from '@temporalio/client';
import { AgentError, describeFailure } from '../../core/failure.js';
import { IS_OPEN, onTaskQueue } from '../../record/list-runs.js';
import { readSegment, serverStore, type Segment } from '../../record/segment.js';
import { replaySegment } from './replay.js';
import type { Replayer } from './replayer.js';
import type { Divergence } from './report.js';

const PINNED = 1;

export interface OpenRunsReport {
  checked: number;
  /** Runs that stay on the workers of their own version, so that this code never gets them. */
  pinned: string[];
  /** Runs that go on, with other prompts, arguments or nodes than they recorded. */
  changed: string[];
  broken: ({ id: string; agent: string } & Divergence)[];
}

async function isPinned(client: Client, { workflowId, runId }: Segment): Promise<boolean> {
  const { raw } = await client.workflow.getHandle(workflowId, runId).describe();
  const { behavior, versioningOverride: override } = raw.workflowExecutionInfo?.versioningInfo ?? {};
  return override?.pinned ? true : !override?.autoUpgrade && Number(behavior) === PINNED;
}

export async function checkOpenRuns(client: Client, taskQueue: string, replayer: Replayer): Promise<OpenRunsReport> {
  const source = serverStore(client);
  const report: OpenRunsReport = { checked: 0, pinned: [], changed: [], broken: [] };

  async function check(id: string, agent: string): Promise<void> {
    // The latest, since the listed run may have continued as new meanwhile.
    const segment = await readSegment(source, { workflowId: id });
    if (!segment || segment.end || (segment.format === undefined && !replayer.app.agents.has(agent))) return;
    if (await isPinned(client, segment)) return void report.pinned.push(id);
    const { verdict, divergence } = await replaySegment(replayer, segment);
    report.checked++;
    if (divergence) report.broken.push({ id, agent, ...divergence });
    else if (verdict === 'changed') report.changed.push(id);
  }

  for await (const { workflowId: id, type: agent } of onTaskQueue(client, taskQueue, IS_OPEN)) {
    await check(id, agent).catch((error: unknown) => {
      if (!(error instanceof AgentError)) throw error;
      report.checked++;
      report.broken.push({ id, agent, recorded: 'a history that this code cannot read', now: describeFailure(error) });
    });
  }
  return report;
}
