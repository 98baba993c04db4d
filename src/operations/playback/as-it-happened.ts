// Plays a run in memory strictly as it happened: each call gets its own recorded answer, and the first other call ends it.
import type { AgentStep, Step } from '../../format/recording.js';
import type { AgentDefinition } from '../../graph/agent-definition.js';
import type { Call } from '../../interpreter/reenactment/reenactment.js';
import type { WholeRecording } from '../../record/whole-recording.js';
import { Playthrough, type Direction, type Part } from './playthrough.js';
import { sameStep } from './same-step.js';

export interface PlayedAsItHappened {
  /** With its result, if it came to its end, and its sub-agents' parts. */
  root: Part;
  /** The call that the record does not have. Its node is under the part's `nodePrefix`. */
  parted?: { part: Part; call: Call };
}

/** No model is asked, and no tool runs. To watch nodes and storage, add observers in `adapt`. */
export async function playAsItHappened(
  agent: AgentDefinition,
  recording: WholeRecording,
  direction: Pick<Direction, 'tools' | 'adapt'>,
): Promise<PlayedAsItHappened> {
  let parted: PlayedAsItHappened['parted'];
  const playthrough = new Playthrough(agent, recording, {
    ...direction,
    rulesFor(part) {
      function ruleOn(call: Call): Step | 'never' {
        const step = sameStep(part.reenactment.script, call);
        if (step) return step;
        parted ??= { part, call };
        part.playthrough.playback.stop();
        return 'never';
      }
      return { ruleOn, subAgent: (call) => ruleOn(call) as AgentStep | 'never' };
    },
  });
  await playthrough.play();
  return { root: playthrough.root, parted };
}
