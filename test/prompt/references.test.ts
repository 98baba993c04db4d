import fc from 'fast-check';
import { assistant, system, toolResults, user, type Message } from 'polder';
import { expect, it } from 'vitest';
import { pairCalls } from '../../src/prompt/pair-calls.js';
import { ModelRequestReader } from '../../src/format/model-request-reader.js';
import { ModelRequestWriter } from '../../src/format/model-request-writer.js';
import { Transcript } from '../../src/prompt/transcript.js';

const settings = { seed: 21, numRuns: 200 };
const text = fc.constantFrom('short', 'long '.repeat(100), '长'.repeat(200));
const ids = fc.uniqueArray(fc.constantFrom('a', 'b', 'c'));
const message = fc.oneof(
  text.map<Message>((words) => user(words)),
  text.map(system),
  ids.map((called) => ({ ...assistant(''), toolCalls: called.map((id) => ({ id, name: 'tool', args: {} })) })),
  fc
    .tuple(ids, text)
    .map(([answered, value]) =>
      toolResults(answered.map((callId) => ({ callId, name: 'tool', result: { ok: true, value } }))),
    ),
);

it('pairs every call with one result, and then changes nothing more', () => {
  fc.assert(
    fc.property(fc.array(message), (messages) => {
      const paired = pairCalls(messages);
      [...paired, user('end')].forEach((current, index) => {
        const before = paired[index - 1];
        const called = before?.role === 'assistant' ? before.toolCalls.map(({ id }) => id) : [];
        expect(current.role === 'tool' ? current.results.map(({ callId }) => callId) : []).toEqual(called);
      });
      expect(pairCalls(paired).every((again, index) => again === paired[index])).toBe(true);
    }),
    settings,
  );
});

it('rebuilds every request of a run from the references alone, whatever the edits between them', () => {
  fc.assert(
    fc.property(fc.array(fc.record({ drop: fc.nat(2), add: fc.array(message, { maxLength: 3 }) })), (steps) => {
      const [writer, reader] = [new ModelRequestWriter(), new ModelRequestReader(new Map())];
      writer.noteValue('长'.repeat(200));
      reader.learn('长'.repeat(200));
      let transcript = Transcript.empty;
      for (const { drop, add } of steps) {
        transcript = transcript.replace([...transcript.messages.slice(drop), ...add], 0);
        const reference = JSON.parse(JSON.stringify(writer.write({ transcript, tools: [], params: {} })));
        expect(reader.read(reference)).toEqual({ messages: transcript.messages, tools: [], params: {} });
      }
    }),
    settings,
  );
});
