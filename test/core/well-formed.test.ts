// The ways out that need no server. Providers and MCP servers have their own tests.
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Run, RunEvent } from 'polder/client';
import { expect, it } from 'vitest';
import { toUIMessageStreamResponse } from '../../src/client/web/ui-response.js';
import { runSpan } from '../../src/telemetry/gen-ai.js';
import { Spans } from '../../src/telemetry/spans.js';
import { hasLoneSurrogate } from '../support/properties.js';

const HALF = 'half\ud83d';
const MENDED = 'half\ufffd';

it('mends a span, also inside the JSON of its attributes', () => {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const description = runSpan({ agent: HALF, id: HALF } as never, { input: { [HALF]: HALF } });
  new Spans({ tracerProvider, content: true })
    .open(description, undefined)
    .end({ attributes: { a: [HALF] }, content: () => ({ b: HALF }) }, { code: `app.${HALF}`, message: HALF });
  const { name, attributes, status } = exporter.getFinishedSpans()[0]!;
  expect(hasLoneSurrogate([name, attributes, status])).toBe(false);
  expect(Object.values(attributes)).toContain(`{"${MENDED}":"${MENDED}"}`);
});

it("mends the web UI's stream", async () => {
  async function* events() {
    yield { type: 'textDelta', call: 'a', node: 'a', text: HALF, cursor: 'a' } as RunEvent;
    yield { type: 'custom', node: 'a', name: HALF, data: { [HALF]: HALF }, cursor: 'b' } as RunEvent;
  }
  const body = await toUIMessageStreamResponse({ events } as unknown as Run<unknown>).text();
  expect(hasLoneSurrogate(body)).toBe(false);
  expect(body).toContain(`{"${MENDED}":"${MENDED}"}`);
});
