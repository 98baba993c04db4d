import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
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
