import type { Attachment } from '../../prompt/messages.js';

/** Where an attachment is, as a data URL if it is given whole. */
export function attachmentUrl(attachment: Attachment): string {
  return 'url' in attachment ? attachment.url : `data:${attachment.mediaType};base64,${attachment.data}`;
}

/** OpenAI wants a name for each file, and reads its type from the extension. */
export function fileName({ name, mediaType = 'application/pdf' }: Attachment): string {
  return name ?? `file.${mediaType.split('/').at(-1)}`;
}
