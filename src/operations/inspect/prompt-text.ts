// Prompts as lines of text, to read and to compare.
import { toJsonText, toText } from '../../core/text.js';
import type { Message } from '../../prompt/messages.js';
import type { RecordedRequest } from '../../record/model-requests.js';

export const NOT_RECORDED = '(too large to be written into the history)';

export function messageText(message: Message): string {
  switch (message.role) {
    case 'system':
      return message.text;
    case 'user':
      return [
        message.text,
        ...(message.attachments ?? []).map(
          (file) => `[${file.type}: ${file.name ?? ('url' in file ? file.url : file.mediaType)}]`,
        ),
      ].join('\n');
    case 'assistant':
      return [
        ...(message.reasoning ? [`(reasoning) ${message.reasoning}`] : []),
        ...(message.text ? [message.text] : []),
        ...message.toolCalls.map(({ name, args, malformedArgs }) => `→ ${name} ${malformedArgs ?? toJsonText(args)}`),
      ].join('\n');
    case 'tool':
      return message.results
        .map(
          ({ name, result }) =>
            `← ${name} ${result.ok ? toText(result.value) : `${result.error.code}: ${result.error.message}`}`,
        )
        .join('\n');
  }
}

/** A heading, and the text indented under it so that it cannot pass for one. */
export function section(heading: string, text: string): string {
  return `[${heading}]\n${text.replace(/^/gm, '  ')}`;
}

export function requestText(model: string, { messages, tools, params }: RecordedRequest, withSchemas = false): string {
  const toolLines = tools?.map(
    ({ name, description, parameters }) =>
      `${name}: ${description}${withSchemas ? `\n${toJsonText(parameters, 2)}` : ''}`,
  );
  return [
    section('model', `${model}${params && Object.keys(params).length > 0 ? ` ${toJsonText(params)}` : ''}`),
    ...(toolLines?.length === 0 ? [] : [section('tools', toolLines?.join('\n') ?? NOT_RECORDED)]),
    ...messages.map((message) => (message ? section(message.role, messageText(message)) : NOT_RECORDED)),
  ].join('\n');
}
