import { agent, node, strategy } from 'polder';
import { z } from 'zod';

const NODES = 300;

export const brief = agent({ name: 'brief', input: z.number(), strategy: node('brief', (count: number) => count + 1) });

/** One flat graph, so that no part is laid out alone. Every fifth node can skip ahead, and every tenth can go back. */
export const large = agent({
  name: 'large',
  input: z.number(),
  maxIterations: 1e9,
  strategy: strategy<number, number>('large', ({ nodeStart, nodeFinish, edge }) => {
    const steps = Array.from({ length: NODES }, (_, index) => node(`step${index}`, (count: number) => count + 1));
    edge(nodeStart).forwardTo(steps[0]!);
    for (const [index, step] of steps.entries()) {
      const [ahead, back] = [index % 5 === 0 && steps[index + 4], index % 10 === 9 && steps[index - 8]];
      for (const other of [ahead, back]) {
        if (other)
          edge(step)
            .onCondition((count) => count < 0)
            .label('rarely')
            .forwardTo(other);
      }
      edge(step).forwardTo(steps[index + 1] ?? nodeFinish);
    }
  }),
});
