import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { readInput, readJson } from '../../src/cli/arguments.js';
import { shellWord, terminalLine, terminalText } from '../../src/cli/terminal/output.js';
import { answerWithText, parseArguments } from '../../src/cli/terminal/requests.js';
import { parseHistoryText } from '../../src/record/history-file.js';
import { tempFolder } from '../support/folders.js';
import { holds, textOf } from '../support/properties.js';

const Trip = z.object({ city: z.string() });

function saved(bytes: Uint8Array | string) {
  const file = join(tempFolder(), 'my input.json');
  writeFileSync(file, bytes);
  return `@${file}`;
}

describe('INPUT', () => {
  const json = '{\r\n  "city": "北京"\r\n}\r\n';
  test.each([
    ['UTF-8 with CRLF', Buffer.from(json)],
    ['UTF-8 with a BOM', Buffer.from(`\ufeff${json}`)],
    ['UTF-16LE', Buffer.from(`\ufeff${json}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${json}`, 'utf16le').swap16()],
    ['UTF-16LE with no BOM', Buffer.from(json, 'utf16le')],
  ])('is read from a file in %s', async (_name, bytes) => {
    expect(await readInput(saved(bytes), Trip)).toEqual({ city: '北京' });
  });

  test.each(['42', '007', '1.10', 'true', 'null', '{"a":1}', '[1]', '{not json', 'مرحبا', '', '12345678901234567890'])(
    '%j stays text where a string is wanted',
    async (text) => expect(await readInput(text, z.string())).toBe(text),
  );

  test('is JSON wherever the schema takes that', async () => {
    expect(await readInput('"quoted"', z.string())).toBe('quoted');
    expect(await readInput('42', z.number())).toBe(42);
    expect(await readInput('1.10', z.coerce.string())).toBe('1.10');
    expect(await readInput('42')).toBe(42);
    expect(await readInput('plain')).toBe('plain');
  });

  test("loses a text file's last newline and its CRs, and @@ is an @", async () => {
    expect(await readInput(saved('one\r\ntwo\r\n'), z.string())).toBe('one\ntwo');
    expect(await readInput('@@ada', z.string())).toBe('@ada');
  });

  test('may be left out where the schema wants nothing', async () => {
    expect(await readInput(undefined, z.null())).toBeNull();
    expect(await readInput(undefined, z.object({ a: z.string().optional() }))).toEqual({});
  });

  test.each([
    [undefined, Trip, /is missing.*"city"/],
    ['{"city":1}', Trip, /city: .*expected string/],
    ['{city:Beijing}', Trip, /not valid JSON.*quoting/],
    ['Beijing', Trip, /expected object.*"city"/],
    ['12', z.string().min(3), />=3/],
    ['""', z.string().min(1), />=1/],
  ])('%j is refused with its cause', async (text, schema, cause) => {
    await expect(readInput(text, schema)).rejects.toMatchObject({
      code: 'InvalidInput',
      message: expect.stringMatching(cause),
    });
  });

  test('names a file that is missing, a folder, or in another encoding', async () => {
    await expect(readInput('@absent.json')).rejects.toThrow(/"absent.json": there is no such file/);
    await expect(readInput(`@${tempFolder()}`)).rejects.toThrow(/is a folder/);
    await expect(readInput(saved(Buffer.from('Zürich', 'latin1')))).rejects.toThrow(/Save it as UTF-8/);
  });
});

test('text cannot control a terminal', () => {
  expect(terminalText('a\x1b[2J\rb\x9b\u202e\r\n\t北京')).toBe('a\\u001b[2J\\u000db\\u009b\\u202e\n\t北京');
  expect(terminalLine('a\n  b\tc')).toBe('a b c');
  expect(['run-1', "it's $x"].map(shellWord)).toEqual(['run-1', `'it'\\''s $x'`]);
});

test('a command to type on Windows has quotes that its shells take', () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const words = ['run-1', 'C:\\my app', 'C:\\apps\\', 'a "b" & c', "it's $(x)"].map(shellWord);
  platform.mockRestore();
  expect(words).toEqual(['run-1', '"C:\\my app"', '"C:\\apps\\\\"', '"a ""b"" & c"', "'it''s $(x)'"]);
});

describe.each([
  ['', /JSON: it is empty\./],
  [' \n', /JSON: it is empty\./],
  ['```json\n{"city":"Delft"}\n```', /JSON: it is in a Markdown code fence\. Remove the ``` lines/],
  ['Here it is:\n~~~\n{"city":"Delft"}\n~~~', /code fence\. Remove the ~~~ lines/],
  ['// a trip\n{"city":"Delft"}', /JSON: it has a comment in line 1\./],
  ['# a trip\n{"city":"Delft"}', /comment in line 1\./],
  ['{\n"city":"http://delft" /* or Gouda */\n}', /comment in line 2\./],
  ['{"city":"// Delft",}', /JSON: Expected/],
])('%j is refused with its cause', (text, cause) => {
  test('as INPUT, typed or in a file', async () => {
    await expect(readInput(text, Trip)).rejects.toThrow(cause);
    await expect(readInput(saved(text), Trip)).rejects.toThrow(cause);
  });

  test('in a .json file, also where any value would do', async () => {
    await expect(readInput(saved(text))).rejects.toThrow(cause);
    await expect(readInput(saved(text))).rejects.toThrow(/^The input in ".*my input\.json" is not valid JSON/);
  });

  test('as an option, as edited arguments, as an answer and as a history', async () => {
    await expect(readJson(text, 'The --storage')).rejects.toThrow(cause);
    expect(() => parseArguments(text)).toThrow(cause);
    const question = { kind: 'question', schema: { type: 'object' } };
    await expect(answerWithText(undefined as never, question as never, text, {})).rejects.toThrow(cause);
    expect(() => parseHistoryText(text, 'The file')).toThrow(cause);
  });
});

test('any INPUT fits the schema, or is refused by name', () => {
  const texts = textOf(...'[]{}",:\'\n1', '{"city":', '"Delft"', '\ufeff', '```');
  // These stand for a file and for stdin.
  const given = texts.filter((text) => !/^(@|-$)/.test(text));
  return holds(
    fc.asyncProperty(given, fc.constantFrom<z.ZodType>(Trip, z.string(), z.json()), (text, schema) =>
      readInput(text, schema).then(
        (value) => void expect(schema.safeParse(value).success).toBe(true),
        (error: unknown) => void expect(error).toMatchObject({ code: 'InvalidInput' }),
      ),
    ),
  );
});
