// What must hold of each run, whatever was done to it.

export interface LedgerEntry {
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

function problemsOfRun({ approved, output, failure }: Ending, entries: readonly LedgerEntry[]): string[] {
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

export function problemsOf(endings: readonly Ending[], ledger: readonly LedgerEntry[]): string[] {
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
