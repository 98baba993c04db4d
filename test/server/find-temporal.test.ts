import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { startEmbeddedServer } from '../../src/server/embedded-server.js';
import { findTemporal } from '../../src/server/find-temporal.js';
import { tempFolder } from '../support/folders.js';

const createLocal = vi.hoisted(() => vi.fn());
vi.mock('@temporalio/testing', () => ({ TestWorkflowEnvironment: { createLocal } }));
afterEach(() => vi.unstubAllEnvs());

const usualPath = process.env.PATH;
const MICROMAMBA = `echo "$@" >> "$0.calls"; sleep 0.3; mkdir -p "$4/bin"; cp "$0" "$4/bin/temporal"`;
const quiet = () => undefined;

/** A machine whose PATH has only these shell scripts. */
function machineWith(scripts: Record<string, string>) {
  const dir = tempFolder();
  for (const [name, body] of Object.entries(scripts)) {
    writeFileSync(join(dir, name), `#!/bin/sh\nPATH='${usualPath}'\n${body}\n`);
    chmodSync(join(dir, name), 0o755);
  }
  const env = { PATH: dir, XDG_CACHE_HOME: join(dir, 'cache'), TEMPORAL_CLI_PATH: '', MAMBA_EXE: '', CONDA_EXE: '' };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  return dir;
}

test('TEMPORAL_CLI_PATH comes before PATH, and a wrong one is refused', async () => {
  const dir = machineWith({ temporal: '', other: '' });
  expect(await findTemporal(quiet)).toBe(join(dir, 'temporal'));
  vi.stubEnv('TEMPORAL_CLI_PATH', join(dir, 'other'));
  expect(await findTemporal(quiet)).toBe(join(dir, 'other'));
  vi.stubEnv('TEMPORAL_CLI_PATH', dir);
  await expect(findTemporal(quiet)).rejects.toThrow(/TEMPORAL_CLI_PATH is .* not a program/);
});

test('two at once install once, from conda-forge alone, and the cache serves the next', async () => {
  const dir = machineWith({ micromamba: MICROMAMBA });
  const notes: string[] = [];
  const find = () => findTemporal((note) => notes.push(note));
  const found = [...(await Promise.all([find(), find()])), await find()];
  expect(new Set(found)).toEqual(new Set([join(dir, 'cache/polder/temporal-cli/bin/temporal')]));
  expect(readFileSync(join(dir, 'micromamba.calls'), 'utf8')).toMatch(
    /^create .* --override-channels --channel conda-forge temporalio-cli\n$/,
  );
  expect(notes.sort()).toEqual([expect.stringMatching(/^Installing/), expect.stringMatching(/^Waiting/)]);
});

test("the SDK's download comes last, and then the way to install it by hand", async () => {
  const dir = machineWith({ conda: 'echo "error: no network" >&2; exit 1' });
  createLocal.mockRejectedValueOnce(new Error('no route'));
  await expect(findTemporal(quiet)).rejects.toThrow(/no network.*no route.*brew install temporal.*TEMPORAL_CLI_PATH/);

  createLocal.mockImplementationOnce(({ server }) => {
    writeFileSync(join(server.executable.downloadDir, 'temporal-sdk-1'), '', { mode: 0o755 });
    return { teardown: quiet };
  });
  expect(await findTemporal(quiet)).toBe(join(dir, 'cache/polder/temporal-cli/temporal'));
});

test('a server that does not start says why', async () => {
  machineWith({ temporal: 'echo "Error: unknown flag" >&2; exit 1' });
  await expect(startEmbeddedServer()).rejects.toThrow(/did not start: Error: unknown flag\. Check that/);
});

test('a server that panics says why, though a long stack follows', async () => {
  machineWith({ temporal: '(echo "panic: nil pointer"; yes "main.go:18" | head -n 1000) >&2; exit 2' });
  await expect(startEmbeddedServer()).rejects.toThrow(/did not start: panic: nil pointer\. Check that/);
});
