// Prints the nodes per second of each run of a one-node loop in LangGraph.js, with no checkpointer.
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';

const { nodes, samples } = JSON.parse(process.argv[2]);
const graph = new StateGraph(Annotation.Root({ left: Annotation() }))
  .addNode('step', ({ left }) => ({ left: left - 1 }))
  .addEdge(START, 'step')
  .addConditionalEdges('step', ({ left }) => (left > 0 ? 'step' : END))
  .compile();

async function rate() {
  const began = performance.now();
  await graph.invoke({ left: nodes }, { recursionLimit: nodes + 10 });
  return nodes / ((performance.now() - began) / 1000);
}

await rate();
const rates = [];
while (rates.length < samples) rates.push(await rate());
console.log(JSON.stringify(rates));
