// Waits for people, messages, events and time, as a re-enactment answers them. One that was open keeps its id and its end.
import { failed } from '../../core/failure.js';
import { hashArguments } from '../../format/ledger.js';
import { addressHash } from '../../format/mailbox.js';
import { wasAsked, type Cue, type RequestStep } from '../../format/recording.js';
import { answeredValue, approvedArguments, noMessage, questionRequest } from '../decisions.js';
import type { Approval, CallSite, Effects } from '../effects.js';
import type { Reenactment } from './reenactment.js';

type Waits = Pick<
  Effects,
  'requestApproval' | 'ask' | 'nextMessage' | 'nextEvent' | 'publish' | 'sleep' | 'awaitDeadline'
>;

/** Within one task, timers come last. */
const TIMER_ORDER = Number.MAX_SAFE_INTEGER - 1;

export function recordedWaits(reenactment: Reenactment, live: Effects): Waits {
  const { playback, recording } = reenactment;
  const leftUntil = (end: number): number => Math.max(1, end - live.now());
  const leftOf = (timeoutMs: number | undefined, since: number | undefined): number | undefined =>
    timeoutMs === undefined || since === undefined ? timeoutMs : leftUntil(since + timeoutMs);
  const timerAt = (at: number | undefined): Cue | undefined =>
    at === undefined ? undefined : { at, order: TIMER_ORDER };

  /** The site and the timeout under which a request goes on. */
  function reopened(site: CallSite, timeoutMs?: number, step?: RequestStep): [CallSite, number | undefined] {
    if (!step) return [site, timeoutMs];
    const { id, deadline } = step.request;
    return [
      { ...site, reopens: { id, wasAsked: wasAsked(step) === true } },
      deadline === undefined ? undefined : leftUntil(deadline),
    ];
  }

  return {
    requestApproval(site, tool, call, timeoutMs, earlier) {
      const open = (step?: RequestStep): Promise<Approval> => {
        const [at, left] = reopened(site, timeoutMs, step);
        return live.requestApproval(at, tool, call, left, earlier);
      };
      const ruled = { kind: 'approval', site, tool, args: call.args, hash: hashArguments(call.args), earlier } as const;
      return reenactment.answer<'approval', Approval>(ruled, {
        cue: (step) => step?.opened,
        live: open,
        recorded(step) {
          const { needed = failed('Cancelled', 'The request was withdrawn.') } = step.opened ?? {};
          if (!needed.ok || !needed.value)
            return { waiting: false, decision: Promise.resolve(needed.ok ? { ok: true, value: call.args } : needed) };
          let decidedBy = (): string | undefined => step.decision?.by;
          const decision = reenactment.answerInTime<'approval', Awaited<Approval['decision']>>(ruled, step, {
            recorded: () => approvedArguments(tool.name, call.args, step.decision),
            async live() {
              const approval = await open(step);
              decidedBy = () => approval.decidedBy?.();
              return approval.decision;
            },
          });
          return { waiting: true, decision, decidedBy: () => decidedBy() };
        },
      });
    },

    ask: (site, question) =>
      reenactment.answer(
        { kind: 'question', site, request: questionRequest(site, question), answer: question.answer },
        {
          recorded: ({ opened, decision }) =>
            opened?.needed.ok === false
              ? { result: opened.needed }
              : { result: answeredValue(question.answer, decision), by: decision?.by },
          live(step) {
            const [at, timeoutMs] = reopened(site, question.timeoutMs, step);
            return live.ask(at, { ...question, timeoutMs });
          },
        },
      ),

    nextMessage: (site, timeoutMs) =>
      reenactment.answer(
        { kind: 'message', site },
        {
          cue: (step) =>
            step?.timedOut && timeoutMs !== undefined
              ? timerAt(recording.ticks.find((tick) => tick >= step.startedAt + timeoutMs))
              : step?.end,
          recorded: ({ message }) => (message ? { ok: true, value: message } : noMessage(timeoutMs)),
          live: (step) => live.nextMessage(site, leftOf(timeoutMs, step?.startedAt)),
        },
      ),

    nextEvent(site, wait) {
      const noteTurn = (turn: number | undefined): void =>
        void (turn !== undefined && wait.turns.set(addressHash(wait.address), turn));
      return reenactment.answer(
        { kind: 'event', site, ...wait },
        {
          recorded({ event, turn }) {
            noteTurn(turn);
            return event;
          },
          live(step) {
            noteTurn(step?.turn);
            return live.nextEvent(site, { ...wait, timeoutMs: leftOf(wait.timeoutMs, step?.startedAt) });
          },
        },
      );
    },

    publish: (site, address, event) =>
      reenactment.answer(
        { kind: 'publish', site, address, event },
        { recorded: () => undefined, live: (step) => live.publish(site, address, step?.event ?? event) },
      ),

    sleep(site, milliseconds) {
      const ownEnd = playback.now + milliseconds;
      // A new sleep that would have ended by now has.
      const isPast = ownEnd <= (recording.ticks.at(-1) ?? 0);
      return reenactment.answer(
        { kind: 'sleep', site, milliseconds },
        {
          cue: (step) => (step ? step.end : timerAt(isPast ? ownEnd : undefined)),
          recorded: () => undefined,
          live: (step) => live.sleep(site, leftUntil(step?.endsAt ?? ownEnd)),
        },
      );
    },

    async awaitDeadline(milliseconds) {
      const end = playback.now + milliseconds;
      await playback.wait(undefined);
      return live.awaitDeadline(leftUntil(end));
    },
  };
}
