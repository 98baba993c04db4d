// What must hold of each run, whatever was done to it.
import type { LedgerEntry } from '../../src/client.js';

/** A line of the ledger outside the workers. The `item` of an `undo` is the key of what it undid. */
export interface OutsideEntry {
  tool: string;
  order: number;
  item: string;
  idempotencyKey: string;
}

export interface Ending {
  order: number;
  approved: boolean;
  /** Missing if the run failed or is stuck. */
  output?: string;
  failure?: string;
}

const CALLS = ['reserve flight', 'reserve hotel', 'look_up price', 'pay bill', 'notify customer'];
const PAYMENT = 'pay bill';

/** How often the payment may have run, for each thing that the model may have been told of it. */
const allowedPayments = (approved: boolean): Record<string, number[]> =>
  approved ? { [PAYMENT]: [1], OutcomeUnknown: [0, 1] } : { ToolDenied: [0] };

function problemsOfRun({ approved, output, failure }: Ending, entries: readonly OutsideEntry[]): string[] {
  const told = output?.split(', ') ?? [];
  const problems = output === undefined ? [`it did not complete: ${failure}`] : [];
  for (const [index, call] of CALLS.entries()) {
    const keys = entries.filter(({ tool, item }) => `${tool} ${item}` === call).map((entry) => entry.idempotencyKey);
    if (new Set(keys).size > 1) problems.push(`the idempotency key of "${call}" changed`);
    const result = told[index] ?? '';
    const fits =
      call === PAYMENT ? allowedPayments(approved)[result]?.includes(keys.length) : result === call && keys.length > 0;
    if (call === PAYMENT && keys.length > 1) problems.push(`it paid ${keys.length} times`);
    else if (output !== undefined && !fits)
      problems.push(`"${call}" ran ${keys.length} times, and its result was "${result}"`);
  }
  return problems;
}

/** For a booking that has just ended. `ledger` is the run's own. */
export function problemsOfBooking(
  completed: boolean,
  outside: readonly OutsideEntry[],
  ledger: readonly LedgerEntry[],
): string[] {
  const problems: string[] = [];
  const undone = new Set<string>();
  let standing: OutsideEntry[] = [];
  for (const line of outside) {
    const { tool, item, idempotencyKey } = line;
    if (tool === 'undo') undone.add(item);
    const isKnownHold =
      tool === 'hold' && (undone.has(idempotencyKey) || standing.some((one) => one.idempotencyKey === idempotencyKey));
    if (tool === 'undo') standing = standing.filter((one) => one.idempotencyKey !== item);
    if (!['hold', 'charge'].includes(tool) || isKnownHold) continue;
    if (standing.some((one) => one.tool === tool)) problems.push(`"${tool}" took effect a second time`);
    standing.push(line);
  }

  const names =
    standing
      .map(({ tool }) => tool)
      .sort()
      .join(' and ') || 'nothing';
  if (names !== (completed ? 'charge and hold' : 'nothing'))
    problems.push(`it ${completed ? 'completed' : 'was undone'}, and ${names} stands`);
  const keys = new Set(
    outside.filter(({ tool }) => ['hold', 'charge'].includes(tool)).map((line) => line.idempotencyKey),
  );
  for (const key of new Set([...keys, ...ledger.map(({ id }) => id)])) {
    const status = ledger.find(({ id }) => id === key)?.status;
    const effect = undone.has(key) ? 'undone' : 'done';
    if (status !== (keys.has(key) ? effect : 'failed')) problems.push(`its ledger has the entry ${key} as ${status}`);
  }
  return problems;
}

export function problemsOf(endings: readonly Ending[], ledger: readonly OutsideEntry[]): string[] {
  const problems = endings.flatMap((ending) => {
    const entries = ledger.filter(({ order }) => order === ending.order);
    return problemsOfRun(ending, entries).map((problem) => `Order ${ending.order}: ${problem}.`);
  });
  const callOfKey = new Map<string, string>();
  for (const { tool, order, item, idempotencyKey } of ledger) {
    const call = `${tool} ${item} of order ${order}`;
    const first = callOfKey.get(idempotencyKey) ?? call;
    if (first !== call) problems.push(`${first} and ${call} have one idempotency key.`);
    callOfKey.set(idempotencyKey, first);
  }
  return problems;
}
