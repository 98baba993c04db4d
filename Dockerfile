# The worker of docker-compose.yml. Temporal's native module needs glibc, so the image is not Alpine.
FROM node:22.20.0-bookworm-slim AS build
WORKDIR /polder
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json tsconfig.build.json ./
COPY src src
# zod is a peer, and the only development dependency that apps need.
RUN npm run build && cp -r node_modules/zod /tmp/zod \
  && npm prune --omit=dev --ignore-scripts \
  && rm -rf node_modules/zod && mv /tmp/zod node_modules/zod

FROM node:22.20.0-bookworm-slim
# The native module reads the system's certificates, for a server with TLS.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
ENV NODE_ENV=production
WORKDIR /polder
COPY --from=build /polder .
COPY examples examples
USER node
ENTRYPOINT ["node", "dist/cli/main.js"]
CMD ["worker", "--app", "examples/travel"]
