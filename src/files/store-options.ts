import { AgentError } from '../core/failure.js';
import { isRecord } from '../core/json.js';
import { fields, flag, must, text, type Rule } from '../models/config-rules.js';

/** The keys to a bucket. */
export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

/** A bucket at AWS, or on any server that speaks S3. */
export interface S3Options {
  bucket: string;
  /** Goes before each object's name, such as `files/`. */
  prefix?: string;
  /** The default is `us-east-1`. */
  region?: string;
  /** The URL of a server other than AWS. */
  endpoint?: string;
  /** Keys, or a provider of `@aws-sdk/credential-providers` for a role. Polder looks for none by itself. */
  credentials: S3Credentials | (() => Promise<S3Credentials>);
}

/** Where files lie. Clients and workers must name the same place. */
export interface FileStoreOptions {
  /** Absolute, or relative to the app. The default is `.polder/files`. */
  folder?: string;
  /** In place of a folder. */
  s3?: S3Options;
  /** Whether new files pass through the `dataConverter`'s payload codecs. The default is yes, if it has any. */
  encrypt?: boolean;
}

const filled = must('text that is not empty', (value) => typeof value === 'string' && value !== '');
const keys = fields<S3Credentials>({ accessKeyId: filled, secretAccessKey: filled, sessionToken: text }, [
  'accessKeyId',
  'secretAccessKey',
]);
const provider = must('keys, or a function that gives them', (value) => typeof value === 'function');
const credentials: Rule = (value, path) => {
  if (!isRecord(value)) return provider(value, path);
  // AWS's own libraries add fields to the keys that they give, and to those that they get.
  const { accessKeyId, secretAccessKey, sessionToken } = value;
  return keys({ accessKeyId, secretAccessKey, sessionToken }, path);
};
const endpoint = must(
  'an http or https URL',
  (value) => typeof value === 'string' && /^https?:\/\//.test(value) && URL.canParse(value),
);

const store = fields<FileStoreOptions>({
  folder: filled,
  s3: fields<S3Options>({ bucket: filled, prefix: text, region: filled, endpoint, credentials }, [
    'bucket',
    'credentials',
  ]),
  encrypt: flag,
});

/** Throws one `InvalidConfig` with every problem. */
export function checkStoreOptions(options: FileStoreOptions = {}): void {
  const problems = store(options, 'files');
  if (problems.length === 0 && options.folder && options.s3) problems.push('files takes a folder or s3, not both.');
  if (problems.length > 0) throw new AgentError('InvalidConfig', problems.join('\n'));
}
