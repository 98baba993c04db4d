// Cuts the middle out of what is too long for a model's context, and says so in its place.
import { toText, user, type Message, type Result, type UserMessage } from '../../graph/kit.js';
import { resultText } from '../wording.js';

/** Nothing is cut to fewer characters. */
export const SHORTEST_CUT = 500;
/** A file may stand in a prompt as a short reference, and fills the context all the same. */
const ATTACHMENT_CHARACTERS = 10_000;

const GAP = /\n\[… Shortened to fit the model's context: (\d+) characters are cut out here\. …\]\n/;
const gap = (count: number): string =>
  `\n[… Shortened to fit the model's context: ${count} characters are cut out here. …]\n`;

function withoutMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const [earlierGap = '', earlierCount = 0] = GAP.exec(text) ?? [];
  const half = Math.floor((length - gap(text.length + Number(earlierCount)).length) / 2);
  const count = text.length - earlierGap.length + Number(earlierCount) - 2 * half;
  return `${text.slice(0, half)}${gap(count)}${text.slice(-half)}`.toWellFormed();
}

function shortResult(result: Result<unknown>, length: number): Result<unknown> {
  if (result.ok) return { ok: true, value: withoutMiddle(toText(result.value), length) };
  const room = length - (resultText(result).length - result.error.message.length);
  return { ok: false, error: { ...result.error, message: withoutMiddle(result.error.message, room) } };
}

function shortRequest({ text, attachments = [] }: UserMessage, length: number): UserMessage {
  const note = attachments.length > 0 ? "\n[Its attachments are left out, to fit the model's context.]" : '';
  return user(withoutMiddle(text, length - note.length) + note);
}

/** In characters: of each result, or of what a user said. */
export function sizesOfParts(message: Message): number[] {
  if (message.role === 'tool') return message.results.map(({ result }) => resultText(result).length);
  if (message.role !== 'user') return [];
  return [message.text.length + ATTACHMENT_CHARACTERS * (message.attachments?.length ?? 0)];
}

/** The message with no part longer than this. */
export function shortened(message: Message, length: number): Message {
  const isTooLong = sizesOfParts(message).map((size) => size > length);
  if (!isTooLong.includes(true)) return message;
  if (message.role !== 'tool') return shortRequest(message as UserMessage, length);
  const results = message.results.map((one, at) =>
    isTooLong[at] ? { ...one, result: shortResult(one.result, length) } : one,
  );
  return { ...message, results };
}
