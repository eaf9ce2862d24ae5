"""The schema as it is now. Each change to it needs a migration. Times are microseconds since 1970."""

import time

import sqlalchemy as sa

metadata = sa.MetaData()
_SIFTED_BY = ("state", "review_state", "search_text")


def _owner() -> sa.Column[str]:
    """For rows that go when their inspection does."""
    return sa.Column(
        "inspection_id", sa.Text, sa.ForeignKey("inspections.id", ondelete="CASCADE"), primary_key=True
    )


tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("scopes", sa.Text, nullable=False),
    sa.Column("label", sa.Text, nullable=False),
    sa.Column("create_time", sa.BigInteger, nullable=False),
    sa.Column("revoke_time", sa.BigInteger),
    sa.UniqueConstraint("sha256", name="tokens_by_hash"),
)

inspections = sa.Table(
    "inspections",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("request_id", sa.Text),
    # What the caller stated, as an Inspection message. The next four, for filters, follow a review too.
    sa.Column("stated", sa.LargeBinary, nullable=False),
    sa.Column("pipe_id", sa.Text, nullable=False),
    sa.Column("upstream_manhole", sa.Text, nullable=False),
    sa.Column("downstream_manhole", sa.Text, nullable=False),
    sa.Column("reference", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("has_video", sa.Boolean, nullable=False),
    sa.Column("run", sa.Integer, nullable=False),
    sa.Column("run_request_id", sa.Text),
    # Tries at this run that began and never ended: all but a running one were crashes.
    sa.Column("tries", sa.Integer, nullable=False),
    sa.Column("progress", sa.Float, nullable=False),
    sa.Column("waiting_for", sa.Text, nullable=False),
    sa.Column("error", sa.Text),
    sa.Column("error_reason", sa.Text),
    sa.Column("create_time", sa.BigInteger, nullable=False),
    sa.Column("update_time", sa.BigInteger, nullable=False),
    # Counts the tries at this run, and never goes back. Only the worker that holds the latest may write.
    sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
    sa.Column("queue_time", sa.BigInteger),
    # The id of the request that queued this run, for the log.
    sa.Column("queued_by", sa.Text),
    sa.Column("video_remove_time", sa.BigInteger),
    sa.Column("search_text", sa.Text, nullable=False, server_default=""),
    # These follow each analysis and edit. The summary is an Inspection with its review, condition and pipe.
    sa.Column("worst", sa.Double, nullable=False, server_default="-1"),
    sa.Column("review_state", sa.Integer, nullable=False, server_default="0"),
    sa.Column("review_summary", sa.LargeBinary),
    sa.Column("tables_id", sa.Text, nullable=False, server_default=""),
    # The length of its trail.
    sa.Column("edits", sa.Integer, nullable=False, server_default="0"),
    sa.UniqueConstraint("project", "request_id", name="inspections_by_request"),
    sa.Index("inspections_by_age", "project", "create_time", "id", *_SIFTED_BY),
    sa.Index("inspections_by_worst", "project", "worst", "create_time", "id", *_SIFTED_BY),
    *(
        sa.Index(f"inspections_by_{name}", "project", name, "create_time", "id")
        for name in ("pipe_id", "upstream_manhole", "downstream_manhole", "reference")
    ),
    sa.Index("inspections_by_state", "state", "project"),
    sa.Index("inspections_by_kept_video", "video_remove_time", "update_time"),
)

# What the models said in each run that succeeded, as Inspection messages. A row is never changed.
results = sa.Table(
    "results",
    metadata,
    _owner(),
    sa.Column("run", sa.Integer, primary_key=True),
    sa.Column("format_version", sa.Integer, nullable=False),
    sa.Column("summary", sa.LargeBinary, nullable=False),
    sa.Column("findings", sa.LargeBinary, nullable=False),
    sa.Column("attempt", sa.Integer, nullable=False, server_default="0"),
)

# What people have decided, as a Decisions message. No analysis writes here.
decisions = sa.Table("decisions", metadata, _owner(), sa.Column("decisions", sa.LargeBinary, nullable=False))

# Each edit, as a TrailEntry message. A row is never changed.
trail = sa.Table(
    "trail",
    metadata,
    _owner(),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("request_id", sa.Text),
    sa.Column("entry", sa.LargeBinary, nullable=False),
    sa.UniqueConstraint("inspection_id", "request_id", name="trail_by_request"),
)

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("sha256", sa.Text, primary_key=True),
    sa.Column("token_id", sa.Text, sa.ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
    sa.Column("expire_time", sa.BigInteger, nullable=False),
)

# Work that was promised in the same transaction as a change of state, until a worker has given it to DBOS.
outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("project", sa.Text, nullable=False),
    sa.Column("inspection_id", sa.Text, nullable=False),
    sa.Column("run", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("create_time", sa.BigInteger, nullable=False),
)

# The pieces of an upload to a bucket, until they are joined.
chunks = sa.Table(
    "chunks",
    metadata,
    _owner(),
    sa.Column("start", sa.BigInteger, primary_key=True),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("create_time", sa.BigInteger, nullable=False),
)

# Claims that lapse unless they are renewed, such as a worker's heartbeat.
leases = sa.Table(
    "leases",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("holder", sa.Text, nullable=False),
    sa.Column("expire_time", sa.BigInteger, nullable=False),
)


def now() -> int:
    return time.time_ns() // 1000
