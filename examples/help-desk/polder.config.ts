import { defineConfig } from 'polder/config';

export default defineConfig({
  // The canned replies of demo/help-desk. A real model never comes here.
  demo({ node, prompt }) {
    if (node.endsWith('/reception/ask')) {
      return { toolCalls: [{ name: 'transfer_to', args: { member: 'specialists', memo: 'It is about a charge.' } }] };
    }
    if (node.endsWith('/market')) {
      const reported = prompt.some((message) => message.role === 'user' && message.text.includes('## Reports'));
      return JSON.stringify({ action: reported ? 'finish' : 'assign', member: 'billing', message: '' });
    }
    return node.endsWith('/billing/ask') ? 'The second charge is a hold, which lapses in three days.' : undefined;
  },
});
