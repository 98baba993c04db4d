// Open questions that the code asks in other words. A new question that is put before an open one looks the same, and would
// get its answer. The two differ only in what follows, so the node is played on with made-up answers.
import { errorOf } from '../../core/failure.js';
import type { Json } from '../../core/json.js';
import { preview } from '../../core/text.js';
import { visitOfCall } from '../../format/ids.js';
import type { RequestStep } from '../../format/recording.js';
import { wordingOf } from '../../interpreter/reenactment/migration-rules.js';
import { misfit } from '../../interpreter/reenactment/misfits.js';
import type { CallOf } from '../../interpreter/reenactment/reenactment.js';
import { sampleValue } from '../../models/schemas/sample-value.js';
import { playPart, type Part, type PlayedPart, type Setting } from './play-part.js';

type Question = CallOf<'question'>;

export interface Rewording {
  node: string;
  was: string;
  now: string;
  /** A hash of what is asked now. */
  wording: string;
  /** The node asks the old words afterwards, so these are another question. */
  isInserted: boolean;
}

/** A node may ask in a loop. */
const MOST_QUESTIONS = 5;
const MOST_CHOICES = 4;

function guessesFor({ request: { schema } }: Question): Json[] {
  if (!schema) return ['yes', 'no'];
  if (schema.type === 'boolean') return [true, false];
  return Array.isArray(schema.enum) ? (schema.enum as Json[]).slice(0, MOST_CHOICES) : [sampleValue(schema)];
}

/** Past a made-up answer, writes are guessed, and no model or tool is called. */
function withoutEffects({ app, orders, make }: Setting, { migration }: PlayedPart): Setting {
  const made = new Set(migration.rules.added.map(({ site }) => site.key));
  return {
    app,
    orders: { ...orders, allow: [...orders.allow, ...app.tools.keys()] },
    make: (call, run) => (made.has(call.site.key) ? make?.(call, run) : undefined),
  };
}

async function asksOldWordsLater(setting: Setting, part: Part, open: RequestStep, asked: Question): Promise<boolean> {
  const { at } = setting.orders;
  const others = part.recording.steps.filter((step) => step !== open);
  const guessed: RequestStep[] = [];

  function answer({ site: { id, node, key }, request }: Question, value: Json): void {
    const [decision, end] = [{ action: 'answer', value } as const, { at, order: guessed.length }];
    guessed.push({ kind: 'question', id, node, key, startedAt: at, request, decision, end });
  }

  async function nextQuestion(): Promise<Question | undefined> {
    const recording = { ...part.recording, steps: [...others, ...guessed] };
    const { migration } = await playPart(setting, { ...part, recording });
    const added = migration.rules.added.filter((call) => call.kind === 'question');
    return added.find(({ site }) => visitOfCall(site.id) === visitOfCall(asked.site.id));
  }

  for (const guess of guessesFor(asked)) {
    guessed.length = 0;
    answer(asked, guess);
    for (let next; guessed.length <= MOST_QUESTIONS && (next = await nextQuestion());) {
      if (wordingOf(next.request) === wordingOf(open.request)) return true;
      answer(next, guessesFor(next)[0] ?? null);
    }
  }
  return false;
}

export async function rewordingsIn(setting: Setting, part: Part, played: PlayedPart): Promise<Rewording[]> {
  if (played.failure) return [];
  const found: Rewording[] = [];
  for (const { call, step } of played.migration.reenactment.standing) {
    if (call.kind !== 'question' || step?.kind !== 'question' || step.request.kind !== 'question') continue;
    const wording = wordingOf(call.request);
    if (wording === wordingOf(step.request)) continue;
    const isInserted = await asksOldWordsLater(withoutEffects(setting, played), part, step, call);
    found.push({ node: call.site.node, was: step.request.question, now: call.request.question, wording, isInserted });
  }
  return found;
}

export function refuseInsertedQuestion(rewordings: readonly Rewording[]): void {
  const inserted = rewordings.find(({ isInserted }) => isInserted);
  if (!inserted) return;
  const message = `A person was asked ${preview(inserted.was)}. The code asks ${preview(inserted.now)} before that, which would get their answer. Give the new question a node of its own.`;
  throw errorOf(misfit(inserted.node, message));
}
