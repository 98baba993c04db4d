// Temporal loads a failure converter by its path, with require(), in Node and in the workflow bundle.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- see above
const { DefaultFailureConverter } = require('@temporalio/common');

exports.failureConverter = new DefaultFailureConverter({ encodeCommonAttributes: true });
