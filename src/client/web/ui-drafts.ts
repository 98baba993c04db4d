// Text or reasoning that grows, as parts of the AI SDK's UI message stream. The protocol cannot take any back.
import { hashText } from '../../core/hash.js';

export type Chunk = { type: string } & Record<string, unknown>;

interface Draft {
  id: string;
  /** What the browser has. */
  sent: string;
  /** What the present attempt has written. */
  written: string;
}

/** What stands for a part's key in its id. It is the same in every response that holds the part. */
export function keyOfPart(id: string): string {
  return id.slice(0, id.lastIndexOf('#'));
}

export class Drafts {
  private readonly open = new Map<string, Draft>();
  private parts = 0;

  constructor(private readonly kind: 'text' | 'reasoning') {}

  get isWriting(): boolean {
    return this.open.size > 0;
  }

  /** Without a key, every draft starts again. */
  restart(key: string | undefined): void {
    for (const [own, draft] of this.open) if ((key ?? own) === own) draft.written = '';
  }

  /** A retry that repeats what was sent goes on in the same part. */
  add(key: string, text: string): Chunk[] {
    if (text === '') return [];
    const draft = this.open.get(key);
    if (!draft) {
      // A call's id would tell the browser the names of the nodes.
      const id = `${hashText(key).slice(0, 16)}#${++this.parts}`;
      this.open.set(key, { id, sent: '', written: '' });
      return [{ type: `${this.kind}-start`, id }, ...this.add(key, text)];
    }
    const caughtUp = draft.written.length === draft.sent.length;
    draft.written += text;
    if (!caughtUp && draft.sent.startsWith(draft.written)) return [];
    if (!caughtUp && !draft.written.startsWith(draft.sent))
      return [...this.end(key, { isVoid: true }), ...this.add(key, draft.written)];
    const delta = caughtUp ? text : draft.written.slice(draft.sent.length);
    draft.sent = draft.written;
    return [{ type: `${this.kind}-delta`, id: draft.id, delta }];
  }

  /** Takes all that has been written so far. */
  set(key: string, text: string): Chunk[] {
    const voided = text.startsWith(this.open.get(key)?.sent ?? '') ? [] : this.end(key, { isVoid: true });
    this.restart(key);
    return [...voided, ...this.add(key, text)];
  }

  /** Ends the draft, so that its parts which are not void hold exactly this. */
  settle(key: string, text: string): Chunk[] {
    return [...this.set(key, text), ...this.end(key, { isVoid: false })];
  }

  /** For drafts that the response's end leaves unfinished. */
  abandon(): Chunk[] {
    return [...this.open.keys()].flatMap((key) => this.end(key, { isVoid: true }));
  }

  private end(key: string, { isVoid }: { isVoid: boolean }): Chunk[] {
    const id = this.open.get(key)?.id;
    this.open.delete(key);
    if (id === undefined) return [];
    return [{ type: `${this.kind}-end`, id, ...(isVoid && { providerMetadata: { polder: { void: true } } }) }];
  }
}
