# From the root of a checkout: docker build -f deploy/Dockerfile -t tidegate .
FROM node:24-bookworm-slim AS base

# The addon is compiled against this Node's own headers, so that no binary is downloaded.
FROM base AS kerberos
RUN apt-get update \
 && apt-get install -y --no-install-recommends g++ libkrb5-dev make python3 \
 && rm -rf /var/lib/apt/lists/*
RUN npm install --prefix /opt/kerberos --ignore-scripts kerberos@7.0.0 node-gyp@11.5.0
WORKDIR /opt/kerberos/node_modules/kerberos
RUN ../.bin/node-gyp rebuild --nodedir /usr/local

FROM base AS package
WORKDIR /opt/source
COPY . .
RUN npm pack --loglevel warn \
 && npm install --global --prefix /opt/package --ignore-scripts ./tidegate-*.tgz \
 && chmod -R a+rX /opt/package

FROM base
# tini reaps the embedded Postgres, which leaves its parent.
RUN apt-get update \
 && apt-get install -y --no-install-recommends libgssapi-krb5-2 tini \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 tidegate \
 && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/tidegate --shell /usr/sbin/nologin tidegate
RUN install -d -o 10001 -g 10001 -m 700 /var/lib/tidegate
COPY --from=kerberos /opt/kerberos/node_modules/kerberos /usr/local/lib/node_modules/kerberos
COPY --from=package /opt/package /usr/local
ENV HOME=/var/lib/tidegate TIDEGATE_DATA=/var/lib/tidegate TIDEGATE_HOST=0.0.0.0
USER 10001:10001
VOLUME /var/lib/tidegate
EXPOSE 4780
ENTRYPOINT ["tini", "--", "tidegate"]
CMD ["serve"]
