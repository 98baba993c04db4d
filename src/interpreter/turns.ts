// A message that takes the place of an earlier one, as after an edit. The prompt goes back, and what was written stands.
import { failed, type Result } from '../core/failure.js';
import type { Json } from '../core/json.js';
import { shorten, toJsonText } from '../core/text.js';
import { decodeValue } from '../core/values.js';
import { ANY_TOOL, hashArguments, type StoredEntry } from '../format/ledger.js';
import type { MessageTurn } from '../format/people.js';
import type { SavedTurns, TurnMark } from '../format/state.js';
import { user } from '../prompt/messages.js';
import type { Transcript } from '../prompt/transcript.js';
import type { Book } from './ledger/book.js';
import type { Place } from './place.js';
import { PromptEditor } from './prompt-editor.js';
import type { Visit } from './visit.js';

const MAX_MARKS = 100;
const MAX_TOLD_CALLS = 50;
const MAX_TOLD_CHARACTERS = 500;
/** The number of a turn that this run did not see, or no longer knows. */
const UNKNOWN_TURN = 0;

function describeCall({ tool, args, result, doubt }: StoredEntry): string {
  const brief = (value: Json | undefined): string => shorten(toJsonText(decodeValue(value)), MAX_TOLD_CHARACTERS);
  const outcome = doubt ? 'may or may not have taken effect' : result?.ok ? `gave ${brief(result.value)}` : 'was made';
  return `- ${tool}(${args === undefined ? '…' : brief(args)}) ${outcome}`;
}

function noteOf(calls: readonly StoredEntry[], hasUnknownCalls: boolean): string {
  return [
    'The user has gone back to an earlier message. The next one takes the place of that and of all that followed it.',
    ...(calls.length > 0 ? ['These calls had been made by then, and were not undone. Tell the user so:'] : []),
    ...calls.slice(-MAX_TOLD_CALLS).map(describeCall),
    ...(hasUnknownCalls ? ['Calls may have been made that are no longer known.'] : []),
  ].join('\n');
}

export class Turns {
  /** Absent until a message names its turn. */
  saved: SavedTurns | undefined;

  constructor(
    private readonly book: Book,
    private readonly inheritedBars: readonly string[] = [],
  ) {}

  /** The tools that may not write until the next message. */
  get barred(): readonly string[] {
    return this.saved?.barred ?? this.inheritedBars;
  }

  /** For each message that the run takes. */
  begin(turn: MessageTurn | undefined, visit: Visit, place: Place): void {
    if (!turn && !this.saved) return;
    const marks = this.saved?.marks ?? [];
    const number = this.book.beginTurn();
    this.saved = { marks, barred: [] };
    if (!turn) return;
    const known = marks.find(({ id }) => id === turn.id);
    if (known) return this.replace(known, visit, place);

    // Had it ever arrived, it would have come after the one before it, whose mark is still here.
    const neverArrived = marks.some(({ id, number }) => id === turn.after && number !== UNKNOWN_TURN);
    const isNew = !turn.again || neverArrived;
    const mark = { id: turn.id, number: isNew ? number : UNKNOWN_TURN, prompt: place.session.log.visible.hash };
    this.saved.marks = [...marks, mark].slice(-MAX_MARKS);
    if (!isNew) this.replace(mark, visit, place);
  }

  private replace({ number, prompt }: TurnMark, visit: Visit, place: Place): void {
    const { entries, forgotten } = this.book.writesSince(number);
    const unknown = number === UNKNOWN_TURN ? [ANY_TOOL] : forgotten;
    const barred = [...new Set([...entries.map(({ tool }) => tool), ...unknown])];
    this.saved = { marks: this.saved?.marks ?? [], barred, replaced: number };

    let before: Transcript | undefined = place.session.log.visible;
    while (before && before.hash !== prompt) before = before.parent;
    const editor = new PromptEditor(place);
    const kept = before?.messages;
    if (kept) {
      editor.rewritePrompt(() => kept);
      place.session.log.pendingResults = [];
    }
    // After a compression the prompt cannot go back, and the note has to do.
    if (!kept || barred.length > 0) editor.appendPrompt(user(noteOf(entries, unknown.length > 0)));
    if (entries.length === 0) return;
    const data = { tools: [...new Set(entries.map(({ tool }) => tool))] };
    place.run.effects.journal({ type: 'custom', visit: visit.id, name: 'polder.standing', data });
  }

  /** What a write gets in the place of running, if it may repeat one of a turn that was replaced. */
  insteadOf(tool: string, args: Json): Result<unknown> | undefined {
    const { barred } = this;
    if (!barred.includes(tool) && !barred.includes(ANY_TOOL)) return undefined;
    const hash = hashArguments(args);
    const earlier = this.saved?.replaced === undefined ? [] : this.book.writesSince(this.saved.replaced).entries;
    const same = earlier.findLast((entry) => entry.tool === tool && entry.hash === hash);
    if (same?.result?.ok && !same.doubt) return { ok: true, value: decodeValue(same.result.value) };
    const past = barred.includes(tool) ? 'was called' : 'may have been called';
    return failed(
      'ToolDenied',
      `"${tool}" was not run: this message replaces an earlier one, for which it ${past} already. Calling it again changes nothing. If another call is wanted, the user can ask for it in a new message.`,
    );
  }
}
