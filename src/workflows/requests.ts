// Questions and approvals: each waits on its own, and the first answer wins.
import { CancellationScope, condition, defineUpdate, setHandler, workflowInfo } from '@temporalio/workflow';
import { failed, type Result } from '../core/failure.js';
import { hashText } from '../core/hash.js';
import type { Json } from '../core/json.js';
import type { Schema } from '../core/schema.js';
import { preview, shorten } from '../core/text.js';
import type { CheckEditInput, RequestInput, RequestOutput } from '../format/calls.js';
import { FLAG } from '../format/flags.js';
import { callOfRequest, firstRoundOf, visitOfCall } from '../format/ids.js';
import type { StoredEntry } from '../format/ledger.js';
import { REMEMBERED_IDS } from '../format/limits.js';
import { ACTIVITY, UPDATE } from '../format/names.js';
import {
  remember,
  substanceOf,
  type Answer,
  type AnswerReceipt,
  type Decision,
  type HumanRequest,
  type RequestEnding,
} from '../format/people.js';
import type { Recording } from '../format/recording.js';
import type { SavedRequests } from '../format/workflow.js';
import type { ActivityTool } from '../graph/tool.js';
import {
  answeredValue,
  approvalRequest,
  approvedArguments,
  checkDecision,
  describeDecision,
  endingOf,
  isEdit,
  questionRequest,
} from '../interpreter/decisions.js';
import type { Approval, CallSite, Effects, Question } from '../interpreter/effects.js';
import type { ToolCall } from '../prompt/messages.js';
import { decide } from './decide.js';
import { BOOKKEEPING, type Dispatcher } from './dispatcher.js';
import { explainOrRethrow, refusal } from './failures.js';
import { unsendable } from './tool-calls.js';

const PAST_DEADLINE = 'past its deadline';

interface OpenRequest {
  readonly request: HumanRequest;
  readonly schema?: Schema;
  /** The id that people know. It is not the request's if a deploy has reworded the question. */
  askedAs: string;
  readonly site: CallSite;
  /** False while the worker decides whether anyone need be asked. */
  listed: boolean;
  checkingEdit: boolean;
  edits: number;
  decision?: Decision;
  /** Before the run went back. Nobody is asked. */
  hadTimedOut?: true;
}

export class Requests {
  private readonly open = new Map<string, OpenRequest>();
  /** By the hash of the id, which keeps what continue-as-new carries small. */
  private readonly closed: Map<string, string>;
  /** Answers that a reset re-applied before the run had reached their requests, in order of arrival. */
  private early: Answer[];
  /** The ids of calls that were let through by a result that was recorded for other arguments. */
  private readonly unchecked = new Set<string>();
  /** Present ids, by the ids that release 1 gave the same requests. */
  private readonly renamed = new Map<string, string>();
  /** The open questions that a deploy has reworded, by the ids under which they were asked. */
  private readonly reworded = new Map<string, OpenRequest>();
  /** How far a segment is that may be a migration. */
  private start: 'moving' | 'moved' | 'reset' | undefined;

  constructor(
    private readonly dispatcher: Dispatcher,
    saved: SavedRequests = { closed: [], early: [] },
  ) {
    this.closed = new Map(saved.closed);
    this.early = saved.early;
    setHandler(
      defineUpdate<AnswerReceipt, [Answer]>(UPDATE.answer),
      (answer) => (this.isMoving ? this.receiveLater(answer) : this.receive(this.underPresentId(answer))),
      {
        validator: (answer: Answer) => this.validate(answer),
        description:
          'Answers a request that polder.status lists: { requestId, action: answer | approve | deny | abort, value?, args?, by?, reason? }.',
      },
    );
  }

  list(): HumanRequest[] {
    return [...this.open.values()]
      .filter(({ listed, decision }) => listed && !decision)
      .map(({ request, askedAs }) => ({ ...request, id: askedAs }));
  }

  /** Answers wait while the run finds out where it stands. */
  holdAnswers(): void {
    this.start = 'moving';
  }

  releaseAnswers(how: 'moved' | 'reset'): void {
    this.start = how;
  }

  private get isMoving(): boolean {
    if (this.start !== 'moved') return this.start === 'moving';
    return [...this.open.values()].some(({ site, listed }) => site.reopens && !listed);
  }

  /** For a migration: the requests that had ended before it. */
  takeOver({ closedRequests, steps }: Recording): void {
    for (const [hash, how] of closedRequests) remember(this.closed, hash, how);
    for (const step of steps) {
      if ((step.kind !== 'question' && step.kind !== 'approval') || !(step.decision ?? step.timedOut)) continue;
      const how = step.decision ? describeDecision(step.decision) : PAST_DEADLINE;
      remember(this.closed, hashText(step.request.id), shorten(how, 100));
    }
  }

  save(): SavedRequests {
    return { closed: [...this.closed], early: this.early };
  }

  /**
   * The rule let a refund of 50 through, and then a deploy makes the node ask for 500. A replay gets the recorded
   * "no approval needed", and must go on to issue the call. So the call is marked, and the worker asks the rule
   * again before it runs the tool. If the rule objects, the worker answers `unapproved`, and the run fails.
   */
  isUnchecked(callId: string): boolean {
    return this.unchecked.has(firstRoundOf(callId));
  }

  async approval(
    site: CallSite,
    tool: ActivityTool,
    call: ToolCall & { args: Json },
    timeoutMs: number | undefined,
    calls: StoredEntry[] | undefined,
  ): Promise<Approval> {
    const request = approvalRequest(site, tool, call);
    const opened =
      unsendable(tool, call.args) ??
      (await this.begin(site, request, `approval of ${tool.name}`, { timeoutMs, calls }));
    if (!opened.ok) return { waiting: false, decision: Promise.resolve(opened) };
    if (!opened.value) return { waiting: false, decision: Promise.resolve({ ok: true, value: call.args }) };
    return {
      waiting: true,
      decidedBy: () => opened.value?.decision?.by,
      decision: this.wait(opened.value).then((decision) => approvedArguments(tool.name, call.args, decision)),
    };
  }

  async ask(site: CallSite, question: Question): ReturnType<Effects['ask']> {
    const { timeoutMs, answer: schema } = question;
    const opened = await this.begin(site, questionRequest(site, question), 'question', { timeoutMs, schema });
    if (!opened.ok) return { result: opened };
    const decision = opened.value && (await this.wait(opened.value));
    return { result: answeredValue(schema, decision), by: decision?.by };
  }

  /** Records the request. It is open from before that, since a reset may re-apply its answer at once. */
  private async begin(
    site: CallSite,
    asked: HumanRequest,
    summary: string,
    { timeoutMs, schema, calls }: { timeoutMs?: number; schema?: Schema; calls?: StoredEntry[] },
  ): Promise<Result<OpenRequest | undefined>> {
    const request = timeoutMs === undefined ? asked : { ...asked, deadline: Date.now() + timeoutMs };
    const entry: OpenRequest = {
      request,
      schema,
      site,
      askedAs: request.id,
      listed: false,
      checkingEdit: false,
      edits: 0,
    };
    this.open.set(request.id, entry);
    // The id without its hash, so that rewording a question does not break a replay.
    const callId = callOfRequest(site.id);
    const activity = { id: `${callId}?`, node: site.node };
    try {
      const fields = { request, key: site.key, calls, ...(site.reopens?.wasAsked && { wasAsked: true as const }) };
      const output = await this.dispatcher.activity<RequestInput, RequestOutput>(ACTIVITY.request, activity, fields, {
        ...BOOKKEEPING,
        summary,
      });
      if (!output.ok) return output;
      const { needed, id = request.id, substance, earlier, timedOut, askAgain, formerId } = output.value;
      if (id !== request.id && request.kind === 'question' && substance === substanceOf(request)) {
        entry.askedAs = id;
        this.reworded.set(id, entry);
      }
      if (formerId) {
        this.renamed.set(formerId, id);
        this.early = this.early.map((answer) => this.underPresentId(answer));
      }
      if (id !== request.id && (!needed || earlier)) this.unchecked.add(callId);
      if (!needed) return { ok: true, value: undefined };
      if (timedOut) return { ok: true, value: { ...entry, hadTimedOut: true } };
      if (askAgain) this.takeEarly(entry);
      if (earlier && checkDecision(earlier, request.kind, schema).ok) entry.decision = earlier;
      // Those that were refused the first time are refused again.
      for (const answer of this.takeEarly(entry)) await this.decide(entry, answer).catch(() => undefined);
      entry.listed = true;
      return { ok: true, value: entry };
    } catch (error) {
      return failed('ToolFailed', `The ${summary} could not be opened: ${explainOrRethrow(error).reason}`);
    } finally {
      this.takeEarly(entry);
      if (!entry.listed) this.forget(entry);
    }
  }

  private forget({ request, askedAs }: OpenRequest): void {
    this.open.delete(request.id);
    this.reworded.delete(askedAs);
  }

  private underPresentId(answer: Answer): Answer {
    const requestId = this.renamed.get(answer.requestId);
    return requestId ? { ...answer, requestId } : answer;
  }

  private takeEarly({ request, askedAs }: OpenRequest): Answer[] {
    const isFor = ({ requestId }: Answer): boolean => requestId === request.id || requestId === askedAs;
    const taken = this.early.filter(isFor);
    this.early = this.early.filter((answer) => !isFor(answer));
    return taken;
  }

  private wait(entry: OpenRequest): Promise<Decision | undefined> {
    const { kind, node, deadline } = entry.request;
    const { askedAs: id } = entry;
    const { journal } = this.dispatcher;
    const visit = visitOfCall(entry.site.id);
    const isDecided = (): boolean => entry.decision !== undefined;
    journal.add({ type: 'asked', visit, requestId: id, ...(entry.site.reopens?.wasAsked && { again: Date.now() }) });
    return journal.during({ kind, node }, async () => {
      let ending: Omit<RequestEnding, 'requestId'> = { outcome: 'withdrawn' };
      let how = 'withdrawn';
      try {
        if (!entry.hadTimedOut)
          await (deadline === undefined
            ? condition(isDecided)
            : condition(isDecided, Math.max(1, deadline - Date.now())));
        // An edit that came in time counts, though its check ends later.
        if (entry.checkingEdit) await condition(() => !entry.checkingEdit);
        ending = entry.decision ? endingOf(entry.decision) : { outcome: 'timedOut' };
        how = entry.decision ? describeDecision(entry.decision) : PAST_DEADLINE;
        return entry.decision;
      } finally {
        this.forget(entry);
        for (const known of [id, entry.request.id]) remember(this.closed, hashText(known), shorten(how, 100));
        journal.add({ type: 'answered', visit, requestId: id, ...ending });
      }
    });
  }

  /** Throws unless the answer can be taken now. A request that has not been made yet gives undefined. */
  private target(answer: Answer): OpenRequest | undefined {
    const entry = this.open.get(answer.requestId) ?? this.reworded.get(answer.requestId);
    const how = entry
      ? entry.decision && describeDecision(entry.decision)
      : this.closed.get(hashText(answer.requestId));
    if (how)
      throw refusal({
        code: 'AlreadyAnswered',
        message: `This request is already ${how}. This answer changed nothing.`,
      });
    const checked = entry && checkDecision(answer, entry.request.kind, entry.schema);
    if (checked?.ok === false) throw refusal(checked.error);
    return entry;
  }

  private validate(answer: Answer | undefined): void {
    if (typeof answer?.requestId !== 'string') {
      throw refusal({ code: 'InvalidAnswer', message: 'An answer is an object with a requestId and an action.' });
    }
    // A replay skips validators, so this one may depend on the run id.
    const { runId, originalExecutionRunId } = workflowInfo();
    const entry = this.target(this.underPresentId(answer));
    const mayBeReapplied = runId !== originalExecutionRunId && answer.runId !== runId;
    if (!entry?.listed && !mayBeReapplied && !this.isMoving) throw this.unknown(answer);
  }

  private unknown(answer: Answer): Error {
    const ids = this.list().map(({ id }) => id);
    return refusal({
      code: 'UnknownRequest',
      message: `The run has no request ${preview(answer.requestId)}. Open requests: ${preview(ids)}.`,
    });
  }

  private async receiveLater(answer: Answer): Promise<AnswerReceipt> {
    await CancellationScope.nonCancellable(() => condition(() => !this.isMoving));
    // A migration re-applies no answer, so none is kept for a request that may come.
    if (this.start === 'moved' && !this.target(answer)?.listed) throw this.unknown(answer);
    return this.receive(this.underPresentId(answer));
  }

  private async receive(answer: Answer): Promise<AnswerReceipt> {
    const entry = this.target(answer);
    if (!entry?.listed) {
      this.early = [...this.early, answer].slice(-REMEMBERED_IDS);
      return { status: 'buffered' };
    }
    await this.decide(entry, answer);
    return { status: 'accepted' };
  }

  private async decide(entry: OpenRequest, answer: Answer): Promise<void> {
    while (entry.checkingEdit) await condition(() => !entry.checkingEdit);
    this.target(answer);
    if (answer.requestId !== entry.request.id && !decide(FLAG.answersReworded(entry.request.id), true)) return;
    if (isEdit(answer)) await this.checkEdit(entry, answer);
    else entry.decision = answer;
  }

  /** Later answers wait meanwhile, so that this one wins if its arguments are valid. */
  private async checkEdit(entry: OpenRequest, answer: Answer & { args: Json }): Promise<void> {
    const { request } = entry;
    if (request.kind !== 'approval') return;
    entry.checkingEdit = true;
    try {
      const checked = await this.dispatcher.activity<CheckEditInput, Result<null>>(
        ACTIVITY.checkEdit,
        { id: `${request.id}~edit${++entry.edits}`, node: request.node },
        { tool: request.call.name, args: answer.args },
        { ...BOOKKEEPING, summary: `edited arguments of ${request.call.name}` },
      );
      if (!checked.ok) throw refusal({ code: 'InvalidAnswer', message: checked.error.message });
      this.target(answer);
      entry.decision = answer;
    } finally {
      entry.checkingEdit = false;
    }
  }
}
