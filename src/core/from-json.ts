// What a model or a person wrote as JSON, as the values that a schema takes: dates from text, and no number rounded.
import type { StandardSchemaV1 } from '@standard-schema/spec';
import { andThen } from './awaitable.js';
import { isPlain } from './depth.js';
import { wouldRound } from './exact-numbers.js';
import { failed, unwrap, type ErrorCode, type Result } from './failure.js';
import { isRecord, parseJson } from './json.js';
import { admits, NATIVE_TYPE } from './schema-node.js';
import { decodeNestedJson, rewriteValue, wantsNumber, type Position } from './schema-walk.js';
import { converterOf, jsonSchemaOf, notDescribable, validate, type Schema } from './schema.js';
import { shorten } from './text.js';

type Path = Position['path'];
type Checked<T> = StandardSchemaV1.Result<T>;

/** A time without its offset would be another moment on each worker. */
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d))?$/i;
const DATE_WANTED = 'expected a date with its time and offset, such as 2030-01-31T09:00:00Z';

function dateIn(text: string): Date | undefined {
  const [, day = '', time = '00:00', offset = 'Z'] = MOMENT.exec(text) ?? [];
  // JavaScript reads 30 February as a day in March.
  const exists = day !== '' && (new Date(day).toJSON() as string | null)?.startsWith(day);
  const date = new Date(`${day}T${time}${offset.toUpperCase().replace(/(\d\d)(\d\d)/, '$1:$2')}`);
  return exists && !Number.isNaN(date.getTime()) ? date : undefined;
}

function bigintIn(value: unknown): bigint | undefined {
  // The digits that were written, which past 2^53 are not those of the number's binary value.
  const digits = typeof value === 'number' ? String(value) : value;
  return typeof digits === 'string' && /^-?\d+$/.test(digits) ? BigInt(digits) : undefined;
}

function mapIn(value: unknown): Map<unknown, unknown> | undefined {
  if (isRecord(value)) return isPlain(value) ? new Map(Object.entries(value)) : undefined;
  const isPairs = Array.isArray(value) && value.every((pair) => Array.isArray(pair) && pair.length === 2);
  return isPairs ? new Map(value as [unknown, unknown][]) : undefined;
}

export interface Revival {
  readonly value: unknown;
  /** Texts that should have been dates. */
  readonly notDates: readonly Path[];
  /** Numbers that a JavaScript number would round, where the schema wants one. */
  readonly longNumbers: readonly { path: Path; digits: string }[];
}

/** The value with each Date, bigint, Set and Map that the schema wants, and with JSON inside strings decoded. */
export function revive(given: unknown, schema: Schema): Revival {
  const notDates: Path[] = [];
  const longNumbers: { path: Path; digits: string }[] = [];

  function after(value: unknown, position: Position): unknown {
    const { shapes, path } = position;
    if (typeof value === 'string' && wouldRound(value) && wantsNumber(value, position))
      longNumbers.push({ path, digits: value });
    if (shapes.some((shape) => !shape[NATIVE_TYPE] && admits(shape, value))) return value;
    const wants = (type: string): boolean => shapes.some((shape) => shape[NATIVE_TYPE] === type);
    const revived =
      (wants('Date') && typeof value === 'string' ? dateIn(value) : undefined) ??
      (wants('BigInt') ? bigintIn(value) : undefined) ??
      (wants('Set') && Array.isArray(value) ? new Set(value) : undefined) ??
      (wants('Map') ? mapIn(value) : undefined);
    if (revived === undefined && wants('Date') && typeof value === 'string') notDates.push(path);
    return revived ?? value;
  }

  // A schema that only checks values, such as that of streamed items, need not be able to describe itself.
  const described = notDescribable(schema) ? {} : jsonSchemaOf(schema);
  const value = rewriteValue(given, described, { before: decodeNestedJson, after });
  return { value, notDates, longNumbers };
}

function partAt(value: unknown, path: Path): unknown {
  return path.reduce((parent, step) => (parent as Record<string, unknown> | null | undefined)?.[step], value);
}

/** A schema may turn text into a number, which would round it after all. So the digits must come through as they are. */
function explained<T>(checked: Checked<T>, { notDates, longNumbers }: Revival): Checked<T> {
  const lost = longNumbers.filter(({ path, digits }) => checked.issues ?? partAt(checked.value, path) !== digits);
  if (!checked.issues && lost.length === 0) return checked;
  const reworded = new Map(notDates.map((path) => [path.join('.'), { path, message: DATE_WANTED }]));
  for (const { path, digits } of lost) {
    const message = `${shorten(digits, 60)} has more digits than a number can hold, and would be rounded. If it must be exact, the field has to take a string or a bigint`;
    reworded.set(path.join('.'), { path, message });
  }
  if (!checked.issues) return { issues: [...reworded.values()] };
  const placeOf = ({ path = [] }: StandardSchemaV1.Issue): string =>
    path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  return { issues: checked.issues.map((issue) => reworded.get(placeOf(issue)) ?? issue) };
}

/** The schema, taking the JSON that its description asks for. It makes no promise that the schema does not make. */
export function fromJson<T>(schema: Schema<T>): Schema<T> {
  const standard = schema['~standard'];

  function check(given: unknown, revived: unknown): Checked<T> | Promise<Checked<T>> {
    if (revived === given) return standard.validate(given);
    const first = standard.validate(revived);
    if (!('then' in first) && !first.issues) return first;
    // A schema's own preprocessing may count on the text. If it throws at anything else, zod gives a rejected promise.
    const second = standard.validate(given);
    const outcome = 'then' in first ? first.catch(() => undefined) : first;
    return andThen(second, (asGiven) => (asGiven.issues ? andThen(outcome, (result) => result ?? asGiven) : asGiven));
  }

  function parse(given: unknown): Checked<T> | Promise<Checked<T>> {
    const revival = revive(given, schema);
    const checked = check(given, revival.value);
    const needsNoWords = revival.notDates.length === 0 && revival.longNumbers.length === 0;
    return needsNoWords ? checked : andThen(checked, (result) => explained(result, revival));
  }

  return { '~standard': { version: 1, vendor: 'polder', validate: parse, jsonSchema: converterOf(schema) } };
}

/**
 * Parses JSON that a model wrote for a schema: dates come from text, and no number is rounded. A failure has `code`, and a
 * message that starts with `what`.
 */
export function validateJson<T>(schema: Schema<T>, json: string, code: ErrorCode, what: string): Promise<Result<T>> {
  const parsed = parseJson(json);
  if (!parsed) return Promise.resolve(failed(code, `${what} is not JSON`));
  return validate(fromJson(schema), parsed.value, code, `${what} does not fit the schema`);
}

/** With its dates and bigints, unless the schema makes those itself. The run parses it, so no transform is applied here. */
export async function asTaken(reading: unknown, schema: Schema): Promise<unknown> {
  const { value } = revive(reading, schema);
  const fits = value === reading || (await validate(schema, value, 'InvalidInput', '').catch(() => undefined))?.ok;
  return fits ? value : reading;
}

/** Refuses JSON that does not fit, with `InvalidInput`, and gives the rest as `asTaken` does. */
export async function takeJson(schema: Schema | undefined, json: unknown, what: string): Promise<unknown> {
  if (!schema) return json;
  unwrap(await validate(fromJson(schema), json, 'InvalidInput', `${what} is not valid`));
  return asTaken(json, schema);
}
