# Each alert is quiet for the first nine minutes of its series, and fires after them.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="sbistream", instance="a"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: SbistreamDown, eval_time: 9m, exp_alerts: []}
      - alertname: SbistreamDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, job: sbistream, instance: a}
            exp_annotations: {summary: a does not answer}
  - interval: 1m
    input_series:
      - {series: 'sbistream_camera_state{camera="door", state="running"}', values: 1x9 0x30}
    alert_rule_test:
      - {alertname: CameraNotRunning, eval_time: 9m, exp_alerts: []}
      - alertname: CameraNotRunning
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, camera: door, state: running}
            exp_annotations: {summary: door gives no masks}
  - interval: 1m
    input_series:
      - {series: 'sbistream_camera_state{camera="door", state="unauthorized"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CameraLoginRefused, eval_time: 9m, exp_alerts: []}
      - alertname: CameraLoginRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: critical, camera: door, state: unauthorized}
            exp_annotations: {summary: door refuses the login}
  - interval: 1m
    input_series:
      - {series: 'sbistream_camera_fault{camera="door", fault="covered"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CameraPictureFault, eval_time: 9m, exp_alerts: []}
      - alertname: CameraPictureFault
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, camera: door, fault: covered}
            exp_annotations: {summary: door is covered}
  - interval: 1m
    input_series:
      - {series: 'sbistream_events_total{camera="door", type="turned"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: CameraTurned, eval_time: 9m, exp_alerts: []}
      - alertname: CameraTurned
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, camera: door, type: turned}
            exp_annotations: {summary: door was turned}
  - interval: 1m
    input_series:
      - {series: 'sbistream_events_total{camera="door", type="online"}', values: 1x9 2+1x30}
    alert_rule_test:
      - {alertname: CameraFlapping, eval_time: 9m, exp_alerts: []}
      - alertname: CameraFlapping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, camera: door, type: online}
            exp_annotations: {summary: door keeps reconnecting}
  - interval: 1m
    input_series:
      - {series: 'sbistream_frames_dropped_total{camera="door"}', values: 0+9x9 200+200x30}
      - {series: 'sbistream_frames_read_total{camera="door"}', values: 0+900x40}
    alert_rule_test:
      - {alertname: FramesDropped, eval_time: 9m, exp_alerts: []}
      - alertname: FramesDropped
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, camera: door}
            exp_annotations: {summary: door drops frames}
  - interval: 1m
    input_series:
      - {series: 'sbistream_worker_restarts_total{instance="a"}', values: 0x4 1x4 2+1x30}
    alert_rule_test:
      - {alertname: WorkersRestarting, eval_time: 9m, exp_alerts: []}
      - alertname: WorkersRestarting
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: Workers keep dying on a}
  - interval: 1m
    input_series:
      - {series: 'sbistream_failed_saves_total{camera="door"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: StateNotSaved, eval_time: 9m, exp_alerts: []}
      - alertname: StateNotSaved
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, camera: door}
            exp_annotations: {summary: door cannot save its state}
  - interval: 1m
    input_series:
      - {series: 'sbistream_failed_reloads_total{instance="a"}', values: 0x9 1x30}
    alert_rule_test:
      - {alertname: ReloadRefused, eval_time: 9m, exp_alerts: []}
      - alertname: ReloadRefused
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: a refused a new config}
