import {
  ActivityCancellationType,
  defineQuery,
  defineSignal,
  proxySinks,
  setHandler,
  workflowInfo,
  type ActivityOptions,
} from '@temporalio/workflow';
import { failed, failureOf, type Result } from '../core/failure.js';
import { preview } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import type { FrameBatch, ModelInput, ModelOutput, PromptPage, PromptQuery, Stale } from '../format/calls.js';
import { lostUsageIn, unfinishedModelCall } from '../format/failures.js';
import { FLAG } from '../format/flags.js';
import { DEPLOY_PATIENCE_MS, FULL_TEXT_CALLS, MAX_PENDING_CALLS, PAGE_CHARACTERS } from '../format/limits.js';
import { completeRequest, type ModelRequestWriter } from '../format/model-request-writer.js';
import { ACTIVITY, QUERY, SIGNAL } from '../format/names.js';
import type { SignalSinks } from '../format/thread-link.js';
import type { CallSite, Effects, LiveFrame, ModelCall, ModelTab } from '../interpreter/effects.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { failTask } from './activator.js';
import { decide } from './decide.js';
import type { Dispatcher } from './dispatcher.js';
import { currentCancellation, explainOrRethrow, throwIfCancelled } from './failures.js';
import { HEARTBEAT_TIMEOUT_MS } from './heartbeat-timeout.js';
import { activityId } from '../format/ids.js';

/** The worker ends retries sooner, by its configuration. This bounds those after lost workers. */
const MODEL_ACTIVITY: ActivityOptions = {
  startToCloseTimeout: '2 hours',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500ms', maximumInterval: '1 minute', maximumAttempts: 50 },
};
const MAX_STALE_ANSWERS = 5;
/** In a rolling deploy, each round may meet a worker of the other version. */
const MAX_ROUNDS = 50;
const RETRY_AFTER_MS = 1_000;

interface Listener {
  readonly onFrame: (frame: LiveFrame) => void;
  stream?: string;
  next: number;
}

function unsentPrompt({ unanswered }: Stale): Result<never> {
  if (unanswered)
    return failed(
      'ModelFailed',
      `No worker could get the prompt from the run: ${unanswered}. Check the workers' logs, and resume the run.`,
    );
  return failed(
    'ModelFailed',
    'The prompt changed under every attempt to send it. Run one version of the app on the task queue.',
  );
}

export class ModelCalls {
  private readonly pending = new Map<string, { call: ModelCall; paged?: { have: string; text: string } }>();
  private readonly listeners = new Map<string, Listener>();
  private countsCancelled: boolean | undefined;
  private retries = 0;

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly writer: ModelRequestWriter,
    private readonly wantsLiveText: () => boolean,
  ) {
    setHandler(defineQuery<PromptPage, [PromptQuery]>(QUERY.prompt), (query) => this.page(query), {
      description: "For workers: the parts of a pending model call's prompt that their cache lacks.",
    });
    setHandler(defineSignal(SIGNAL.retry), () => void this.retries++, {
      description: 'For workers: has a task retried that needs newer code.',
    });
    setHandler(defineSignal<[FrameBatch]>(SIGNAL.frames), (batch) => this.deliver(batch), {
      description: 'For workers: the frames of a reply that a node is streaming.',
    });
  }

  async call(
    site: CallSite,
    call: ModelCall,
    tab: ModelTab,
    onFrame?: (frame: LiveFrame) => void,
  ): ReturnType<Effects['callModel']> {
    this.pending.set(site.key, { call });
    const retriesBefore = this.retries;
    try {
      for (let round = 0; ; round++) {
        const output = await this.schedule(
          { ...site, id: round === 0 ? site.id : `${site.id}~${round}` },
          call,
          tab,
          onFrame,
        );
        if (output.lost) tab.lost(output.lost);
        if (this.countsCancelled && currentCancellation()) {
          const usage = 'reply' in output ? (decodeValue(output.reply) as AssistantMessage).usage : undefined;
          if (usage) tab.lost(usage);
          throwIfCancelled();
        }
        // Another key means that a deploy changed the prompt since this call was recorded.
        if ('stale' in output || output.key !== site.key) this.writer.forget();
        if ('stale' in output) {
          const mayPass = round < MAX_ROUNDS && output.unanswered === undefined;
          if (round < MAX_STALE_ANSWERS || decide(FLAG.sendsAgain(site.id, round), mayPass)) continue;
          return unsentPrompt(output);
        }
        this.writer.noteValue(output.reply);
        const reply = decodeValue(output.reply) as AssistantMessage;
        if (output.key !== site.key) this.awaitWorkerWithTools(reply, call, this.retries - retriesBefore);
        return { ok: true, value: reply };
      }
    } catch (error) {
      const reported = currentCancellation() && lostUsageIn((error as Error).cause);
      if (reported) tab.lost(reported);
      const { failure, reason } = explainOrRethrow(error);
      const usage = lostUsageIn((error as Error).cause);
      return failure
        ? { ok: false, error: failureOf(failure), usage }
        : { ...unfinishedModelCall(call.model, reason), usage };
    } finally {
      this.pending.delete(site.key);
    }
  }

  /** Other code made this call, and may have offered a tool that this code lacks. So another worker gets the task. */
  private awaitWorkerWithTools({ toolCalls }: AssistantMessage, { tools }: ModelCall, retries: number): void {
    const lacked = toolCalls.find((called) => !tools.some(({ name }) => name === called.name));
    if (!lacked || workflowInfo().unsafe.isReplaying || retries * RETRY_AFTER_MS >= DEPLOY_PATIENCE_MS) return;
    proxySinks<SignalSinks>().polderSignals.retry(RETRY_AFTER_MS);
    failTask(
      new Error(
        `The model has called ${preview(lacked.name)}, which this worker's code does not offer. The run waits a minute for a worker that does.`,
      ),
    );
  }

  private async schedule(
    site: CallSite,
    call: ModelCall,
    { room }: ModelTab,
    onFrame?: (frame: LiveFrame) => void,
  ): Promise<ModelOutput> {
    this.countsCancelled ??= decide(FLAG.countsCancelled, room !== undefined);
    const id = activityId(site.id, this.dispatcher.budget.format);
    if (onFrame) this.listeners.set(id, { onFrame, next: 0 });
    const among = Math.min(this.pending.size, MAX_PENDING_CALLS);
    const fields = {
      model: call.model,
      ...this.writer.write(call),
      key: site.key,
      room,
      ...(onFrame && { stream: true as const }),
      ...(this.wantsLiveText() && { live: true as const }),
      ...(among > FULL_TEXT_CALLS && { among }),
    };
    try {
      return await this.dispatcher.activity<ModelInput, ModelOutput>(ACTIVITY.model, site, fields, {
        ...MODEL_ACTIVITY,
        ...(this.countsCancelled && { cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED }),
        summary: call.model,
      });
    } finally {
      this.listeners.delete(id);
    }
  }

  private page({ key, have, offset }: PromptQuery): PromptPage {
    const pending = this.pending.get(key);
    if (!pending) return { stale: true };
    if (pending.paged?.have !== have.join()) {
      pending.paged = { have: have.join(), text: JSON.stringify(completeRequest(pending.call, have)) };
    }
    const { text } = pending.paged;
    return { text: text.slice(offset, offset + PAGE_CHARACTERS), more: offset + PAGE_CHARACTERS < text.length };
  }

  private deliver({ call, stream, index, frames }: FrameBatch): void {
    const listener = this.listeners.get(call);
    if (!listener) return;
    if (index === 0 && stream !== listener.stream) {
      listener.onFrame({ type: 'restart' });
      Object.assign(listener, { stream, next: 0 });
    }
    if (stream !== listener.stream || index !== listener.next) return;
    listener.next++;
    for (const frame of frames) listener.onFrame(frame);
  }
}
