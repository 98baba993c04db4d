# The worker of docker-compose.yml. Temporal's native module needs glibc, so the image is not Alpine.
FROM node:22.20.0-bookworm-slim AS build
WORKDIR /polder
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY scripts/build-studio.js scripts/
COPY src src
RUN npm run build
# The examples need these beside Polder's own dependencies.
RUN for name in zod @modelcontextprotocol/server @opentelemetry/sdk-trace-base libsql unpdf; do \
    npm pkg set "dependencies[$name]=$(node -p "require('./package.json').devDependencies['$name']")" \
    && npm pkg delete "devDependencies[$name]" || exit 1; \
  done \
  && npm prune --omit=dev --ignore-scripts

FROM node:22.20.0-bookworm-slim
# The native module reads the system's certificates, for a server with TLS.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production
WORKDIR /polder
COPY --from=build /polder .
COPY examples examples
# Tools write here: the tutorial's into the working folder, and uploads into an app's .polder.
RUN chown node /polder && chown -R node examples
USER node
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["worker", "--app", "examples/travel"]
