// One call of an `idempotent` or `once` tool, from the ledger's verdict to its entry.
import { isPending } from '../../core/awaitable.js';
import { AgentError, type Result } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { outcomeUnknown } from '../../core/tool.js';
import { decodeResult, encodePayload } from '../../core/values.js';
import type { RecallAnswer } from '../../format/calls.js';
import { FLAG } from '../../format/flags.js';
import { isWithin } from '../../format/ids.js';
import { applyFinding, applyOutcome, hashArguments, type StoredEntry, type Verdict } from '../../format/ledger.js';
import type { ActivityTool } from '../../graph/tool.js';
import type { CallSite, WriteReport } from '../effects.js';
import type { Place } from '../place.js';
import type { Run } from '../run.js';
import type { Visit } from '../visit.js';

export interface WriteCall {
  readonly site: CallSite;
  readonly tool: ActivityTool;
  readonly args: Json;
  readonly byModel: boolean;
  readonly approvedBy?: string;
  readonly intent?: string;
}

export function newEntry({ site, tool, args, approvedBy }: Omit<WriteCall, 'byModel'>, visit: Visit): StoredEntry {
  const effect = tool.effect as StoredEntry['effect'];
  const hash = hashArguments(args);
  return {
    id: site.key,
    tool: tool.name,
    effect,
    node: site.node,
    visit: visit.id,
    hash,
    status: 'pending',
    args,
    approvedBy,
  };
}

/** A reset went back into a saga, to after an effect that the saga then undid. */
export function refuseUndoneSaga({ ledger }: Run, visit: string): void {
  if (!ledger.book.restsOnUndone(visit)) return;
  throw new AgentError(
    'InvalidHistory',
    'A reset went back into a saga whose effects have been undone, so it cannot go on. Resume the run, which starts the saga again.',
  );
}

/** A failed saga waits for its writes in flight before it cancels the rest, and code that awaits those goes on meanwhile. */
function refuseFailedSaga({ ledger }: Run, visit: string, tool: string): void {
  if ([...ledger.book.failedSagas].some((saga) => isWithin(visit, saga)))
    throw new AgentError('Cancelled', `"${tool}" was not run, because the saga around it has failed.`);
}

/** Asks the tool's `verify` about an entry in doubt. It gives nothing at once, if the tool has none. */
export function verifyEntry(run: Run, site: CallSite, entry: StoredEntry): Promise<void> | undefined {
  const { toolNamed, verify } = run.effects.ledger;
  const tool = toolNamed(entry.tool);
  if (!run.effects.decide(FLAG.verifies(site.id), tool?.verifies === true && entry.args !== undefined))
    return undefined;
  return verify({ ...site, id: `${site.id}~verify` }, entry).then((finding) => {
    // A person may have settled it meanwhile.
    if (finding && entry.doubt) applyFinding(entry, finding);
    run.ledger.changed(entry);
  });
}

export class Write {
  private rounds = 0;
  private knows = '';

  constructor(
    private readonly call: WriteCall,
    private readonly visit: Visit,
    private readonly place: Place,
  ) {}

  start(): Promise<Result<unknown>> {
    const { call, visit, place } = this;
    const { ledger, effects } = place.run;
    if (!effects.reenacting) return this.propose();
    return effects.reenacting.write(
      call,
      (verdict, { args, hash }) => {
        const entry = { ...newEntry(call, visit), args, hash };
        return this.follow(call.site, ledger.enterAgain({ entry, intent: call.intent }, verdict));
      },
      () => this.propose(),
    );
  }

  private propose(): Promise<Result<unknown>> {
    const { call, visit, place } = this;
    const reading = place.run.ledger.catchUp();
    if (reading) return reading.then(() => this.propose());
    this.knows = place.run.ledger.book.latestKnown;
    const site = { ...call.site, id: this.rounds === 0 ? call.site.id : `${call.site.id}~${this.rounds}` };
    this.rounds++;
    const proposal = { entry: newEntry(call, visit), call: site.id, byModel: call.byModel, intent: call.intent };
    const verdict = place.run.ledger.admit(proposal, { lane: place.lane });
    return isPending(verdict) ? verdict.then((given) => this.follow(site, given)) : this.follow(site, verdict);
  }

  private follow(site: CallSite, verdict: Verdict): Promise<Result<unknown>> {
    const { run } = this.place;
    const { tool, args } = this.call;
    if ('refuse' in verdict)
      return this.recall(site, { result: { ok: false, error: verdict.refuse }, heldBy: verdict.heldBy });

    const entry = run.ledger.book.reachedEntry('run' in verdict ? verdict.run : verdict.claim.id);
    const runsAgain = entry.effect === 'idempotent' && entry.doubt !== undefined && entry.doubt !== 'undoing';
    if ('claim' in verdict && (!runsAgain || verdict.hasLost)) return this.recallEntry(site, entry);
    try {
      run.throwIfCancelled();
      refuseUndoneSaga(run, this.visit.id);
      if (!this.place.shielded) refuseFailedSaga(run, this.visit.id, tool.name);
    } catch (error) {
      applyOutcome(entry, 'notStarted');
      run.ledger.changed(entry);
      throw error;
    }

    entry.status = 'pending';
    const finish = run.ledger.begin('write', this.visit.id);
    const keyed = { ...site, key: entry.id };
    for (const observer of run.effects.observers) observer.toolCalled?.(keyed, tool.name, args);
    return run.effects.callTool(keyed, tool, args, {
      knows: this.knows,
      awaitOnCancel: run.ledger.book.isInSaga(this.visit.id),
      ended: (report) => this.ended(keyed, entry, report, finish),
    });
  }

  private recallEntry(site: CallSite, entry: StoredEntry): Promise<Result<unknown>> {
    const { id: claims, tool, doubt, source } = entry;
    let { result } = entry;
    if (doubt === 'undoing') result = outcomeUnknown(tool, `an undo of it did not finish. Settle the entry ${claims}`);
    else if (doubt) result ??= outcomeUnknown(tool, 'it was under way before the run went back, and left no result');
    return this.recall(site, { claims, result, source }).then((recalled) => {
      // A saga needs the result, also one that was too large to come with the entry.
      if (recalled.ok) entry.result ??= { ok: true, value: encodePayload(recalled.value, 'The result') };
      this.place.run.ledger.changed(entry);
      return recalled;
    });
  }

  private recall(site: CallSite, answer: RecallAnswer): Promise<Result<unknown>> {
    const { effects } = this.place.run;
    const { tool, args } = this.call;
    for (const observer of effects.observers) observer.toolCalled?.(site, tool.name, args);
    return effects.ledger.recall(site, tool, args, answer);
  }

  private ended(
    site: CallSite,
    entry: StoredEntry,
    report: WriteReport,
    finish: () => void,
  ): Promise<Result<unknown>> | undefined {
    const { run } = this.place;
    const { book } = run.ledger;
    if (report.outcome === 'outdated') {
      book.remove(entry);
      finish();
      return Promise.resolve().then(() => this.propose());
    }
    // A deploy has changed the node's arguments, and this is a replay. What must be undone is what was really done.
    if (report.ran && report.ran.key !== entry.id) {
      book.remove(entry);
      Object.assign(entry, { id: report.ran.key, hash: report.ran.hash, args: report.ran.args });
      book.add(entry);
    }
    applyOutcome(entry, report.outcome, report.result);
    run.ledger.changed(entry);

    const verifying = entry.status === 'unknown' ? verifyEntry(run, site, entry) : undefined;
    if (!verifying) {
      finish();
      return undefined;
    }
    return verifying.finally(finish).then(() => decodeResult(entry.result ?? report.result));
  }
}
