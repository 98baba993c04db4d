// Writes the public API of each entry point to api/. With --check it compares instead, as CI does.
import { mkdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig, ExtractorLogLevel } from '@microsoft/api-extractor';

const check = process.argv.includes('--check');
const { exports } = JSON.parse(readFileSync('package.json', 'utf8')) as { exports: Record<string, { types?: string }> };
const entries = Object.entries(exports).flatMap(([path, { types }]) =>
  types?.startsWith('./dist/') ? [{ name: `polder${path.slice(1).replace('/', '-')}`, types }] : [],
);
const off = { logLevel: ExtractorLogLevel.None };

mkdirSync('api', { recursive: true });
for (const { name, types } of entries) {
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
        includeForgottenExports: name === 'polder',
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
