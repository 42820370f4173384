# One Tempo 3.0 process for looking at old logs; not for production. Tempo
# expects fresh spans, so each limit on their age is raised to ten years.
server:
  http_listen_port: 3200
  log_level: warn

distributor:
  receivers:
    otlp:
      protocols:
        grpc:
          endpoint: 0.0.0.0:4317

live_store:
  wal:
    # Older spans get blocks with the wrong dates, which search then skips.
    ingestion_time_range_slack: &ten_years 87600h
  # Counted from the spans' own time, like retention.
  complete_block_timeout: *ten_years

backend_scheduler:
  provider:
    compaction:
      compaction:
        block_retention: *ten_years

backend_worker:
  compaction:
    block_retention: *ten_years

query_frontend:
  search:
    # Lets one search cover any length of time.
    max_duration: 0s

storage:
  trace:
    backend: local
    # Old spans can be searched once a poll has found their block.
    blocklist_poll: 15s
    local:
      path: /var/tempo/blocks
    wal:
      path: /var/tempo/wal

# Past these limits Tempo drops spans and still reports success.
overrides:
  defaults:
    ingestion:
      max_traces_per_user: 0
    global:
      max_bytes_per_trace: 50000000

usage_report:
  reporting_enabled: false
