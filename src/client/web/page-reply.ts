// After an approval the page adds to the reply that it has. The turn is told again, without what that reply holds.
import { hashJson } from '../../core/hash.js';
import { isRecord, type Json } from '../../core/json.js';
import { toJsonText } from '../../core/text.js';
import { wellFormed } from '../../core/well-formed.js';
import type { PagePart } from './chat-request.js';
import { keyOfPart, type Chunk } from './ui-drafts.js';

/** Whether a value is this one of the page's, which has been through a response. */
export function isShownAs(value: unknown, inPage: unknown): boolean {
  const sent = JSON.parse(toJsonText(wellFormed(value ?? null))) as Json;
  return hashJson(sent) === hashJson(inPage ?? null);
}

function keyIn({ providerMetadata }: PagePart): unknown {
  return isRecord(providerMetadata) && isRecord(providerMetadata.polder) ? providerMetadata.polder.key : undefined;
}

export class PageReply {
  private steps: number;

  constructor(private readonly parts: readonly PagePart[]) {
    this.steps = parts.filter(({ type }) => type === 'step-start').length;
  }

  /** Text and reasoning get their key, by which a later response knows them. */
  async *lacking(chunks: AsyncIterable<Chunk>): AsyncIterable<Chunk> {
    for await (const chunk of chunks) {
      if (this.has(chunk)) continue;
      const needsKey = chunk.type === 'text-start' || chunk.type === 'reasoning-start';
      yield needsKey ? { ...chunk, providerMetadata: { polder: { key: keyOfPart(chunk.id as string) } } } : chunk;
    }
  }

  private has(chunk: Chunk): boolean {
    const { type, id, toolCallId } = chunk;
    const [kind] = type.split('-');
    if (type === 'start-step') return this.steps-- > 0;
    if (kind === 'text' || kind === 'reasoning')
      return this.parts.some((part) => part.type === kind && keyIn(part) === keyOfPart(id as string));
    if (kind === 'data')
      return this.parts.some((part) => part.type === type && part.id === id && isShownAs(chunk.data, part.data));

    const call = kind === 'tool' && this.parts.findLast((part) => part.toolCallId === toolCallId);
    if (!call) return false;
    if (type === 'tool-input-available') return isShownAs(chunk.input, call.input);
    if (type === 'tool-approval-request') return isRecord(call.approval) && call.approval.id === chunk.approvalId;
    return type === `tool-${call.state as string}`;
  }
}
