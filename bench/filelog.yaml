# The Collector as a peer: it joins each block's lines and parses klog's header.
receivers:
  file_log:
    include: ["${env:BENCH_LOG}"]
    start_at: beginning
    operators:
      - type: recombine
        combine_field: body
        is_first_entry: body matches "^[IWEF]\\d{4} "
        force_flush_period: 1s
      - type: regex_parser
        regex: '(?s)^(?P<severity>[IWEF])(?P<time>\d{4} \d\d:\d\d:\d\d\.\d{6})\s+(?P<pid>\d+) (?P<source>[^ \]]+)\] (?P<message>.*)$$'
        timestamp: {parse_from: attributes.time, layout_type: gotime, layout: "0102 15:04:05.000000"}
        severity:
          parse_from: attributes.severity
          mapping: {info: I, warn: W, error: E, fatal: F}

exporters:
  nop:

service:
  pipelines:
    logs: {receivers: [file_log], exporters: [nop]}
  telemetry:
    logs: {level: warn}
    metrics:
      readers:
        - pull: {exporter: {prometheus: {host: 127.0.0.1, port: "${env:BENCH_PORT}"}}}
