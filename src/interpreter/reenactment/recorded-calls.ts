// Calls of models, tools and sub-agents, as a re-enactment answers them.
import { failed, type Result } from '../../core/failure.js';
import { outcomeUnknown } from '../../core/tool.js';
import { decodeResult } from '../../core/values.js';
import { visitOfCall } from '../../format/ids.js';
import { hashArguments, type StoredEntry } from '../../format/ledger.js';
import type { WriteStep } from '../../format/recording.js';
import type { AssistantMessage } from '../../prompt/messages.js';
import { hashOfMessage } from '../../prompt/transcript.js';
import type { CallSite, ChildCall, Effects, LedgerEffects, Reenacting, WriteWatcher } from '../effects.js';
import type { Run } from '../run.js';
import type { Call, Reenactment } from './reenactment.js';

type Calls = Pick<Effects, 'callModel' | 'callTool' | 'callAgent'> &
  Pick<LedgerEffects, 'recall' | 'verify' | 'undo' | 'recordUndone'> &
  Pick<Reenacting, 'write'> & { readonly isWriting: boolean };

const CANCELLED = failed('Cancelled', 'The call was cancelled.');

function about<Kind>(kind: Kind, site: CallSite, { id, tool }: StoredEntry): Call & { kind: Kind } {
  return { kind, site, entry: id, tool } as Call & { kind: Kind };
}

export function recordedCalls(reenactment: Reenactment, live: Effects, run: () => Run): Calls {
  const { playback, script } = reenactment;
  const now = (site: CallSite) => ({ id: site.id, node: site.node, key: site.key, startedAt: playback.now });
  const ended = () => ({ end: { at: playback.now, order: 0 } });
  /** The recorded write that the ledger is entering just now. */
  let entering: WriteStep | undefined;
  /** A write really runs, and so does what the ledger does about it. */
  let liveWrites = 0;

  async function replayWrite(step: WriteStep, write: WriteWatcher): Promise<Result<unknown>> {
    await live.awaited(() => playback.wait(step.end, { isAwaited: true }));
    const result = step.result ?? outcomeUnknown(step.tool, 'it was cancelled');
    return write.ended({ outcome: step.outcome ?? 'cutOff', result }) ?? decodeResult(result);
  }

  async function startAgent(site: CallSite, call: ChildCall): ReturnType<Effects['callAgent']> {
    const { ledger } = run();
    for (let reading = ledger.catchUp(); reading; reading = ledger.catchUp()) await reading;
    const visit = visitOfCall(site.id);
    const inherited = ledger.book.inheritanceAt(visit, ledger.races.lostBranchAround(visit) !== undefined);
    return live.callAgent(site, { ...call, ledger: { ...call.ledger, ...inherited } });
  }

  return {
    get isWriting() {
      return liveWrites > 0;
    },

    callModel: (site, call, tab, onFrame) =>
      reenactment.answer(
        { kind: 'model', site, call },
        {
          recorded({ result = CANCELLED, lost }) {
            if (lost) tab.lost(lost);
            return decodeResult(result) as Result<AssistantMessage>;
          },
          live: () => live.callModel(site, call, tab, onFrame),
          stepOf: (made) => ({
            kind: 'model',
            ...now(site),
            ...ended(),
            ...made,
            model: call.model,
            last: call.transcript.last && hashOfMessage(call.transcript.last),
          }),
        },
      ),

    write({ site, tool, args }, again, anew) {
      const ruled = { kind: 'write', site, tool, args, hash: hashArguments(args) } as const;
      return reenactment.answerWrite(ruled, {
        again(step) {
          const { key, result, withheld } = step;
          entering = step;
          try {
            return again(withheld && result?.ok === false ? { refuse: result.error, heldBy: [] } : { run: key }, step);
          } finally {
            // The ledger stopped it, though the record says that it ran.
            if (entering) script.giveBack(step);
            entering = undefined;
          }
        },
        anew() {
          liveWrites++;
          return anew().finally(() => liveWrites--);
        },
      });
    },

    callTool(site, tool, args, write) {
      const step = entering;
      entering = undefined;
      if (step && write) return replayWrite(step, write);
      if (write && liveWrites > 0) return live.callTool(site, tool, args, write);
      const hash = hashArguments(args);
      // A saga repeats a call in doubt, to learn its result.
      if (write)
        return reenactment.answerWrite(
          { kind: 'write', site, tool, args, hash },
          { again: (repeated) => replayWrite(repeated, write), anew: () => live.callTool(site, tool, args, write) },
        );
      return reenactment.answer(
        { kind: 'read', site, tool, args, hash },
        {
          recorded: ({ result = CANCELLED }) => decodeResult(result),
          live: () => live.callTool(site, tool, args),
          stepOf: ({ result }) => ({ kind: 'read', ...now(site), ...ended(), tool: tool.name, args, hash, result }),
        },
      );
    },

    recall(site, tool, args, answer) {
      const step = entering;
      entering = undefined;
      if (!step) return live.ledger.recall(site, tool, args, answer);
      return playback.wait(step.end).then(() => decodeResult(step.result ?? CANCELLED));
    },

    verify(site, entry) {
      if (liveWrites > 0) return live.ledger.verify(site, entry);
      return reenactment.answer(about('verify', site, entry), {
        isAwaited: true,
        recorded: ({ finding }) => finding,
        live: () => live.ledger.verify(site, entry),
      });
    },

    undo: (site, entry) =>
      reenactment.answer(about('undo', site, entry), {
        recorded: ({ report }) => report ?? { outcome: 'cutOff', result: CANCELLED },
        live: () => live.ledger.undo(site, entry),
      }),

    recordUndone: (site, entry, by) =>
      reenactment.answer(about('settle', site, entry), {
        recorded: () => undefined,
        live: () => live.ledger.recordUndone(site, entry, by),
      }),

    callAgent(site, call) {
      const { input, account, used } = call;
      const answering = (): ReturnType<Effects['callAgent']> =>
        reenactment.answer(
          { kind: 'agent', site, ...call, hash: hashArguments(input) },
          {
            isAwaited: true,
            recorded({ usage, ledger, result = CANCELLED }) {
              if (usage) used(usage);
              account.close(ledger);
              run().throwIfCancelled();
              return decodeResult(result);
            },
            live(step) {
              if (!step) return startAgent(site, call);
              const { scope, budget, workflowId, recording } = step;
              const reenacts = recording && { step: script.indexOf(step), workflowId };
              return startAgent(site, { ...call, scope, budget, reenacts });
            },
          },
        );
      return live.awaited(answering);
    },
  };
}
