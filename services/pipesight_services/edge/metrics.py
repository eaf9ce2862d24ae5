"""The agent's series. No label holds a camera's address or a pipe's name."""

from prometheus_client import Counter, Gauge, Histogram

FRAMES = Counter("pipesight_edge_frames", "Frames from the camera.")
DROPPED = Counter("pipesight_edge_frames_dropped", "Frames that live detection skipped. They are recorded.")
DELAY = Histogram(
    "pipesight_edge_delay_seconds",
    "From a decoded frame to its boxes.",
    buckets=(0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5),
)
ALERTS = Counter("pipesight_edge_alerts", "Alerts, by the bundle's label.", ["label"])
CAMERA_UP = Gauge("pipesight_edge_camera_up", "1 while pictures arrive.")
BACKLOG = Gauge("pipesight_edge_backlog_bytes", "Video that the gateway has not acknowledged.")
SPOOL_FREE = Gauge("pipesight_edge_spool_free_bytes", "Room left for recording.")
SPOOL_SIZE = Gauge("pipesight_edge_spool_size_bytes", "The backlog and the room left, together.")
LAST_CONTACT = Gauge("pipesight_edge_last_contact_timestamp_seconds", "The gateway's last answer, or 0.")
