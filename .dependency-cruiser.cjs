const layers = (...names) => `^src/(${names.join('|')})/`;
const base = ['core', 'prompt', 'format'];
const pure = [...base, 'graph', 'interpreter', 'library', 'teams'];
const below = [...base, 'graph', 'interpreter', 'host', 'record'];
const onWorkers = ['workflows', 'models', 'files', 'activities', 'telemetry', 'mcp'];
const above = ['memory', 'server', 'app', 'operations', 'client', 'http', 'studio', 'testing', 'cli'];

const mayImport = (name, from, allowed, entryPoints = []) => ({
  name,
  severity: 'error',
  from: { path: layers(...from) },
  to: { path: '^src/', pathNot: [layers(...from, ...allowed), ...entryPoints.map((entry) => `^src/${entry}\\.ts$`)] },
});

const packagesOnly = (name, from, packages) => ({
  name,
  severity: 'error',
  from: { path: layers(...from) },
  to: { pathNot: ['^src/', `node_modules/(${packages.join('|')})/`], dependencyTypesNot: ['type-only'] },
});

const sandboxSafe = ['@noble/hashes', 'fastest-levenshtein', 'ms'];

module.exports = {
  forbidden: [
    mayImport('core-comes-first', ['core'], []),
    mayImport('prompt-is-messages', ['prompt'], ['core']),
    mayImport('format-is-data', ['format'], ['core', 'prompt']),
    mayImport('graph-is-structure', ['graph'], base),
    mayImport('interpreter-runs-graphs', ['interpreter'], [...base, 'graph']),
    // `polder` exports all of graph/kit.ts, so an outsider could have written these two folders.
    mayImport('library-uses-public-names', ['library'], [], ['graph/kit']),
    mayImport('teams-use-public-names', ['teams'], ['library'], ['graph/kit']),
    mayImport('zod-only-describes', ['zod'], ['core']),
    mayImport('workflows-stay-in-the-sandbox', ['workflows'], [...base, 'graph', 'interpreter']),
    mayImport('host-knows-no-agents', ['host'], base),
    mayImport('record-reads-histories', ['record'], [...base, 'host']),
    mayImport('models-know-no-temporal', ['models'], base),
    mayImport('files-know-no-agents', ['files'], [...base, 'host', 'models']),
    mayImport('activities-share-only-data', ['activities'], [...base, 'host', 'record', 'models', 'files']),
    mayImport('telemetry-watches-activities', ['telemetry'], [...base, 'models', 'activities']),
    mayImport('mcp-declares-tools', ['mcp'], [...base, 'graph', 'host']),
    mayImport('memory-stands-in-for-the-sandbox', ['memory'], [...base, 'graph', 'interpreter', 'workflows']),
    mayImport('server-knows-no-agents', ['server'], ['core', 'format', 'host']),
    // An app's own files are given these entry points, and `config` has the type of polder.config.ts.
    mayImport(
      'app-makes-workers',
      ['app'],
      [...below, 'models', 'files', 'activities', 'telemetry', 'mcp'],
      ['index', 'config', 'mcp'],
    ),
    mayImport(
      'operations-work-from-the-record',
      ['operations'],
      [...below, 'models', 'files', 'activities', 'memory', 'app'],
    ),
    mayImport('client-drives-runs', ['client'], [...base, 'graph', 'host', 'record', 'files', 'operations']),
    mayImport('http-serves-a-client', ['http'], [...below, 'operations', 'client']),
    mayImport(
      'testing-stands-in',
      ['testing'],
      [...below, 'workflows', 'models', 'files', 'activities', 'memory', 'server', 'app', 'operations', 'client'],
    ),
    mayImport(
      'cli-comes-last',
      ['cli'],
      [...below, 'models', 'files', 'activities', 'mcp', 'memory', 'server', 'app', 'operations', 'client', 'http'],
      ['config', 'worker'],
    ),
    {
      name: 'studio-runs-in-a-browser',
      severity: 'error',
      from: { path: layers('studio') },
      to: {
        path: '^src/',
        pathNot: [layers('studio', 'core'), '^src/(format/ids|graph/describe|operations/inspect/wording)\\.ts$'],
        dependencyTypesNot: ['type-only'],
      },
    },
    packagesOnly('no-temporal-node-zod-or-provider-below-workflows', pure, sandboxSafe),
    packagesOnly(
      'no-node-in-workflows',
      ['workflows'],
      [...sandboxSafe, '@temporalio/workflow', '@ungap/structured-clone'],
    ),
    {
      name: 'every-folder-has-a-rule',
      severity: 'error',
      from: { path: '^src/[^/]+/', pathNot: layers(...pure, 'zod', ...below, ...onWorkers, ...above) },
      to: {},
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'no-cycles-in-cli-even-through-types',
      severity: 'error',
      from: { path: layers('cli') },
      to: { circular: true },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.build.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
