import { backtest, scriptedModel } from 'polder/testing';
import { expect, test } from 'vitest';
import { appOf, folders, historiesIn, playsInMemory } from '../../releases/recorded.js';

test.each(folders)('the stored runs of %s are the same under the code that made them', async (folder) => {
  for (const file of historiesIn(folder).filter(playsInMemory)) {
    const { cases, modelCalls, unreadable } = await backtest([file], { app: appOf(folder), model: scriptedModel([]) });
    const differing = cases.flatMap(({ status, reason, changes }) => (status === 'same' ? [] : [{ reason, changes }]));
    expect
      .soft({ file, modelCalls, unreadable, differing })
      .toEqual({ file, modelCalls: 0, unreadable: [], differing: [] });
  }
});
