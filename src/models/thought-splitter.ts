// Tells the thoughts that a model writes into its text from its answer, however the text is cut into pieces.
import type { Message } from '../prompt/messages.js';
import type { ModelAttempt } from './gateway.js';

export interface ThoughtTag {
  readonly open: string;
  readonly close: string;
  /** An ordinary word, which a document may also have as an element, or a prompt may ask for. */
  readonly isWord?: boolean;
}

const THOUGHT_TAGS: readonly ThoughtTag[] = [
  { open: '<think>', close: '</think>' },
  ...['thinking', 'thought', 'reasoning'].map((word) => ({ open: `<${word}>`, close: `</${word}>`, isWord: true })),
  ...['seed', 'mm'].map((maker) => ({ open: `<${maker}:think>`, close: `</${maker}:think>` })),
  { open: '[THINK]', close: '[/THINK]' },
  { open: '◁think▷', close: '◁/think▷' },
  { open: '<|begin_of_thought|>', close: '<|end_of_thought|>' },
  { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
  { open: '<|channel>thought', close: '<channel|>' },
  { open: '<|channel|>analysis<|message|>', close: '<|end|><|start|>assistant<|channel|>final<|message|>' },
];

/** A prompt that asks for `<reasoning>` belongs to a program that reads it from the text. */
export function tagsFor(prompt: readonly Message[]): ThoughtTag[] {
  const asked = prompt.flatMap((message) => (message.role === 'system' || message.role === 'user' ? message.text : []));
  return THOUGHT_TAGS.filter(({ open, isWord }) => !isWord || !asked.some((text) => text.includes(open)));
}

const MARKS = THOUGHT_TAGS.flatMap(({ open, close }) => [open, close]);
const ANY_MARK = new RegExp(MARKS.map((mark) => mark.replace(/[|[\]]/g, '\\$&')).join('|'), 'i');
const LONGEST_MARK = Math.max(...MARKS.map((mark) => mark.length));
const MARK_BEGINNINGS = new Set(MARKS.flatMap((mark) => [...mark].map((_, at) => mark.slice(0, at).toLowerCase())));

/** Where the end of the text begins that the next piece may make a tag. */
function startOfPartialMark(text: string): number {
  let at = Math.max(0, text.length - LONGEST_MARK);
  while (!MARK_BEGINNINGS.has(text.slice(at).toLowerCase())) at++;
  return at;
}

const hasOdd = (text: string, part: string): boolean => text.split(part).length % 2 === 0;

export class ThoughtSplitter {
  answer = '';
  /** A thought has ended that no tag began, because the server's template had put that tag into the prompt. */
  hadUnopenedThought = false;
  /** While this holds, the answer so far is not passed on, since it may turn out to be such a thought. */
  isDoubtful = false;
  private readonly thoughts: string[] = [];
  private readonly mentioned = new Set<ThoughtTag>();
  private inside: ThoughtTag | undefined;
  private unread = '';
  private unshown = '';
  private hasShown = false;
  private skipsSpace = false;
  private line = '';
  private isInFence = false;

  constructor(
    private readonly tags: readonly ThoughtTag[],
    private readonly onDelta: ModelAttempt['onDelta'] = () => undefined,
  ) {}

  get reasoning(): string {
    return this.thoughts.flatMap((thought) => thought.trim() || []).join('\n\n');
  }

  push(text: string): void {
    this.unread += text;
    this.read(false);
    if (!this.isDoubtful && (this.hasShown || this.unshown.trim())) this.show();
  }

  end(): this {
    this.read(true);
    this.show();
    return this;
  }

  private read(isLast: boolean): void {
    for (let found = ANY_MARK.exec(this.unread); found; found = ANY_MARK.exec(this.unread)) {
      const [mark] = found;
      this.take(this.unread.slice(0, found.index));
      this.unread = this.unread.slice(found.index);
      const next = this.unread[mark.length];
      if (next === undefined && !isLast) return;
      this.unread = this.unread.slice(mark.length);
      if (!this.obey(mark, next)) this.take(mark);
    }
    const certain = isLast ? this.unread.length : startOfPartialMark(this.unread);
    this.take(this.unread.slice(0, certain));
    this.unread = this.unread.slice(certain);
  }

  /** False if the mark is only text. */
  private obey(mark: string, next: string | undefined): boolean {
    const is = (written: string): boolean => written === mark || written === mark.toLowerCase();
    const tag = this.tags.find(({ open, close }) => is(open) || is(close));
    if (!tag) return false;
    if (this.inside) return tag === this.inside && is(tag.close) && !this.isQuotedInThought(next) && this.endThought();
    if (is(tag.open)) return this.beginThought(tag);
    const endsLine = next === '\n' && !this.isInCode();
    if (this.mentioned.has(tag) || (this.isMention() && !endsLine)) return false;
    return this.takeAnswerAsThought();
  }

  private beginThought(tag: ThoughtTag): boolean {
    const isFirst = this.answer.trim() === '';
    if (!isFirst && (this.isMention() || (tag.isWord && this.line !== ''))) {
      this.mentioned.add(tag);
      return false;
    }
    if (isFirst) this.clearAnswer();
    this.inside = tag;
    this.thoughts.push('');
    return true;
  }

  private takeAnswerAsThought(): true {
    const text = this.answer;
    this.hadUnopenedThought ||= this.thoughts.length === 0;
    this.thoughts.push(text);
    if (this.hasShown) this.onDelta({ type: 'restart' });
    if (text) this.onDelta({ type: 'reasoningDelta', text });
    this.clearAnswer();
    return this.endThought();
  }

  private endThought(): true {
    this.inside = undefined;
    this.isDoubtful = false;
    this.skipsSpace = this.answer.slice(-1).trim() === '';
    return true;
  }

  private clearAnswer(): void {
    this.answer = this.unshown = this.line = '';
    this.hasShown = this.isInFence = false;
  }

  /** A thought may speak of its own closing tag, and what follows that is no answer yet. */
  private isQuotedInThought(next: string | undefined): boolean {
    return (next === '`' || next === '"') && this.thoughts.at(-1)?.endsWith(` ${next}`) === true;
  }

  private isInCode(): boolean {
    return this.isInFence !== hasOdd(this.line, '```');
  }

  /** A tag in code, in quotes or in the middle of a sentence is spoken of, and not used. */
  private isMention(): boolean {
    const line = this.line.replace(/\\.|```/g, '');
    return this.isInCode() || hasOdd(line, '`') || hasOdd(line, '"') || /[\p{L},] ['(]?$/u.test(line);
  }

  private take(piece: string): void {
    const text = this.skipsSpace && !this.inside ? piece.trimStart() : piece;
    if (text === '') return;
    if (this.inside) {
      this.thoughts[this.thoughts.length - 1] += text;
      return this.onDelta({ type: 'reasoningDelta', text });
    }
    this.skipsSpace = false;
    this.answer += text;
    this.unshown += text;
    const [restOfLine = '', ...lines] = text.split('\n');
    this.line += restOfLine;
    for (const line of lines) [this.isInFence, this.line] = [this.isInCode(), line];
  }

  private show(): void {
    if (this.unshown === '') return;
    this.onDelta({ type: 'textDelta', text: this.unshown });
    this.unshown = '';
    this.hasShown = true;
  }
}

/** A whole text, split. */
export function splitThoughts(text: string, tags: readonly ThoughtTag[]): ThoughtSplitter {
  const splitter = new ThoughtSplitter(tags);
  splitter.push(text);
  return splitter.end();
}
