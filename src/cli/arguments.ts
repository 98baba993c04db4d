// The values that a command's arguments stand for: JSON, plain text, @file or -.
import { isTooDeep, tooDeep } from '../core/depth.js';
import { AgentError, unwrap } from '../core/failure.js';
import { asTaken, fromJson } from '../core/from-json.js';
import { parseJson, type JsonSchema } from '../core/json.js';
import { jsonSchemaOf, validate, type Schema } from '../core/schema.js';
import { preview, shorten, toJsonText } from '../core/text.js';
import { isMeantAsJson, readJsonText } from '../host/json-text.js';
import { UsageError } from './exit.js';
import { readText } from './files.js';

/** The text that an argument stands for. `@@` stands for a leading `@`. */
export async function inputText(argument: string): Promise<string> {
  if (argument.startsWith('@@')) return argument.slice(1);
  if (argument !== '-' && !argument.startsWith('@')) return argument.replace(/^\ufeff/, '');
  const text = await readText(argument === '-' ? argument : argument.slice(1));
  return text.replaceAll('\r\n', '\n').replace(/\n$/, '');
}

const isFromFile = (argument: string): boolean => /^(-$|@(?!@))/.test(argument);

function jsonIn(text: string, argument: string, what: string): unknown {
  const json = readJsonText(text, isFromFile(argument) ? undefined : "Check the shell's quoting, or pass it as @file");
  if ('value' in json) return json.value;
  const source = isFromFile(argument) ? ` in ${argument === '-' ? 'standard input' : `"${argument.slice(1)}"`}` : '';
  throw new AgentError('InvalidInput', `${what}${source} is not valid JSON: ${json.problem}.`);
}

/** The value of an argument that can only be JSON. */
export async function readJson(argument: string, what: string): Promise<unknown> {
  const value = jsonIn(await inputText(argument), argument, what);
  if (isTooDeep(value)) unwrap(tooDeep(what));
  return value;
}

/** The values of `--set` or `--result`: JSON or @file, by what stands before the equals sign. */
export async function namedValues(usage: string, given: readonly string[] = []): Promise<Record<string, unknown>> {
  const values = new Map<string, unknown>();
  for (const argument of given) {
    const [, name, json] = /^([^=]+)=(.*)$/s.exec(argument) ?? [];
    if (name === undefined || json === undefined) throw new UsageError(`Write ${usage}, and not ${preview(argument)}.`);
    if (values.has(name)) throw new UsageError(`${preview(name)} is given two values. Give it one.`);
    values.set(name, await readJson(json, `The value for ${preview(name)}`));
  }
  return Object.fromEntries(values);
}

/** What a text could mean, likeliest first. */
function readingsOf(text: string | undefined, wantsText: boolean): unknown[] {
  if (text === undefined) return [undefined, null, {}];
  const json = parseJson(text);
  if (!json) return [text];
  if (typeof json.value === 'string') return [json.value];
  return wantsText ? [text] : [json.value, text];
}

/** `reason` is why the likeliest reading did not fit the schema. */
function refusal(text: string | undefined, wanted: JsonSchema, what: string, reason: string): string {
  const shape = `It takes ${shorten(toJsonText(wanted), 400)}`;
  if (text === undefined) return `${what} is missing. Give it as JSON, plain text, @file or -. ${shape}`;
  return parseJson(text) || wanted.type === 'string' ? reason : `${reason}. ${shape}`;
}

/**
 * The value that an argument stands for: its JSON, or else the text itself. With a schema it is the first
 * of the two that passes, so `42` is a string where a string is wanted.
 */
export async function readInput(argument: string | undefined, schema?: Schema, what = 'The input'): Promise<unknown> {
  const text = argument === undefined ? undefined : await inputText(argument);
  const wantsText = schema !== undefined && jsonSchemaOf(schema).type === 'string';
  const refuseBrokenJson = (): void => void (wantsText || jsonIn(text ?? '', argument ?? '', what));
  // Where any value would do, a broken file would otherwise pass as text.
  if (/^@(?!@).*\.json$/i.test(argument ?? '')) refuseBrokenJson();
  const readings = readingsOf(text, wantsText);
  if (isTooDeep(readings[0])) unwrap(tooDeep(what));
  if (!schema) return readings[0];
  let reason = '';
  for (const reading of readings) {
    const checked = await validate(fromJson(schema), reading, 'InvalidInput', `${what} is not valid`);
    if (checked.ok) return asTaken(reading, schema);
    reason ||= checked.error.message;
  }
  if (text !== undefined && isMeantAsJson(text)) refuseBrokenJson();
  throw new AgentError('InvalidInput', refusal(text, jsonSchemaOf(schema), what, reason));
}
