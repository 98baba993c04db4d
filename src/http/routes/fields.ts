// The parameters and fields that several routes take.
import { z } from 'zod';
import { hashInUrl } from '../../core/files.js';
import type { Labels } from '../../format/labels.js';
import type { ChatMessage, RunFilter, Start, Upload } from '../shapes.js';
import type { RunSelection } from '../sources/source.js';
import type { User } from '../user.js';

/** A schema for each field of a type. */
type Fields<T> = {
  [Name in keyof T]-?: undefined extends T[Name]
    ? z.ZodOptional<z.ZodType<Exclude<T[Name], undefined>>>
    : z.ZodType<T[Name]>;
};

const MAX_ID_BYTES = 200;
const LAST_TIME = Date.UTC(2200, 0);

export const name: z.ZodString = z.string().min(1).max(1_000);

export const toggle: z.ZodOptional<z.ZodType<boolean>> = z.stringbool().optional();

export const cursor: z.ZodOptional<z.ZodString> = z.string().optional().describe('The "next" of the page before');

export function limit(most: number): z.ZodOptional<z.ZodType<number>> {
  return z.coerce.number().int().min(1).max(most).optional();
}

const time = z.coerce.number().min(0).max(LAST_TIME).optional().describe('Milliseconds since 1970');

export const runFilter: Fields<RunFilter> = {
  agent: name.optional(),
  label: z.array(z.string().regex(/^[^=]+=/, 'write it as name=value')).optional(),
  since: time,
  until: time,
};

export function labelsIn(user: User, pairs: readonly string[] = []): Labels {
  const entries = pairs.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)] as const);
  return user.within(Object.fromEntries(entries));
}

/** The runs that a filter asks for, among the user's. */
export function selectionOf(user: User, { agent, label, since, until }: RunFilter): RunSelection {
  const date = (at: number | undefined): Date | undefined => (at === undefined ? undefined : new Date(at));
  return { agent, labels: labelsIn(user, label), since: date(since), until: date(until) };
}

/** Not any address, which a provider or a tool might then fetch. */
export const upload: z.ZodType<Upload> = z.strictObject({
  type: z.enum(['image', 'file']),
  url: z.string().refine(hashInUrl, 'take it from POST /api/files'),
  name: z.string(),
  mediaType: z.string(),
  size: z.number().int().min(0),
  proof: z.string().optional(),
});

export const start: Fields<Start> = {
  input: z.unknown().optional(),
  id: z
    .string()
    .min(1)
    .refine((id) => Buffer.byteLength(id) <= MAX_ID_BYTES, `it may have ${MAX_ID_BYTES} bytes`)
    // A browser resolves dots in a path, and half a surrogate pair has no place in one.
    .refine((id) => !/^\.\.?$|\p{Cs}|\p{Cc}/u.test(id), 'no address can hold it')
    .optional()
    .describe('That of a user with labels gets a prefix'),
  attachments: z.array(upload).optional(),
  storage: z.record(z.string(), z.unknown()).optional().describe('Needs the role "operator"'),
  model: name.optional().describe('Needs the role "operator"'),
};

export const message: Fields<ChatMessage> = {
  text: z.string(),
  messageId: z.string().optional().describe('Makes a resend harmless'),
  attachments: start.attachments,
};
