# A cluster on one machine. docs/cluster.md says how to fill in .env and telluria.toml beside this file.
name: telluria

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-probe: &probe
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 2m

x-config: &config
  type: bind
  source: ./telluria.toml
  target: /var/lib/telluria/telluria.toml
  read_only: true
  bind:
    create_host_path: false

x-role: &role
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  stop_grace_period: 45s
  env_file: &secrets
    - path: .env
      required: false
  environment:
    TELLURIA_ALIVE_FILE: /tmp/alive
  volumes: [*config]
  depends_on:
    kafka:
      condition: service_healthy
  healthcheck:
    <<: *probe
    test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]

services:
  kafka:
    <<: *service
    image: apache/kafka:4.3.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      # A lone broker has no replica, so it must reach the disk before it acknowledges.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "localhost:9092"]

  influxdb:
    <<: *service
    image: influxdb:2.9.1
    environment:
      DOCKER_INFLUXDB_INIT_MODE: setup
      DOCKER_INFLUXDB_INIT_USERNAME: admin
      DOCKER_INFLUXDB_INIT_PASSWORD: ${INFLUXDB_PASSWORD:?set it in .env}
      DOCKER_INFLUXDB_INIT_ADMIN_TOKEN: ${TELLURIA_INFLUXDB_TOKEN:?set it in .env}
      DOCKER_INFLUXDB_INIT_ORG: telluria
      # The hub makes its own bucket, with shards that suit years of history.
      DOCKER_INFLUXDB_INIT_BUCKET: scratch
      INFLUXD_REPORTING_DISABLED: "true"
    volumes: [influxdb:/var/lib/influxdb2, influxdb-config:/etc/influxdb2]
    healthcheck:
      <<: *probe
      test: [CMD, influx, ping]

  grafana:
    <<: *service
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes: [grafana:/var/lib/grafana, "provisioning:/etc/grafana/provisioning:ro"]
    depends_on:
      provision:
        condition: service_completed_successfully
    healthcheck:
      <<: *probe
      test: [CMD, wget, --quiet, --spider, "http://localhost:3000/api/health"]

  # Writes Grafana's data source and dashboards, so that they always match the hub's version. The data source
  # gets a token that can only read. Grafana's user is in the group root, and so can open that file.
  provision:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    user: root
    env_file: *secrets
    command: [dashboards, /etc/grafana/provisioning, --config, /var/lib/telluria]
    volumes: [provisioning:/etc/grafana/provisioning, *config]
    depends_on:
      influxdb:
        condition: service_healthy

  ingest:
    <<: *role
    command: [run, /var/lib/telluria, --role, ingest]

  worker:
    <<: *role
    command: [run, /var/lib/telluria, --role, worker]
    deploy:
      replicas: 2

  hub:
    <<: *role
    command: [run, /var/lib/telluria, --role, hub]
    ports: ["127.0.0.1:8050:8050"]
    volumes: [store:/var/lib/telluria, *config]
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://localhost:8050/healthz')"]

volumes:
  grafana:
  influxdb:
  influxdb-config:
  kafka:
  provisioning:
  store:
