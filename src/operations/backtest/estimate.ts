// What a case would spend, judged by its record: the calls from the first changed one on, as they were then.
import { jsonBytes } from '../../core/json.js';
import { addUsage, NO_USAGE, type Usage, type UsageTotal } from '../../core/usage.js';
import { usageOfReply } from '../../format/recorded-usage.js';
import type { Step } from '../../format/recording.js';
import type { ModelCall } from '../../interpreter/effects.js';
import type { Part } from '../playback/playthrough.js';
import type { Trial } from './trial.js';

const BYTES_PER_TOKEN = 4;
const REPLY_TOKENS = 500;

function takenSteps({ reenactment, subAgents }: Part): Step[] {
  return [...reenactment.script.played.keys(), ...[...subAgents.values()].flatMap(takenSteps)];
}

/** `priced` adds the cost of a model's tokens. With no recorded call left, the first is sized by its prompt. */
export function estimateRest(
  trial: Trial,
  first: ModelCall | undefined,
  priced: (usage: Usage, model: ModelCall['model']) => Usage,
): UsageTotal {
  const taken = new Set(takenSteps(trial.playthrough.root));
  const left = [...trial.recordedSteps].flatMap((step) => (step.kind === 'model' && !taken.has(step) ? [step] : []));
  const usages = left.map((step) => {
    const { cost: _cost, ...tokens } = usageOfReply(step) ?? NO_USAGE;
    // The code may ask another model now, in the place of the one that it asked at this point.
    const isReplaced = first && step.model === left[0]?.model;
    return priced(tokens, trial.settings.model ?? (isReplaced ? first.model : step.model));
  });
  if (usages.length === 0 && first) {
    const inputTokens = Math.ceil(jsonBytes([first.transcript.messages, first.tools]) / BYTES_PER_TOKEN);
    usages.push(priced({ inputTokens, outputTokens: first.params.maxOutputTokens ?? REPLY_TOKENS }, first.model));
  }
  return usages.reduce<UsageTotal>((sum, usage) => addUsage(sum, { ...usage, modelCalls: 1 }), NO_USAGE);
}
