// Chat Completions: images and files, which its servers take in different forms, or not at all.
import type OpenAI from 'openai';
import type { Attachment } from '../../prompt/messages.js';
import type { FullDialect } from '../dialect.js';
import { ProviderError } from '../provider-error.js';

/** Where an attachment is, as a data URL if it is given whole. */
export function attachmentUrl(attachment: Attachment): string {
  return 'url' in attachment ? attachment.url : `data:${attachment.mediaType};base64,${attachment.data}`;
}

/** OpenAI wants a name for each file, and reads its type from the extension. */
export function fileName({ name, mediaType = 'application/pdf' }: Attachment): string {
  return name ?? `file.${mediaType.split('/').at(-1)}`;
}

/** It counts as the provider's refusal, so that a tool's file is left out and a user's goes to a fallback. */
function refusal(problem: string): ProviderError {
  return new ProviderError('ModelFailed', problem, { isRefusal: true });
}

export function attachmentPart(attachment: Attachment, dialect: FullDialect): OpenAI.ChatCompletionContentPart {
  const { documents = 'data', takesImageUrls = true } = dialect;
  const url = attachmentUrl(attachment);
  const isImage = attachment.type === 'image';
  if (!isImage && documents === 'none')
    throw refusal(`This provider takes no file such as "${fileName(attachment)}". Attach its text, or images of it.`);
  if ('url' in attachment && (isImage ? !takesImageUrls : documents === 'data'))
    throw refusal(`This provider fetches no ${attachment.type} from a URL. Upload it, or attach its data.`);
  return isImage || documents === 'as-images'
    ? { type: 'image_url', image_url: { url } }
    : { type: 'file', file: { filename: fileName(attachment), file_data: url } };
}
