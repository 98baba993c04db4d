import { ModelError, type ModelAdapter } from 'polder/config';

export const echoAdapter: ModelAdapter = {
  async complete({ messages }, { onDelta }) {
    const last = messages.at(-1);
    if (last?.role !== 'user') throw new ModelError('ModelFailed', 'There is nothing to echo.', { retryable: false });
    onDelta({ type: 'textDelta', text: last.text });
    return { text: last.text, usage: { inputTokens: 0, outputTokens: 0 } };
  },
};
