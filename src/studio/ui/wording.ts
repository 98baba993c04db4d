// Names, amounts and times as people read them.
import type { Usage } from '../../core/usage.js';

const UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

const relative = new Intl.RelativeTimeFormat('en');
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** `orderId` and `order_id` are both "Order id". */
export function inWords(name: string): string {
  const words = name
    .replace(
      /(\p{Ll}|\d)(\p{Lu})(?=\p{Ll})/gu,
      (_, before: string, first: string) => `${before} ${first.toLowerCase()}`,
    )
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .replace(/_+/g, ' ')
    .trim();
  return words === '' ? name : words.charAt(0).toUpperCase() + words.slice(1);
}

/** Marks that reorder the text around them could make an amount or an account read as another, so they are spelled out. */
export function withMarksShown(text: string): string {
  return text.replace(
    /[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function fromNow(at: number, now: number): string {
  const [unit, size] = UNITS.find(([, one]) => Math.abs(at - now) >= one) ?? [];
  if (unit) return relative.format(Math.round((at - now) / size), unit);
  return 'just now';
}

export function momentText(at: number): string {
  return moment.format(at);
}

export function compactNumber(amount: number): string {
  return compact.format(amount);
}

export function tokensOf({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

/** With no sign, since the currency is that of the configured prices. */
export function costText(cost: number): string {
  return cost.toFixed(cost === 0 || Math.abs(cost) >= 1 ? 2 : 4);
}
