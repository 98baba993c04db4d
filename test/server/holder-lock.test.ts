import { cpSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { contactHolder, tryLock } from '../../src/server/holder-lock.js';
import { tempFolder } from '../support/folders.js';

test('one of many takes a lock, and a record whose port another process has is stale', async () => {
  const dir = tempFolder();
  const lock = join(dir, 'lock');
  const unlocks = await Promise.all([1, 2, 3, 4].map(() => tryLock(lock, (socket) => socket.end())));
  expect(unlocks.filter(Boolean)).toHaveLength(1);
  const holder = (await contactHolder(lock))!;

  const stale = join(dir, 'stale');
  mkdirSync(stale);
  writeFileSync(join(stale, `${process.pid}-${holder.remotePort}-before-a-reboot`), '');
  holder.destroy();
  expect(await contactHolder(stale)).toBeUndefined();
  unlocks.push(await tryLock(stale, () => undefined));
  expect(unlocks.at(-1)).toBeDefined();
  for (const unlock of unlocks) unlock?.();
});

test('a held lock is held under another name and after a move, but its copy is free', async () => {
  const dir = tempFolder();
  const lockIn = (folder: string) => join(dir, folder, 'lock');
  const isHeld = async (folder: string) => (await contactHolder(lockIn(folder)))?.destroy() !== undefined;
  const unlock = await tryLock(lockIn('app'), (socket) => socket.end());
  onTestFinished(() => unlock?.());

  cpSync(join(dir, 'app'), join(dir, 'copy'), { recursive: true });
  symlinkSync(join(dir, 'app'), join(dir, 'link'), 'junction');
  expect([await isHeld('copy'), await isHeld('link'), await isHeld('app')]).toEqual([false, true, true]);
  renameSync(join(dir, 'app'), join(dir, 'moved'));
  expect(await isHeld('moved')).toBe(true);
});

test('a file in the place of a lock is refused by name', async () => {
  const lock = join(tempFolder({ lock: '' }), 'lock');
  const refusal = { code: 'ServerUnavailable', message: expect.stringContaining(`${lock} is not a folder`) };
  await expect(contactHolder(lock)).rejects.toMatchObject(refusal);
  await expect(tryLock(lock, () => undefined)).rejects.toMatchObject(refusal);
});
