import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isPortFree } from '../../src/server/ports.js';
import { polder, startPolder } from '../support/cli.js';
import { agentsSource, appFolder, gateIn, processesOf } from './fixture.js';

/**
 * A free port below those that the system hands out. One of those could go to another test's server in the seconds
 * before the command listens on it.
 */
async function quietPort() {
  for (;;) {
    const port = randomInt(20_000, 30_000);
    if (await isPortFree(port)) return port;
  }
}

test('dev serves its UI, the studio and other commands, reloads on save, survives a broken edit, and leaves nothing', async () => {
  const dir = appFolder();
  const [port, uiPort] = [await quietPort(), await quietPort()];
  const dev = startPolder(['dev', '--app', dir, '--port', `${port}`, '--ui-port', `${uiPort}`, '--json']);
  await expect.poll(dev.stderr).toContain('Worker ready');
  const uiUrl = `http://127.0.0.1:${uiPort}`;
  expect(JSON.parse(dev.stdout())).toMatchObject({ address: `127.0.0.1:${port}`, uiUrl, taskQueue: 'polder' });
  expect(await (await fetch(uiUrl)).text()).toMatch(/<html/i);
  const { url, token } = JSON.parse(dev.stdout()).studio;
  const studio = async (path: string) =>
    (await fetch(`${url}/api/${path}`, { headers: { authorization: `Bearer ${token}` } })).json();
  expect((await fetch(`${url}/api/agents`)).status).toBe(401);
  expect((await studio('agents')).agents).toContainEqual({ name: 'greet', chat: false });

  writeFileSync(join(dir, 'agents.ts'), 'export const = ;');
  await expect.poll(dev.stderr).toMatch(/InvalidApp: agents\.ts failed to load[^]*still being served/);
  writeFileSync(join(dir, 'agents.ts'), agentsSource('Howdy'));
  await expect.poll(dev.stderr).toContain('Reloaded');
  expect(await polder(['run', 'greet', 'Ada', '--app', dir])).toMatchObject({
    code: 0,
    stdout: 'Howdy, Ada\n',
    stderr: expect.stringContaining(`${uiUrl}/namespaces/default/workflows/greet-`),
  });
  await expect.poll(dev.stderr).toContain('noise from a node');
  await expect.poll(async () => (await studio('runs')).runs).toHaveLength(1);
  const [{ id }] = (await studio('runs')).runs;
  const { visits, temporalUrl } = await studio(`runs/${id}`);
  expect(temporalUrl).toContain(`${uiUrl}/namespaces/default/workflows/${id}/`);
  // On the code as it is since the reload.
  expect(await studio(`runs/${id}/step?visit=${encodeURIComponent(visits[0].id)}`)).toMatchObject({
    output: 'Howdy, Ada',
  });

  // A run that dev's worker leaves in the middle is finished by the command that waits for it.
  const gate = gateIn(dir);
  const waiting = startPolder(['run', 'waits', gate.input, '--app', dir]);
  await expect.poll(gate.reached).toBe(true);
  dev.child.kill('SIGINT');
  gate.open();
  expect((await dev.ended).code).toBe(0);
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: 'through\n' });
  await expect.poll(() => processesOf(dir)).toEqual([]);
});

test('a port in use is one line with the remedy', async () => {
  const taken = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void taken.close());
  await once(taken, 'listening');
  const { port } = taken.address() as AddressInfo;
  const args = ['dev', '--app', appFolder(), '--port', `${await quietPort()}`, '--ui-port', `${port}`];
  expect(await polder(args)).toEqual({
    code: 1,
    stdout: '',
    stderr: `PortInUse: Port ${port} is in use. Stop what uses it, or choose another with --ui-port.\n`,
  });
});
