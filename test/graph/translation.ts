// A composite node as an outsider would write it.
// #region composite
import { annotate, node, subgraph, user, type Node, type StorageKey } from 'polder';

export function translation(language: string, from: StorageKey<string>, to: StorageKey<string>): Node<unknown, void> {
  const ask = node(
    'ask',
    async (_: unknown, { llm, storage }) => {
      llm.appendPrompt(user(`Translate into ${language}: ${storage.getValue(from)}`));
      return (await llm.requestLLMWithoutTools()).text;
    },
    { reads: [from] },
  );
  const store = node('store', (text: string, { storage }) => storage.set(to, text), { writes: [to] });
  const graph = subgraph<unknown, void>('translate', { freshHistory: true }, ({ nodeStart, nodeFinish, chain }) =>
    chain(nodeStart, annotate(ask, { part: true }), annotate(store, { part: true }), nodeFinish),
  );
  const problems = language === '' ? ['It has no language. Name one, such as "Dutch".'] : [];
  return annotate(graph, { composite: true, problems });
}
// #endregion
