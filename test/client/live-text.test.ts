import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { TextProgress } from '../../src/client/events/cursor.js';
import { stepsToHeartbeat, stepsToReply, type TextStep } from '../../src/client/events/live-text.js';
import type { RunEvent } from '../../src/client/events/run-event.js';
import { UIChunks } from '../../src/client/web/ui-chunks.js';

const text = fc.string({ unit: fc.constantFrom('a', 'b', '🙂'), maxLength: 8 });
const heartbeat = fc.record({ attempt: fc.nat(2), from: fc.nat(2), to: fc.nat(16) });

it('ends with the recorded text in a watcher and in a page, whichever heartbeats were seen', () => {
  const property = fc.property(fc.tuple(text, text, text), fc.array(heartbeat), (attempts, heartbeats) => {
    const final = attempts[2];
    const page = new UIChunks({});
    const parts = new Map<unknown, string>();
    let [watched, progress] = ['', undefined as TextProgress | undefined];
    function show(event: object) {
      for (const chunk of page.of({ ...event, call: 'c', cursor: '' } as RunEvent)) {
        if (chunk.type === 'text-delta') parts.set(chunk.id, (parts.get(chunk.id) ?? '') + chunk.delta);
        if (chunk.providerMetadata) parts.delete(chunk.id);
      }
    }
    function take(steps: TextStep[]) {
      for (const step of steps) {
        watched = step.event.type === 'restart' ? '' : watched + step.event.text;
        progress = step.progress;
        show(step.event);
      }
    }

    for (const { attempt, from, to } of heartbeats)
      take(
        stepsToHeartbeat(progress, { stream: `s${attempt}`, offset: from, text: attempts[attempt]!.slice(from, to) }),
      );
    take(stepsToReply(progress, final));
    show({ type: 'model', phase: 'ended', result: { ok: true, value: { text: final } } });
    expect([watched, [...parts.values()].join('|')]).toEqual([final, final]);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
