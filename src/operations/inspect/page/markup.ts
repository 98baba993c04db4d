// Markup in which every interpolated value is text, unless it is markup itself.
import { wellFormed } from '../../../core/well-formed.js';

export class Markup {
  constructor(readonly source: string) {}
}

type Part = Markup | string | number | false | undefined | readonly Part[];

function sourceOf(part: Part): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === 'object') return part.map(sourceOf).join('');
  if (part === undefined || part === false) return '';
  return wellFormed(`${part}`).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export function markup(strings: TemplateStringsArray, ...parts: Part[]): Markup {
  return new Markup(strings.reduce((source, text, index) => source + sourceOf(parts[index - 1]) + text));
}

/** JSON that cannot end the script element that holds it. */
export function embeddedJson(value: unknown): Markup {
  return new Markup(JSON.stringify(wellFormed(value)).replaceAll('<', '\\u003c'));
}
