import { AgentError } from './failure.js';
import { preview, suggestion } from './text.js';

export function unknownAgent(name: string, names: readonly string[]): AgentError {
  return new AgentError(
    'UnknownAgent',
    `The app has no agent ${preview(name)}.${suggestion(name, names)} Its agents are: ${names.join(', ')}.`,
  );
}
