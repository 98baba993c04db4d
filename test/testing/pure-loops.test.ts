import { runInMemory } from 'polder/testing';
import { describe, expect, it } from 'vitest';
import { pure } from '../apps/limits/agents.js';

describe('a loop of pure nodes', () => {
  it.each([false, true])('runs in memory (alwaysContinueAsNew: %s)', async (alwaysContinueAsNew) => {
    const left = alwaysContinueAsNew ? 2_000 : 50_000;
    expect((await runInMemory(pure, { left }, { alwaysContinueAsNew })).path).toHaveLength(left);
  });
});
