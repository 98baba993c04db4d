// What a run shows of itself while it is open.
import { defineQuery, setCurrentDetails, setHandler } from '@temporalio/workflow';
import { countWithin, type JsonObject } from '../core/json.js';
import { asUiText, withinSize } from '../core/text.js';
import { MAX_LISTED_REQUEST_BYTES, MAX_PAYLOAD_BYTES } from '../format/limits.js';
import { FORMAT, QUERY } from '../format/names.js';
import type { HumanRequest } from '../format/people.js';
import type { RunStatus } from '../format/workflow.js';
import type { Run } from '../interpreter/run.js';
import type { TemporalWorld } from './effects.js';
import type { Result } from '../core/failure.js';

const MAX_SHOWN = 5;

function listed(items: readonly string[]): string {
  const more = items.length > MAX_SHOWN ? `, and ${items.length - MAX_SHOWN} more` : '';
  return items.slice(0, MAX_SHOWN).map(asUiText).join(', ') + more;
}

/** A query's answer is one payload. The requests that are left out appear as these are answered. */
function oldestThatFit(requests: readonly HumanRequest[]): HumanRequest[] {
  return requests.slice(0, Math.max(1, countWithin(requests, MAX_LISTED_REQUEST_BYTES)));
}

function details(run: Run, { journal }: TemporalWorld): string {
  const { modelCalls, inputTokens, outputTokens, cost } = run.usage.total;
  const position = run.position();
  const waits = [...journal.waits].map(({ kind, node, topic }) => `${topic ?? kind} at ${node}`);
  return [
    position.length > 0 && `**At** ${listed(position)}`,
    waits.length > 0 && `**Waiting for** ${listed(waits)}`,
    `**Used** ${modelCalls} model calls, ${inputTokens} tokens in, ${outputTokens} out${cost === undefined ? '' : `, cost ${cost.toFixed(4)}`}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function storageOf({ store }: Run): Result<JsonObject> | null {
  return store
    ? withinSize(store.shared(), MAX_PAYLOAD_BYTES, "The run's storage", 'Return what is needed as the output.')
    : null;
}

export function publishStatus(run: Run, world: TemporalWorld): void {
  const status = (): RunStatus => ({
    format: FORMAT,
    position: run.position(),
    usage: run.usage,
    trace: run.trace,
    requests: oldestThatFit(world.requests.list()),
    children: [...world.subAgents.running].map(([workflowId, { node }]) => ({ workflowId, node })),
    journal: world.journal.unrecorded,
  });
  setHandler(defineQuery<RunStatus>(QUERY.status), status, {
    description: 'Where the run is, what it has used, and whom it waits for.',
  });
  setHandler(defineQuery<Result<JsonObject> | null>(QUERY.storage), () => storageOf(run), {
    description: "The run's storage by key name, or null while it is being loaded.",
  });
  world.journal.onRecord = () => setCurrentDetails(details(run, world));
}
