// The workflow bundle's entry. The bundler needs a real file here, and replaces its source.
export {};
