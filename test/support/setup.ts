// Tests reach only what they start themselves, so the machine's own keys and servers are hidden.
for (const name of Object.keys(process.env)) {
  if (/_(API_KEY|AUTH_TOKEN|BASE_URL)$|^AZURE_|^POLDER_TASK_QUEUE$|^TEMPORAL_(?!CLI_PATH)/.test(name))
    delete process.env[name];
}
