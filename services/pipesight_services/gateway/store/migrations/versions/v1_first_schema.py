"""Tokens, inspections, results and the outbox."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "tokens",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("scopes", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("create_time", sa.BigInteger, nullable=False),
        sa.Column("revoke_time", sa.BigInteger),
        sa.UniqueConstraint("sha256", name="tokens_by_hash"),
    )
    op.create_table(
        "inspections",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("request_id", sa.Text),
        sa.Column("stated", sa.LargeBinary, nullable=False),
        sa.Column("pipe_id", sa.Text, nullable=False),
        sa.Column("upstream_manhole", sa.Text, nullable=False),
        sa.Column("downstream_manhole", sa.Text, nullable=False),
        sa.Column("reference", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("has_video", sa.Boolean, nullable=False),
        sa.Column("run", sa.Integer, nullable=False),
        sa.Column("run_request_id", sa.Text),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("progress", sa.Float, nullable=False),
        sa.Column("waiting_for", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("error_reason", sa.Text),
        sa.Column("create_time", sa.BigInteger, nullable=False),
        sa.Column("update_time", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("project", "request_id", name="inspections_by_request"),
        sa.Index("inspections_by_age", "project", "create_time", "id"),
        sa.Index("inspections_by_state", "state", "project"),
    )
    op.create_table(
        "results",
        sa.Column(
            "inspection_id", sa.Text, sa.ForeignKey("inspections.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("run", sa.Integer, primary_key=True),
        sa.Column("format_version", sa.Integer, nullable=False),
        sa.Column("summary", sa.LargeBinary, nullable=False),
        sa.Column("findings", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("project", sa.Text, nullable=False),
        sa.Column("inspection_id", sa.Text, nullable=False),
        sa.Column("run", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("create_time", sa.BigInteger, nullable=False),
    )
