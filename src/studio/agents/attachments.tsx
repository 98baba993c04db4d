import { useMutation } from '@tanstack/react-query';
import { LoaderCircle, Paperclip, X } from 'lucide-react';
import { useState, type ChangeEvent, type ReactNode } from 'react';
import type { Answer } from '../api/requests.js';
import { request } from '../api/requests.js';
import { IconButton } from '../ui/controls.js';
import { Refusal } from '../ui/states.js';
import { withMarksShown } from '../ui/wording.js';

type Uploaded = Answer<'POST /api/files'>;

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,?/, ''));
    reader.onerror = () => reject(new Error(`${file.name} could not be read.`));
    reader.readAsDataURL(file);
  });
}

export interface Attachments {
  /** Undefined if there are none. */
  files: Uploaded[] | undefined;
  isUploading: boolean;
  clear: () => void;
  button: ReactNode;
  list: ReactNode;
}

/** Files are uploaded as they are chosen, and go with a run or a message by reference. */
export function useAttachments(): Attachments {
  const [files, setFiles] = useState<Uploaded[]>([]);
  const upload = useMutation({
    async mutationFn(chosen: File[]) {
      for (const file of chosen) {
        const body = {
          name: file.name,
          mediaType: file.type || 'application/octet-stream',
          data: await base64Of(file),
        };
        const uploaded = await request('POST /api/files', { body });
        setFiles((before) => [...before, uploaded]);
      }
    },
  });
  function choose({ target }: ChangeEvent<HTMLInputElement>): void {
    upload.mutate([...(target.files ?? [])]);
    target.value = '';
  }
  const button = (
    <label className="button quiet">
      {upload.isPending ? <LoaderCircle className="spinning" /> : <Paperclip />}
      Attach
      <input className="unseen" type="file" multiple onChange={choose} />
    </label>
  );
  const list = (
    <>
      {files.length > 0 && (
        <div className="row">
          {files.map((file, index) => (
            <div key={index} className="row">
              <span className="chip">{withMarksShown(file.name)}</span>
              <IconButton icon={X} label={`Remove ${file.name}`} onClick={() => setFiles(files.toSpliced(index, 1))} />
            </div>
          ))}
        </div>
      )}
      <Refusal error={upload.error} />
    </>
  );
  return {
    files: files.length > 0 ? files : undefined,
    isUploading: upload.isPending,
    clear: () => setFiles([]),
    button,
    list,
  };
}
