// A person's repairs, as a plan and a report show them.
import { decodeValue } from '../../core/values.js';
import { pathOfVisit } from '../../format/ids.js';
import type { Repairs } from '../../format/repairs.js';

/** A value that a person has given a run with `resume`: for a storage key on entering a visit, or as a call's result. */
export type Repair = { node: string; value: unknown; by?: string } & (
  { kind: 'set'; key: string; visit: string } | { kind: 'result'; call: string; tool?: string }
);

/** Undefined if there are none. */
export function shownRepairs({ edits, results }: Repairs): Repair[] | undefined {
  const shown = [
    ...edits.map((edit): Repair => ({ kind: 'set', ...edit, node: pathOfVisit(edit.visit) })),
    ...results.map(({ key: _key, ...result }): Repair => ({ kind: 'result', ...result })),
  ];
  return shown.length > 0 ? shown.map((one) => ({ ...one, value: decodeValue(one.value) })) : undefined;
}
