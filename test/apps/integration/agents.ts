import { agent, node, parallel, singleRunStrategy, strategy, subAgent, unwrap, user } from 'polder';
import { z } from 'zod';
import { shout, stumble, whisper } from './tools.js';

const model = 'anthropic/test';
const input = z.string();

export const helper = agent({
  name: 'helper',
  input,
  model,
  params: { temperature: 0.5 },
  tools: [shout],
  strategy: singleRunStrategy(),
});

export const lead = agent({
  name: 'lead',
  input,
  strategy: strategy<string, string>('lead', ({ nodeStart, nodeFinish, chain }) => {
    const quiet = node('quiet', async (text: string, ctx) => unwrap(await ctx.callTool(whisper, { text })));
    const both = parallel('both', [quiet, subAgent(helper)]).fold('', (all, text) => all + text);
    const wait = node('wait', async (text: string, ctx) => text + unwrap(await ctx.nextMessage()));
    chain(
      nodeStart,
      both,
      wait,
      node('last', (text: string) => text),
      nodeFinish,
    );
  }),
});

export const fails = agent({
  name: 'fails',
  input,
  strategy: node('fails', async (text: string, ctx) => unwrap(await ctx.callTool(stumble, { text }))),
});

export const parentOfFailure = agent({ name: 'parentOfFailure', input, strategy: subAgent(fails) });

/** Sends its input by every road that a run has. */
export const everywhere = agent({
  name: 'everywhere',
  input,
  model,
  strategy: strategy<string, string>('everywhere', ({ nodeStart, nodeFinish, chain }) => {
    const stream = node('stream', async (text: string, { llm, emit, reply }) => {
      llm.appendPrompt(user(text.repeat(40)));
      let said = '';
      for await (const frame of llm.requestLLMStreaming()) if (frame.type === 'textDelta') said += frame.text;
      emit('said', said);
      reply(said);
      return text;
    });
    const people = node('people', async (text: string, ctx) => {
      const answer = unwrap(await ctx.askHuman({ question: `Really ${text}?` }));
      await ctx.callTool(stumble, { text: `ask ${text}` });
      await ctx.callTool(whisper, { text });
      return answer + unwrap(await ctx.nextMessage());
    });
    const again = node('again', async (text: string, { llm }) => {
      llm.appendPrompt(user(text));
      return (await llm.requestLLM()).text;
    });
    chain(nodeStart, stream, people, again, nodeFinish);
  }),
});

/** Its state is too large to be carried over in the next run's input. */
export const hoards = agent({
  name: 'hoards',
  input,
  strategy: strategy<string, number>('hoards', ({ nodeStart, nodeFinish, chain }) => {
    const grow = node('grow', (text: string) => text.repeat(100_000));
    chain(
      nodeStart,
      grow,
      node('measure', (text: string) => text.length),
      nodeFinish,
    );
  }),
});
