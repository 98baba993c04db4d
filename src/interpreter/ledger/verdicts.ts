// The rules by which a write claims an outstanding entry, is refused, or gets its key. They change nothing.
import { hashJson } from '../../core/hash.js';
import type { JsonSchema } from '../../core/json.js';
import { isWithin } from '../../format/ids.js';
import {
  hashArguments,
  holdsOthers,
  isClaimable,
  type Proposal,
  type StoredEntry,
  type Verdict,
} from '../../format/ledger.js';
import { MAX_KEPT_CALLS } from '../../format/limits.js';
import type { Book } from './book.js';
import { declaredPart } from './declared-part.js';

/** The outstanding entry that a call is, if there is one. Among equal ones, that of the same place comes first. */
export function claimableBy(book: Book, { id, tool, hash }: StoredEntry, lostIn?: string): StoredEntry | undefined {
  // If a branch that has lost took the winner's entry, the winner would find none, and pay again.
  const isInReach = ({ visit }: StoredEntry): boolean => lostIn === undefined || isWithin(visit, lostIn);
  const same = book.outstanding.get(id);
  // The graph went on from this call's error, so to reach its later writes it must get that error again.
  if (same && isInReach(same) && (isClaimable(same) || same.result)) return same;
  for (const entry of book.outstanding.values())
    if (entry.tool === tool && entry.hash === hash && isClaimable(entry) && isInReach(entry)) return entry;
  return undefined;
}

export function firstHolder(book: Book, tool: string): StoredEntry | undefined {
  for (const entry of book.outstanding.values()) if (entry.tool === tool && holdsOthers(entry)) return entry;
  return undefined;
}

/** Whether a model's call says nothing else than an earlier one, as far as its tool will ever see. */
function isSameCall(earlier: StoredEntry, call: StoredEntry, parameters: JsonSchema = {}): boolean {
  if (earlier.tool !== call.tool) return false;
  if (earlier.hash === call.hash) return true;
  if (earlier.args === undefined || call.args === undefined) return false;
  return hashArguments(declaredPart(earlier.args, parameters)) === hashArguments(declaredPart(call.args, parameters));
}

/** The `once` call in doubt because of which a model may not make this one. */
export function doubtBefore(book: Book, call: StoredEntry, parameters?: JsonSchema): StoredEntry | undefined {
  const inDoubt = book.all().filter(({ doubt, tool, effect }) => doubt && tool === call.tool && effect === 'once');
  return inDoubt.find((entry) => entry.doubt === 'cutOff' || isSameCall(entry, call, parameters));
}

function refusal(tool: string, why: string, heldBy: readonly StoredEntry[]): Verdict {
  const refuse = { code: 'OutcomeUnknown' as const, message: `"${tool}" was not run: ${why}` };
  return { refuse, heldBy: heldBy.slice(0, MAX_KEPT_CALLS).map(({ id }) => id) };
}

export function refuseHeld(book: Book, { tool }: StoredEntry): Verdict {
  const holders = [...book.outstanding.values()].filter((entry) => entry.tool === tool && holdsOthers(entry));
  // A second word on an entry is refused, since it may come from somebody who has not seen the first.
  const settling = holders[0]?.settled ? '' : `settle the entry ${holders[0]?.id}, or `;
  const why =
    `before the run went back, it was called with other arguments, at ${holders[0]?.node}, and this may be the same call in other words. ` +
    `Calling it again changes nothing. If it is another, a person can ${settling}resume with --repeat ${tool}.`;
  return refusal(tool, why, holders);
}

export function refuseUnreadable({ tool }: StoredEntry, gap: StoredEntry): Verdict {
  const why = `it may have run before the run went back, and ${gap.node} can no longer be read. Check what was done there, and settle the entry ${gap.id}.`;
  return refusal(tool, why, [gap]);
}

export function refuseLoser({ tool }: StoredEntry): Verdict {
  const why =
    'before the run went back, its branch had lost a race, and a write was made because of that. ' +
    'This may be the same effect by another way. Calling it again changes nothing.';
  return refusal(tool, why, []);
}

export function refuseInDoubt({ tool }: StoredEntry, doubt: StoredEntry | undefined): Verdict {
  const why = `an earlier call of it may or may not have taken effect. Do not call it again: a person must first settle the entry ${doubt?.id}.`;
  return refusal(tool, why, doubt ? [doubt] : []);
}

/** The entry whose key a call that runs goes on with, since the other system may know it already. */
export function earlierAttempt(
  book: Book,
  { entry, byModel }: Proposal,
  parameters?: JsonSchema,
): StoredEntry | undefined {
  const isAlike = ({ tool, hash }: StoredEntry): boolean => tool === entry.tool && hash === entry.hash;
  const unsuccessful = [book.outstanding.get(entry.id), ...book.outstanding.values()].find(
    (other) => other?.status === 'failed' && isAlike(other),
  );
  if (unsuccessful || !byModel || entry.effect !== 'idempotent') return unsuccessful;
  // A model that asks again after a timeout means the same effect.
  return book.all().find((other) => other.status === 'unknown' && isSameCall(other, entry, parameters));
}

/** A call's own key, unless that stands for another effect: one that was undone, or that a call elsewhere has claimed. */
export function freeKey(book: Book, own: string): string {
  let key = own;
  while (book.isTaken(key)) key = hashJson([key, 'again']);
  return key;
}
