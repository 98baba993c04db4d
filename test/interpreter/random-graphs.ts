// What the tests of random graphs share, in memory and on a server.
import type { Agent } from 'polder';
import { runInMemory, scriptedModel, type ScriptedReply, type ScriptedRequest } from 'polder/testing';
import { hash } from '../apps/random-graphs/generator.js';
import { call, calls, expectValidTranscript, finish, lines } from '../library/support.js';
import type { StandInRequest } from '../support/stand-in.js';

/** Depends on the whole request, so that any difference in a prompt shows in the output. */
export function reply({ prompt, tools, model }: ScriptedRequest | StandInRequest): ScriptedReply {
  const roll = hash(JSON.stringify([lines(prompt), tools.map(({ name }) => name), model]));
  const text = roll.toString(36);
  const measuring = call('measure', { text: 'x'.repeat(roll % 7) });
  const wasEmpty = JSON.stringify(prompt).includes('was empty');
  if (roll % 11 === 0 && !wasEmpty) return { reasoning: text };
  if (tools.length === 0) return text;
  if (tools.some(({ name }) => name === finish('').name) && roll % 3 > 0) return calls(measuring, finish(text));
  return [
    text,
    text,
    text,
    { text, reasoning: text, ...calls(measuring) },
    calls(measuring, call('invented'), measuring),
  ][roll % 5]!;
}

/** Branches interleave by timing, so their nodes are compared as a set, and all others in order. */
export function comparable(path: readonly string[]) {
  return { all: [...path].sort(), inOrder: path.filter((node) => !/\/fork\w+\//.test(node)) };
}

export async function inMemory(agent: Agent<string, unknown>, alwaysContinueAsNew = false) {
  const model = scriptedModel(reply);
  const { output, path, storage, usage } = await runInMemory(agent, 'go', { model, alwaysContinueAsNew });
  for (const { prompt } of model.requests) expectValidTranscript(prompt);
  return { output, path: comparable(path), storage, usage };
}
