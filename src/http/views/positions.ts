// How many open runs are at each node. A listing says where a run waits, and a worker where any other is.
import type { WorkflowExecutionInfo } from '@temporalio/client';
import pLimit from 'p-limit';
import type { AgentClient } from '../../client/agent-client.js';
import { RunLink } from '../../client/run-link.js';
import { memoOf } from '../../format/workflow.js';
import { patient } from '../../host/patient-client.js';
import { Listing } from '../../record/listing.js';
import { LOOKS_AT_ONCE, MAX_ASKED_POSITIONS, MAX_COUNTED_RUNS } from '../limits.js';
import type { Positions } from '../shapes.js';
import type { RunSelection } from '../sources/source.js';

const WORKER_PATIENCE_MS = 3_000;

export async function positionsView({ client, taskQueue }: AgentClient, selection: RunSelection): Promise<Positions> {
  const rows: WorkflowExecutionInfo[] = [];
  const listing = new Listing(patient(client), taskQueue, { ...selection, status: 'running', limit: MAX_COUNTED_RUNS });
  for await (const { info } of listing.runs()) if (rows.push(info) === MAX_COUNTED_RUNS) break;

  let asked = 0;
  let silences = 0;
  async function pathsOf(info: WorkflowExecutionInfo): Promise<string[]> {
    const { waiting = [] } = memoOf(info);
    if (waiting.length > 0) return waiting.map(({ node }) => node);
    // With no worker, each further question would only wait as long.
    if (asked++ >= MAX_ASKED_POSITIONS || silences >= LOOKS_AT_ONCE) return [];
    const status = await new RunLink(client, info.workflowId).glance(WORKER_PATIENCE_MS, info.runId);
    if (!status) silences++;
    return status?.position ?? [];
  }

  const inTurn = pLimit(LOOKS_AT_ONCE);
  const places = await Promise.all(rows.map((info) => inTurn(pathsOf, info)));
  const nodes = new Map<string, number>();
  for (const path of places.flatMap((paths) => [...new Set(paths)])) nodes.set(path, (nodes.get(path) ?? 0) + 1);
  return {
    open: rows.length,
    nodes: Object.fromEntries(nodes),
    unplaced: places.filter((paths) => paths.length === 0).length,
    partial: rows.length === MAX_COUNTED_RUNS || undefined,
  };
}
