import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import type { AgentError } from 'polder';
import { describe, expect, it } from 'vitest';
import { parseJson } from '../../src/core/json.js';
import { importRun, parseHistoryText } from '../../src/record/history-file.js';
import { holds } from '../support/properties.js';

describe('a history file', () => {
  const text = readFileSync('test/histories/runs/failed.json', 'utf8');
  const whole = JSON.parse(text);
  const read = async (json: unknown) => importRun(typeof json === 'string' ? parseHistoryText(json, 'It') : json, 'It');
  const foreign = whole.events.map((event: Record<string, object>) => {
    const { activityTaskScheduledEventAttributes: scheduled, workflowPropertiesModifiedEventAttributes: memo } = event;
    if (scheduled) return { ...event, activityTaskScheduledEventAttributes: { ...scheduled, input: undefined } };
    return memo ? { ...event, workflowPropertiesModifiedEventAttributes: {} } : event;
  });

  const circle = JSON.parse(readFileSync('test/histories/runs/continued.json', 'utf8'));
  const started = circle.events[0].workflowExecutionStartedEventAttributes;
  started.continuedExecutionRunId = started.originalExecutionRunId;

  it.each([
    ['whose run continues itself', circle, 'InvalidHistory', /follows itself/],
    ['with a null among its runs', { ...whole, polder: { others: [null] } }, 'InvalidHistory', /has no events/],
    ['cut in its text', text.slice(0, 5000), 'InvalidHistory', /cut short/],
    ['cut in its events', { ...whole, events: whole.events.slice(0, 9) }, 'InvalidHistory', /9 of \d+ events/],
    ['with a gap', { events: whole.events.toSpliced(4, 1) }, 'InvalidHistory', /event 5 is missing/],
    ['of other JSON', { name: 'package' }, 'InvalidHistory', /not a Temporal history/],
    ['of another workflow', JSON.stringify({ events: foreign }), 'InvalidHistory', /not a Polder agent/],
    ['from a newer Polder', { ...whole, polder: { ...whole.polder, format: 99 } }, 'UnsupportedFormat', /format 99/],
  ])('%s is refused', async (_, json, code, message) => {
    await expect(read(json)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
  });

  it('may list its events newest first', async () => {
    expect((await read({ events: whole.events.toReversed() })).last.end?.failure?.node).toBe('buggy/bug');
  });
});

describe('a damaged history file', () => {
  const files = readdirSync('test/histories/runs').map((name) =>
    JSON.parse(readFileSync(`test/histories/runs/${name}`, 'utf8')),
  );

  /** Replaces the value that the choices lead to, also inside a payload. */
  function damaged(value: unknown, [choice, ...rest]: number[], junk: unknown, key = ''): unknown {
    if (choice === undefined) return junk;
    const payload = key === 'data' && typeof value === 'string' && parseJson(Buffer.from(value, 'base64').toString());
    if (payload) return Buffer.from(JSON.stringify(damaged(payload.value, rest, junk) ?? null)).toString('base64');
    const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
    const deeper = keys.filter((name) => /^(events|input|result|payloads|data)$|Attributes$/.test(name));
    const chosen = (choice % 4 > 0 && deeper[choice % deeper.length]) || keys[(choice >> 2) % keys.length];
    if (chosen === undefined) return junk;
    const member = damaged((value as Record<string, unknown>)[chosen], rest, junk, chosen);
    return Object.assign(Array.isArray(value) ? [...value] : { ...(value as object) }, { [chosen]: member });
  }

  it("is refused if a call's journal is not a list", async () => {
    const file = JSON.parse(readFileSync('test/histories/runs/failed.json', 'utf8'));
    const [payload] = file.events[4].activityTaskScheduledEventAttributes.input.payloads;
    const input = JSON.parse(Buffer.from(payload.data, 'base64').toString());
    payload.data = Buffer.from(JSON.stringify({ ...input, journal: {} })).toString('base64');
    await expect(importRun(file, 'It')).rejects.toMatchObject({ code: 'InvalidHistory' });
  });

  it('is read, or refused by name', () => {
    const choices = fc.array(fc.noBias(fc.nat(9999)), { minLength: 1, maxLength: 14, size: 'max' });
    const junk = fc.oneof(fc.constantFrom(undefined, null, {}, [], '', -1), fc.jsonValue({ maxDepth: 1 }));
    return holds(
      fc.asyncProperty(fc.nat(files.length - 1), choices, junk, async (file, path, value) => {
        const run = await importRun(damaged(files[file], path, value), 'It').catch((error: AgentError) => {
          if (!['InvalidHistory', 'UnsupportedFormat'].includes(error.code)) throw error;
        });
        if (run) expect(run.last.workflowId).toBeTypeOf('string');
      }),
      100,
    );
  });
});
