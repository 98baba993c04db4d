// What a conversation that has idled out leaves for the next run under its id. It travels as outside events, so it
// outlasts the namespace's retention, and is there before the run has closed.
import { createStorageKey, topic, type Context, type JsonObject, type Message, type Result } from '../../graph/kit.js';
import { schemaFrom } from '../shapes.js';

interface Part {
  index: number;
  isLast: boolean;
  text: string;
}

/** An event holds 200 KB, and a character may take six bytes in it. */
const PART_CHARACTERS = 30_000;

const anyPart = schemaFrom<Part>(
  () => ({}),
  (value) => ({ value: value as Part }),
);
const parts = topic('polder.conversation', anyPart);
/** Storage's own JSON keeps a `Date` or a `Map` in a tool's result. */
const carried = createStorageKey<Message[]>('conversation.remembered');

const withoutSystem = (prompt: readonly Message[]): Message[] => prompt.filter(({ role }) => role !== 'system');

/** Gives the message that came meanwhile, if one did. The conversation then goes on, and has left nothing. */
export async function leaveMessages(ctx: Context): Promise<Result<string>> {
  const storage = ctx.storage.copy();
  storage.set(carried, withoutSystem(ctx.llm.prompt));
  const whole = JSON.stringify({ [carried.name]: storage.toSerializedMap()[carried.name] });
  // Half of a surrogate pair may not survive on its own.
  const texts = whole.match(new RegExp(`.{1,${PART_CHARACTERS}}`, 'gsu')) ?? [];
  for (const [index, text] of texts.entries())
    await ctx.publish(parts, { index, isLast: index === texts.length - 1, text });
  const late = await ctx.nextMessage({ timeout: 0 });
  if (late.ok) await takeMessages(ctx);
  return late;
}

/** The latest that is whole. A run that was terminated may have left only the start of its messages. */
async function takeMessages(ctx: Context): Promise<string | undefined> {
  let text = '';
  let whole: string | undefined;
  const next = () => ctx.waitFor(parts, { timeout: 0 });
  for (let part = await next(); part.ok; part = await next()) {
    text = (part.value.index === 0 ? '' : text) + part.value.text;
    if (part.value.isLast) whole = text;
  }
  return whole;
}

export async function recallMessages(ctx: Context): Promise<void> {
  const whole = await takeMessages(ctx);
  if (whole === undefined) return;
  const storage = ctx.storage.copy();
  storage.putAllSerialized(JSON.parse(whole) as JsonObject);
  ctx.llm.appendPrompt(...storage.getValue(carried));
}
