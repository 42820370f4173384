apiVersion: 1
datasources:
  - name: Tempo
    uid: tempo
    type: tempo
    access: proxy
    url: http://tempo:3200
    isDefault: true
    jsonData:
      traceQuery:
        # When on, a trace ID is looked for only within the time picker's range.
        timeShiftEnabled: false
