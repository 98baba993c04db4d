// The tool of the tool loop, as the peers declare it.
export const PAGE_TOOL = {
  name: 'fetch_page',
  description: 'Fetches a page.',
  parameters: {
    type: 'object',
    properties: { turn: { type: 'number' }, bytes: { type: 'number' } },
    required: ['turn', 'bytes'],
    additionalProperties: false,
  },
};
