import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { OpenAIProvider } from '@openai/agents-openai';
import { OpenAIAgentsPlugin } from '@temporalio/openai-agents';
import { NativeConnection, Worker } from '@temporalio/worker';
import { serve, settings } from '../serve.js';

const plugin = new OpenAIAgentsPlugin({
  modelProvider: new OpenAIProvider({
    useResponses: false,
    baseURL: settings.provider.url,
    apiKey: settings.provider.key,
  }),
  modelParams: { startToCloseTimeout: '10 minutes' },
});

await serve(
  await Worker.create({
    connection: await NativeConnection.connect({ address: settings.address }),
    taskQueue: settings.taskQueue,
    workflowsPath: fileURLToPath(new URL('openai-agents-workflows.js', import.meta.url)),
    activities: { fetch_page: async ({ bytes }) => randomBytes(bytes / 2).toString('hex') },
    plugins: [plugin],
    bundlerOptions: {
      // Without these the bundle looks for a browser's script URL, and the worker fails.
      webpackConfigHook: (config) => ({
        ...config,
        output: { ...config.output, publicPath: '', asyncChunks: false, chunkLoading: false },
      }),
    },
  }),
);
