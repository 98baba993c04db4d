import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { setTimeout as delay } from 'node:timers/promises';
import { heartbeat } from '@temporalio/activity';
import { NativeConnection, Worker } from '@temporalio/worker';
import OpenAI from 'openai';
import { PAGE_TOOL } from '../page-tool.js';
import { serve, settings } from '../serve.js';

const openai = new OpenAI({ baseURL: settings.provider.url, apiKey: settings.provider.key, maxRetries: 0 });

const activities = {
  async chat(messages) {
    const tools = [{ type: 'function', function: PAGE_TOOL }];
    const request = { model: 'bench', messages, tools, stream_options: { include_usage: true } };
    const { role, content, tool_calls } = await openai.chat.completions.stream(request).finalMessage();
    return { role, content, tool_calls };
  },
  fetch_page: async ({ bytes }) => randomBytes(bytes / 2).toString('hex'),
};

/** The SDK's default throttle decides how many of these reach the server. */
function beating(work) {
  const timer = setInterval(() => heartbeat(), 1_000);
  return work.finally(() => clearInterval(timer));
}

const heartbeating = {
  chat: (messages) => beating(activities.chat(messages)),
  fetch_page: (args) => beating(delay(settings.toolMs).then(() => activities.fetch_page(args))),
};

await serve(
  await Worker.create({
    connection: await NativeConnection.connect({ address: settings.address }),
    taskQueue: settings.taskQueue,
    workflowsPath: fileURLToPath(new URL('workflows.js', import.meta.url)),
    activities: settings.heartbeats ? heartbeating : activities,
  }),
);
