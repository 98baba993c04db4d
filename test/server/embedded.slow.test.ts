import { chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectClient, serverTarget } from '../../src/host/connect.js';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { findTemporal } from '../../src/server/find-temporal.js';
import { joinServer } from '../../src/server/lease.js';
import { tempFolder } from '../support/folders.js';
import { polder, startPolder } from '../support/cli.js';
import { appFolder, gateIn, processesOf } from '../cli/fixture.js';

test('two commands share one server, which outlasts the first and goes with Ctrl-C of the last', async () => {
  const dir = appFolder();
  const gates = ['a', 'b'].map((name) => gateIn(dir, name));
  const [first, second] = gates.map(({ input }, index) =>
    startPolder([
      'run',
      'waits',
      input,
      '--id',
      `run-${index}`,
      '--task-queue',
      `queue-${index}`,
      '--json',
      '--app',
      dir,
    ]),
  );
  const endedEarly = Promise.race([first.ended, second.ended]);
  const bothReached = vi.waitUntil(() => gates.every((gate) => gate.reached()), { timeout: 60_000, interval: 100 });
  expect(await Promise.race([bothReached, endedEarly])).toBe(true);
  expect(processesOf(dir).filter((line) => line.includes('start-dev') && !line.includes('/bin/sh'))).toHaveLength(1);

  const copy = tempFolder();
  cpSync(join(dir, '.polder/server.lock'), join(copy, '.polder/server.lock'), { recursive: true });
  expect(await joinServer(copy)).toBeUndefined();

  gates[0].open();
  expect(await first.ended).toMatchObject({
    code: 0,
    stdout: '{"id":"run-0","status":"completed","output":"through"}\n',
    stderr: expect.stringContaining('noise from a tool'),
  });

  second.child.kill('SIGINT');
  expect(await second.ended).toMatchObject({ code: 130, stdout: '', stderr: expect.stringContaining('stays open') });
  expect(processesOf(dir).filter((line) => !line.includes('/bin/sh'))).toEqual([]);
  expect(readFileSync(join(dir, '.polder/.gitignore'), 'utf8')).toBe('*\n');

  // The read that was cut short was handed back, so its next attempt waits for no timeout.
  gates[1].open();
  const where = ['run-1', '--task-queue', 'queue-1', '--app', dir];
  expect(await polder(['watch', ...where])).toMatchObject({ code: 0, stdout: 'through\n' });
  expect((await polder(['inspect', ...where])).stdout).toContain('retried after: its worker was stopped');
});

test('a detached run is kept through SIGKILL of the command and of the keeper', async () => {
  const dir = appFolder();
  const gate = gateIn(dir);
  const detach = ['run', 'waits', gate.input, '--detach', '--id', 'kept', '--app', dir];
  expect(await polder(detach)).toMatchObject({ code: 0, stdout: 'kept\n' });

  const worker = startPolder(['worker', '--app', dir]);
  await expect.poll(gate.reached).toBe(true);
  worker.child.kill('SIGKILL');
  await expect.poll(() => processesOf(dir)).toEqual([]);

  const bereft = startPolder(['worker', '--app', dir]);
  await expect.poll(bereft.stderr).toContain('Worker ready');
  process.kill(parseInt(processesOf(dir).find((line) => line.includes('keeper.js'))!), 'SIGKILL');
  expect(await bereft.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('ServerUnavailable') });
  await expect.poll(() => processesOf(dir)).toEqual([]);

  expect(await polder(detach)).toMatchObject({ code: 1, stderr: expect.stringMatching(/^RunOpen/) });
});

test('a server whose port is taken while it starts gets another', async () => {
  // The first time, the server's own metrics take its port, which is the sixth argument.
  const script = `#!/bin/sh
    [ -e "$0.calls" ] || set -- "$@" --metrics-port "$6"
    echo called >> "$0.calls"
    exec "${await findTemporal(() => undefined)}" "$@"`;
  const program = join(tempFolder({ temporal: script }), 'temporal');
  chmodSync(program, 0o755);

  const server = await startEmbeddedServer({ program });
  onTestFinished(() => server.stop());
  const { connection } = await connectClient(serverTarget(server.address));
  await connection.close();
  expect(readFileSync(`${program}.calls`, 'utf8')).toMatch(/^called\ncalled\n/);
});

test('a server that cannot write its data says so', async () => {
  const dir = tempFolder({ temporal: `#!/bin/sh\nulimit -f 20\nexec "${await findTemporal(() => undefined)}" "$@"` });
  const program = join(dir, 'temporal');
  chmodSync(program, 0o755);
  await expect(startEmbeddedServer({ program, dbFile: join(dir, 'temporal.db') })).rejects.toMatchObject({
    code: 'ServerUnavailable',
    message: expect.stringContaining(`Check that ${dir} can be written`),
  });
});
