// Writes the public API of each entry point to api/, and its reference to docs/api.md.
// With --check it compares instead, as CI does.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';
import { apiReference } from './api-reference.js';

const check = process.argv.includes('--check');
const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as { exports: Record<string, { types?: string }> };
const entries = Object.entries(exports).flatMap(([path, { types }]) =>
  types?.startsWith('./dist/') ? [{ path: `polder${path.slice(1)}`, types }] : [],
);
const off = { logLevel: ExtractorLogLevel.None };

const reference = apiReference(
  entries.map(({ path, types }) => ({ path, source: types.replace('./dist/', 'src/').replace('.d.ts', '.ts') })),
);
if (!check) writeFileSync('docs/api.md', reference);
else if (readFileSync('docs/api.md', 'utf8') !== reference) {
  console.error('docs/api.md is out of date. Run "npm run api".');
  process.exitCode = 1;
}

mkdirSync('api', { recursive: true });
for (const { path, types } of entries) {
  const name = path.replace('/', '-');
  const config = ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve('package.json'),
    configObject: {
      projectFolder: process.cwd(),
      mainEntryPointFilePath: types,
      newlineKind: 'lf',
      compiler: { overrideTsconfig: { files: [types], compilerOptions: { module: 'nodenext', skipLibCheck: true } } },
      apiReport: {
        enabled: true,
        reportFileName: name,
        reportFolder: 'api',
        reportTempFolder: 'node_modules/.cache/api',
        // A type that a signature names is part of the promise, exported or not.
        includeForgottenExports: true,
      },
      messages: { extractorMessageReporting: { default: off }, tsdocMessageReporting: { default: off } },
    },
  });
  const { apiReportChanged } = Extractor.invoke(config, {
    localBuild: !check,
    messageCallback: (message) => (message.handled = true),
  });
  if (check && apiReportChanged) {
    console.error(
      `The public API differs from api/${name}.api.md. If it only adds, run "npm run api" and commit the report.`,
    );
    process.exitCode = 1;
  }
}
