import { defineQuery, defineSignal, setHandler, type ActivityOptions } from '@temporalio/workflow';
import { failed, failureOf } from '../core/failure.js';
import { decodeValue } from '../core/values.js';
import type { FrameBatch, ModelFailure, ModelInput, ModelOutput, PromptPage, PromptQuery } from '../format/calls.js';
import { unfinishedModelCall } from '../format/failures.js';
import { PAGE_CHARACTERS } from '../format/limits.js';
import { completeRequest, type ModelRequestWriter } from '../format/model-request-writer.js';
import { ACTIVITY, QUERY, SIGNAL } from '../format/names.js';
import type { CallSite, Effects, LiveFrame, ModelCall } from '../interpreter/effects.js';
import type { AssistantMessage } from '../prompt/messages.js';
import { activityId, type Dispatcher } from './dispatcher.js';
import { explainOrRethrow } from './failures.js';
import { HEARTBEAT_TIMEOUT_MS } from './heartbeat-timeout.js';

/** The worker ends retries sooner, by its configuration. This bounds those after lost workers. */
const MODEL_ACTIVITY: ActivityOptions = {
  startToCloseTimeout: '2 hours',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  retry: { initialInterval: '500ms', maximumInterval: '1 minute', maximumAttempts: 50 },
};
const MAX_STALE_ANSWERS = 5;

interface Listener {
  readonly onFrame: (frame: LiveFrame) => void;
  stream?: string;
  next: number;
}

export class ModelCalls {
  private readonly pending = new Map<string, { call: ModelCall; paged?: { have: string; text: string } }>();
  private readonly listeners = new Map<string, Listener>();

  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly writer: ModelRequestWriter,
  ) {
    setHandler(defineQuery<PromptPage, [PromptQuery]>(QUERY.prompt), (query) => this.page(query), {
      description: "For workers: the parts of a pending model call's prompt that their cache lacks.",
    });
    setHandler(defineSignal<[FrameBatch]>(SIGNAL.frames), (batch) => this.deliver(batch), {
      description: 'For workers: the frames of a reply that a node is streaming.',
    });
  }

  async call(site: CallSite, call: ModelCall, onFrame?: (frame: LiveFrame) => void): ReturnType<Effects['callModel']> {
    this.pending.set(site.key, { call });
    try {
      for (let round = 0; round <= MAX_STALE_ANSWERS; round++) {
        const output = await this.schedule(
          { ...site, id: round === 0 ? site.id : `${site.id}~${round}` },
          call,
          onFrame,
        );
        // Another key means that a deploy changed the prompt since this call was recorded.
        if ('stale' in output || output.key !== site.key) this.writer.forget();
        if ('stale' in output) continue;
        this.writer.noteValue(output.reply);
        return { ok: true, value: decodeValue(output.reply) as AssistantMessage };
      }
      return failed(
        'ModelFailed',
        'The prompt changed under every attempt to send it. Run one version of the app on the task queue.',
      );
    } catch (error) {
      const { failure, reason } = explainOrRethrow(error);
      if (failure) return { ok: false, error: failureOf(failure), usage: (failure as ModelFailure).usage };
      return unfinishedModelCall(call.model, reason);
    } finally {
      this.pending.delete(site.key);
    }
  }

  private async schedule(site: CallSite, call: ModelCall, onFrame?: (frame: LiveFrame) => void): Promise<ModelOutput> {
    if (onFrame) this.listeners.set(activityId(site.id), { onFrame, next: 0 });
    const fields = {
      model: call.model,
      ...this.writer.write(call),
      key: site.key,
      ...(onFrame && { stream: true as const }),
    };
    try {
      return await this.dispatcher.activity<ModelInput, ModelOutput>(ACTIVITY.model, site, fields, {
        ...MODEL_ACTIVITY,
        summary: call.model,
      });
    } finally {
      this.listeners.delete(activityId(site.id));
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
