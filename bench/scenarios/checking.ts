// What a graph's size adds to `polder check --contracts`, and to a worker's start.
import { z } from 'zod';
import { contractRows, contractTables } from '../../src/cli/reports/contract-table.js';
import { agentDefinition } from '../../src/graph/agent-definition.js';
import { checkDataFlow } from '../../src/graph/data-flow/check.js';
import { writesWithoutUndo } from '../../src/graph/saga-check.js';
import { structuralProblems } from '../../src/graph/validate.js';
import { agent, type Node } from '../../src/index.js';
import { FAULTY_SHAPES, SOUND_SHAPES } from '../graph-shapes.js';
import type { Scenario } from '../lab.js';

function cpuSecondsToCheck(strategy: Node<unknown, unknown>): number {
  const began = process.cpuUsage();
  const subject = agentDefinition(agent({ name: 'big', input: z.unknown(), strategy }));
  for (const check of [structuralProblems, checkDataFlow, writesWithoutUndo]) check(subject);
  contractTables({ big: contractRows(subject) });
  const { user, system } = process.cpuUsage(began);
  return (user + system) / 1e6;
}

export const check: Scenario = {
  measure(lab) {
    const size = lab.size(5000, 60);
    const figures = Object.entries({ ...SOUND_SHAPES, ...FAULTY_SHAPES }).map(([name, shape]) => {
      const value = cpuSecondsToCheck(shape(size));
      return { work: `Checking ${size} nodes as ${name}`, unit: 'CPU-seconds', value, goal: { atMost: 10 } };
    });
    return Promise.resolve(figures);
  },
};
