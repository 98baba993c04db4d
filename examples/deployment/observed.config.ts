// A polder.config.ts for an app whose runs are traced.
// #region telemetry
import { BasicTracerProvider, BatchSpanProcessor, ConsoleSpanExporter } from '@opentelemetry/sdk-trace-base';
import { defineConfig } from 'polder/config';

const tracerProvider = new BasicTracerProvider({
  spanProcessors: [new BatchSpanProcessor(new ConsoleSpanExporter())],
});

export default defineConfig({
  telemetry: { tracerProvider },
  hooks: {
    onRunEnd({ agent, id, result, usage }) {
      console.log(`${agent} ${id}: ${result.ok ? 'done' : result.error.code}, ${usage?.total.modelCalls} model calls`);
    },
  },
});
// #endregion
