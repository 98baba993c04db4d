import type { AssistantMessage } from '../prompt/messages.js';
import type { StreamFrame } from '../prompt/request.js';
import type { LiveFrame } from './effects.js';

/** Buffers a request's frames for the node that reads them. */
export class FrameStream {
  private frames: StreamFrame[] = [];
  private text = '';
  private reasoned = false;
  private ending: { error: unknown } | 'ended' | undefined;
  private wake = (): void => undefined;

  push(frame: LiveFrame): void {
    if (this.ending) return;
    if (frame.type === 'restart') {
      if (this.text === '' && !this.reasoned) return;
      this.text = '';
      this.reasoned = false;
    } else if (frame.type === 'textDelta') this.text += frame.text;
    else this.reasoned = true;
    this.frames.push(frame);
    this.wake();
  }

  /** Live frames may be lost or stale. Whatever came, those since the last restart add up to the reply. */
  end(message: AssistantMessage): void {
    if (!message.text.startsWith(this.text)) this.push({ type: 'restart' });
    if (message.reasoning && !this.reasoned) this.push({ type: 'reasoningDelta', text: message.reasoning });
    if (message.text.length > this.text.length)
      this.push({ type: 'textDelta', text: message.text.slice(this.text.length) });
    for (const call of message.toolCalls) this.frames.push({ type: 'toolCall', call });
    this.frames.push({ type: 'end', message });
    this.ending = 'ended';
    this.wake();
  }

  fail(error: unknown): void {
    this.ending = { error };
    this.wake();
  }

  /** `onLeave` is called if the reader leaves before the request has ended. */
  async *read(onLeave: () => Promise<void>): AsyncGenerator<StreamFrame> {
    try {
      for (;;) {
        if (this.frames.length > 0) yield* this.frames.splice(0);
        else if (this.ending === 'ended') return;
        else if (this.ending) throw this.ending.error;
        else
          await new Promise<void>((resolve) => {
            this.wake = resolve;
          });
      }
    } finally {
      if (!this.ending) await onLeave();
    }
  }
}
