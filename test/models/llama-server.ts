// A real llama.cpp server on loopback, with the tiny model.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, LOOPBACK } from '../../src/server/ports.js';
import { lastWords, spawnTied } from '../../src/server/tied-process.js';
import { findProgram } from '../support/conda.js';
import { tinyModel } from './tiny-model.js';

export async function startLlama() {
  const program = await findProgram('llama-server', 'llama.cpp', '=*=cpu*');
  const dir = mkdtempSync(join(tmpdir(), 'polder-llama-'));
  const model = join(dir, 'tiny.gguf');
  writeFileSync(model, tinyModel);
  const [port, key] = [await freePort(), 'llama-test-key'];
  const flags = '-t 1 -tb 1 -np 1 -c 8192 --seed 1 --cache-ram 0 --jinja --offline --no-webui --alias tiny'.split(' ');
  const child = spawnTied(program, ['-m', model, '--host', LOOPBACK, '--port', `${port}`, '--api-key', key, ...flags]);
  const reason = lastWords(child);
  const exited = once(child, 'exit');
  const url = `http://${LOOPBACK}:${port}`;
  const isReady = () =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!(await isReady())) {
    if (child.exitCode !== null || child.signalCode) throw new Error(`llama-server did not start: ${reason()}`);
    await sleep(100);
  }
  return {
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key },
    async close() {
      child.kill('SIGKILL');
      await exited;
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
