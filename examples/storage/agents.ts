// Values that pass between nodes without an edge, and state that belongs to one node. No model is asked.
import { agent, createStorageKey, node, strategy } from 'polder';
import { z } from 'zod';

// #region storage
const userData = createStorageKey('profile.user-data', z.object({ name: z.string(), age: z.int() }));

const saveData = node(
  'saveData',
  (message: string, { storage }) => {
    storage.set(userData, { name: 'John', age: 26 });
    return message;
  },
  { writes: [userData] },
);

const retrieveData = node(
  'retrieveData',
  (message: string, { storage }) => `Hello ${storage.getValue(userData).name}, here's a message for you: ${message}`,
  { reads: [userData] },
);
// #endregion

export const greeting = agent({
  name: 'greeting',
  input: z.string(),
  strategy: strategy<string, string>('greeting', ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, saveData, retrieveData, nodeFinish),
  ),
});

// #region state
const countVisits = node('countVisits', (text: string, { state }) => {
  const visits = state(0);
  visits.set(visits.get() + 1);
  return `${text} ${visits.get()}`;
});
// #endregion

export const countToThree = agent({
  name: 'countToThree',
  input: z.string(),
  strategy: strategy<string, string>('countToThree', ({ nodeStart, nodeFinish, edge, chain }) => {
    chain(nodeStart, countVisits);
    edge(countVisits)
      .onCondition((text) => text.endsWith(' 3'))
      .label('third visit')
      .forwardTo(nodeFinish);
    chain(countVisits, countVisits);
  }),
});
