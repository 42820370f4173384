# docker compose up                           Jaeger on http://localhost:16686, with the samples
# docker compose --profile tempo up           also Tempo, and Grafana on http://localhost:3000
# KLOGSPAN_LOGS=/my/logs docker compose up    your own file, folder or archive instead
# KLOGSPAN_LOGS=/my/logs docker compose --profile live up follow    follow that folder as it grows
#
# Nothing here has a password, so ports are published on loopback only.
name: klogspan

x-klogspan: &klogspan
  build: .
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - &logs
      type: bind
      source: ${KLOGSPAN_LOGS:-./testdata/samples}
      target: /logs
      read_only: true
      bind:
        create_host_path: false

services:
  jaeger:
    image: jaegertracing/jaeger:2.12.0 # the release that e2e/tools/jaeger builds
    command: [--config, /etc/jaeger/config.yaml]
    volumes:
      - ./deploy/jaeger:/etc/jaeger:ro
    ports:
      - 127.0.0.1:16686:16686 # UI
      - 127.0.0.1:4317:4317 # OTLP over gRPC
      - 127.0.0.1:4318:4318 # OTLP over HTTP

  load:
    <<: *klogspan
    command: [convert, /logs, --endpoint, "http://jaeger:4317", --ui, "http://localhost:16686"]
    depends_on: [jaeger]

  follow:
    <<: *klogspan
    profiles: [live]
    command: [follow, /logs, --state, /tmp/state, --endpoint, "http://jaeger:4317", --listen, ":9464"]
    volumes:
      - *logs
      - follow-state:/tmp # the only folder that the image's user may write to
    ports:
      - 127.0.0.1:9464:9464 # metrics
    depends_on: [jaeger]
    restart: unless-stopped

  tempo:
    profiles: [tempo]
    image: grafana/tempo:3.0.3
    command: [-target=all, -config.file=/etc/tempo/config.yaml]
    volumes:
      - ./deploy/tempo:/etc/tempo:ro
    ports:
      - 127.0.0.1:14317:4317 # OTLP over gRPC

  load-tempo:
    <<: *klogspan
    profiles: [tempo]
    command: [convert, /logs, --endpoint, "http://tempo:4317"]
    depends_on: [tempo]
    # Tempo's image has no shell for a health check, and may start slowly.
    restart: on-failure:3

  grafana:
    profiles: [tempo]
    image: grafana/grafana:13.1.3
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Editor
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_LOG_LEVEL: warn
    volumes:
      - ./deploy/grafana:/etc/grafana/provisioning/datasources:ro
    ports:
      - 127.0.0.1:3000:3000
    depends_on: [tempo]

volumes:
  follow-state:
