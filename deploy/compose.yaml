# In this folder: ./make-secrets.sh && docker compose up --build --wait
name: tidegate

x-server: &server
  image: tidegate
  # The image is built here. One of that name in a registry would be a stranger's.
  pull_policy: never
  environment:
    DATABASE_URL: postgres://tidegate:${POSTGRES_PASSWORD:?run ./make-secrets.sh}@postgres:5432/tidegate
    REDIS_URL: redis://:${REDIS_PASSWORD:?run ./make-secrets.sh}@redis:6379
    TIDEGATE_SECRET_KEYS: ${TIDEGATE_SECRET_KEYS:?run ./make-secrets.sh}
  env_file:
    - { path: tidegate.env, required: false }
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  networks: [default, platform]
  read_only: true
  # Files in transit can be large, so each container has a volume for them, not a tmpfs.
  volumes: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:4780/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 10s
    timeout: 10s
    start_period: 2m
  # Longer than TIDEGATE_DRAIN_SECONDS and the handing back that follows.
  stop_grace_period: 90s
  restart: unless-stopped
  logging: { driver: local }

services:
  api:
    <<: *server
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [serve, --role, api]
    ports: ['127.0.0.1:4780:4780']

  scheduler:
    <<: *server
    command: [serve, --role, scheduler]

  worker:
    <<: *server
    command: [serve, --role, worker]

  postgres:
    image: postgres:18
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: tidegate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run ./make-secrets.sh}
    networks: [platform]
    volumes: ['postgres:/var/lib/postgresql']
    shm_size: 256mb
    healthcheck:
      # Over TCP, since the server that sets up the database answers on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tidegate]
      interval: 5s
      start_period: 1m
    stop_grace_period: 1m
    restart: unless-stopped

  redis:
    image: redis:7.2
    command: [redis-server, /etc/redis.conf]
    configs: [{ source: redis, target: /etc/redis.conf }]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run ./make-secrets.sh}
    networks: [platform]
    healthcheck:
      test: [CMD-SHELL, 'redis-cli ping | grep -q PONG']
      interval: 5s
    restart: unless-stopped

  clickhouse:
    profiles: [clickhouse]
    image: clickhouse/clickhouse-server:26.8
    environment:
      CLICKHOUSE_DB: ads
      CLICKHOUSE_USER: etl
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?run ./make-secrets.sh}
    ports: ['127.0.0.1:8123:8123']
    volumes: ['clickhouse:/var/lib/clickhouse']
    ulimits: { nofile: 262144 }
    healthcheck:
      test: [CMD, wget, --quiet, --spider, 'http://clickhouse:8123/ping']
      interval: 5s
      start_period: 1m

  # It asks for no password, so it publishes no port.
  hive:
    profiles: [hive]
    image: apache/hive:4.0.1
    environment:
      SERVICE_NAME: hiveserver2
      # A pid file that outlives a restart keeps Hive from starting.
      HIVESERVER2_PID_DIR: /dev/shm
    healthcheck:
      test: [CMD, bash, -c, ': </dev/tcp/127.0.0.1/10000']
      interval: 10s
      start_period: 5m

configs:
  # It saves nothing: the queue is rebuilt from Postgres. As an argument, the password would show in lists of processes.
  redis:
    content: |
      save ""
      requirepass ${REDIS_PASSWORD:?run ./make-secrets.sh}

networks:
  platform: { internal: true }

volumes:
  postgres:
  clickhouse:
