# See docs/operators.md. The three secrets come from the environment, or from a .env file beside this one.
name: doubleread

x-doubleread: &doubleread
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://doubleread:${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 32}@postgres/doubleread
    CELERY_BROKER_URL: redis://:${REDIS_PASSWORD:?set it to the output of openssl rand -hex 32}@redis:6379/0
    DOUBLEREAD_SECRET_KEY: ${DOUBLEREAD_SECRET_KEY:?set it to the output of openssl rand -hex 32}
    DOUBLEREAD_HOSTS: ${DOUBLEREAD_HOSTS:-}
    # The web port is open on loopback alone, so whatever reaches it is this machine's own proxy.
    DOUBLEREAD_PROXY: ${DOUBLEREAD_URL:+*}
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-worker: &worker
  <<: *doubleread
  healthcheck:
    test: [CMD, doubleread, doctor, database, broker]
    interval: 1m
    timeout: 30s
    start_period: 1m

services:
  web:
    <<: *doubleread
    command: [web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:${DOUBLEREAD_PORT:-8000}:8000
    healthcheck:
      # A redirect to HTTPS is an answer too.
      test:
        - CMD
        - python
        - -c
        - |
          from http.client import HTTPConnection
          web = HTTPConnection("127.0.0.1", 8000, timeout=8)
          web.request("GET", "/sign-in/")
          raise SystemExit(web.getresponse().status >= 400)
      interval: 15s
      timeout: 10s
      start_period: 2m

  files:
    <<: *worker
    command: [worker, --queues, files]

  models:
    <<: *worker
    command: [worker, --queues, "models,previews,prompts"]

  # In place of `models`: docker compose --profile gpu up --detach --scale models=0
  models-gpu:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args:
        TORCH: ${TORCH_CUDA:-cu130}
    command: [worker, --queues, "models,previews,prompts"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    # Or a host that loses power would hold its row locks for hours.
    command: [postgres, -c, tcp_keepalives_idle=30]
    environment:
      POSTGRES_USER: doubleread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 32}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=doubleread]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing is saved: it carries only job ids, which workers send again.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it to the output of openssl rand -hex 32}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to the output of openssl rand -hex 32}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

volumes:
  data:
  postgres:
