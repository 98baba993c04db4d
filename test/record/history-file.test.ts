import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { importRun, parseHistoryText } from '../../src/record/history-file.js';

describe('a history file', () => {
  const text = readFileSync('test/histories/runs/failed.json', 'utf8');
  const whole = JSON.parse(text);
  const read = async (json: unknown) => importRun(typeof json === 'string' ? parseHistoryText(json, 'It') : json, 'It');
  const foreign = whole.events.map((event: Record<string, object>) => {
    const { activityTaskScheduledEventAttributes: scheduled, workflowPropertiesModifiedEventAttributes: memo } = event;
    if (scheduled) return { ...event, activityTaskScheduledEventAttributes: { ...scheduled, input: undefined } };
    return memo ? { ...event, workflowPropertiesModifiedEventAttributes: {} } : event;
  });

  it.each([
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
