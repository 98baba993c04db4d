// How long a word takes from the provider's socket, through a worker process and the server, to a watcher.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { AgentClient } from '../src/client.js';
import { spawnWorker } from '../test/support/worker-process.js';
import { median } from './figures.js';
import { benchFile, type Scenario } from './lab.js';

const WORD_EVERY_MS = 20;

/** Each word is the time at which it was written. */
async function streamTimes(response: ServerResponse, words: number): Promise<void> {
  const send = (delta: object, finish_reason: string | null = null) =>
    response.write(`data: ${JSON.stringify({ id: 'live', choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (let word = 0; word < words; word++) {
    send({ content: `${performance.now()} ` });
    await delay(WORD_EVERY_MS);
  }
  send({}, 'stop');
  response.end('data: [DONE]\n\n');
}

async function lagsOfOneRun(client: AgentClient): Promise<number[]> {
  const lags: number[] = [];
  for await (const event of (await client.start('loop', 'Tell the time.')).events()) {
    if (event.type === 'end' && event.status === 'failed') throw new Error(event.error.message);
    if (event.type !== 'textDelta') continue;
    for (const word of event.text.trim().split(' ')) lags.push(performance.now() - Number(word));
  }
  return lags;
}

export const liveText: Scenario = {
  async measure(lab) {
    const { address, client } = lab.world;
    const provider = createServer((request, response) => {
      request.resume();
      void streamTimes(response, lab.size(150, 50));
    }).listen(0, '127.0.0.1');
    await once(provider, 'listening');
    const taskQueue = randomUUID();
    const url = `http://127.0.0.1:${(provider.address() as AddressInfo).port}/v1`;
    const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'bench' };
    let worker: Awaited<ReturnType<typeof spawnWorker>> | undefined;
    try {
      worker = await spawnWorker({ app: benchFile('app'), address, taskQueue, env });
      const agents = new AgentClient({ client, taskQueue });
      const lags: number[] = [];
      for (let run = 0; run < lab.size(5, 1); run++) lags.push(...(await lagsOfOneRun(agents)));
      return [
        { work: 'A word from provider to watcher, median', unit: 'ms', value: median(lags), goal: { atMost: 250 } },
        { work: 'The slowest word', unit: 'ms', value: Math.max(...lags) },
      ];
    } finally {
      await worker?.kill();
      provider.close().closeAllConnections();
    }
  },
};
