groups:
  - name: sbistream
    rules:
      - alert: SbistreamDown
        expr: up{job="sbistream"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer"}
      - alert: CameraNotRunning
        expr: sbistream_camera_state{state="running"} == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.camera }} gives no masks"}
      - alert: CameraLoginRefused
        expr: sbistream_camera_state{state="unauthorized"} == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.camera }} refuses the login"}
      - alert: CameraPictureFault
        expr: sbistream_camera_fault == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} is {{ $labels.fault }}"}
      - alert: CameraTurned
        expr: increase(sbistream_events_total{type="turned"}[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} was turned"}
      - alert: CameraFlapping
        expr: increase(sbistream_events_total{type="online"}[30m]) > 5
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} keeps reconnecting"}
      - alert: FramesDropped
        expr: rate(sbistream_frames_dropped_total[5m]) / rate(sbistream_frames_read_total[5m]) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} drops frames"}
      - alert: WorkersRestarting
        expr: increase(sbistream_worker_restarts_total[30m]) > 2
        labels: {severity: warning}
        annotations: {summary: "Workers keep dying on {{ $labels.instance }}"}
      - alert: StateNotSaved
        expr: increase(sbistream_failed_saves_total[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.camera }} cannot save its state"}
      - alert: ReloadRefused
        expr: increase(sbistream_failed_reloads_total[30m]) > 0
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} refused a new config"}
