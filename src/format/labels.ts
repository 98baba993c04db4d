// A run's labels. The server is given only their hashes, so a value is never part of a query, or readable past a codec.

import { AgentError } from '../core/failure.js';
import { hashJson } from '../core/hash.js';
import { isRecord, utf8 } from '../core/json.js';
import { preview } from '../core/text.js';
import { MAX_LABELS, MAX_LABEL_NAME_BYTES, MAX_LABEL_VALUE_BYTES } from './limits.js';

export type Labels = Readonly<Record<string, string>>;

function problemWith(labels: unknown): string | undefined {
  if (!isRecord(labels) || Object.prototype.toString.call(labels) !== '[object Object]')
    return `Labels are an object of texts, such as { customer: "acme" }, and these are ${preview(labels)}.`;
  const entries = Object.entries(labels);
  if (entries.length > MAX_LABELS)
    return `A run takes ${MAX_LABELS} labels, and these are ${entries.length}. Leave some out.`;
  for (const [name, value] of entries) {
    if (name === '' || utf8(name).length > MAX_LABEL_NAME_BYTES)
      return `The name of the label ${preview(name)} must have 1 to ${MAX_LABEL_NAME_BYTES} bytes.`;
    if (typeof value !== 'string') return `The label ${preview(name)} must be text, and is ${preview(value)}.`;
    if (utf8(value).length > MAX_LABEL_VALUE_BYTES)
      return `The label ${preview(name)} has over ${MAX_LABEL_VALUE_BYTES} bytes. Use an id in its place.`;
  }
  return undefined;
}

/** Undefined if there are none. */
export function checkedLabels(labels: unknown): Labels | undefined {
  if (labels === undefined) return undefined;
  const problem = problemWith(labels);
  if (problem) throw new AgentError('InvalidLabels', problem);
  return Object.keys(labels as Labels).length > 0 ? (labels as Labels) : undefined;
}

/** Stored format. */
export function labelHashes(labels: Labels): string[] {
  return Object.entries(labels).map((label) => hashJson(label));
}

export function hasLabels(labels: Labels = {}, wanted: Labels = {}): boolean {
  return Object.entries(wanted).every(([name, value]) => labels[name] === value);
}
