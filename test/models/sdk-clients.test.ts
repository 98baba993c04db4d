import { describe, expect, it, vi } from 'vitest';
import { CHAT, CLAUDE, provider, RESPONSES } from './support.js';

describe.each([
  [CHAT, 'openai-chat'],
  [RESPONSES, 'openai'],
  [CLAUDE, 'anthropic'],
] as const)("the SDKs' variables of custom headers, for %s", (model, prefix) => {
  async function headersSent() {
    const { ask, last } = await provider([], { providers: { [prefix]: { headers: { 'X-Team': 'ours' } } } });
    await ask(model);
    // Each stand-in has its own port.
    return { ...last().headers, host: undefined };
  }

  it('add no header, and replace neither the key nor a configured one', async () => {
    const usual = await headersSent();
    const names = ['Authorization', 'authorization', 'X-Api-Key', 'x-team', 'Anthropic-Version', 'anthropic-beta'];
    const lines = [...names, 'OpenAI-Project', ' X-Proxy-Token '].map((name) => `${name}: AMBIENT:1`);
    for (const stem of ['OPENAI', 'ANTHROPIC']) vi.stubEnv(`${stem}_CUSTOM_HEADERS`, lines.join('\r\n'));
    expect(await headersSent()).toEqual(usual);
    expect(usual).toMatchObject({ 'x-team': 'ours' });
  });
});
