import type { TeamProtocol } from '../protocol.js';
import { supervise } from './supervisor.js';
import { assignment } from './wording.js';

/** A supervisor assigns each turn, and says when the task is done. It cannot finish on a failed turn. */
export function hierarchical(): TeamProtocol {
  return {
    name: 'hierarchical',
    contract: {},
    next: (team, ctx) => supervise(team, ctx),
    prepareAgentPrompt: ({ input }, team) => assignment(input, team),
  };
}
