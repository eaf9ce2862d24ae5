"""Fenced tries, leases, chunks in a bucket, and retention."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("inspections", sa.Column("attempt", sa.Integer, nullable=False, server_default="0"))
    op.add_column("inspections", sa.Column("queue_time", sa.BigInteger))
    op.add_column("inspections", sa.Column("queued_by", sa.Text))
    op.add_column("inspections", sa.Column("video_remove_time", sa.BigInteger))
    op.create_index("inspections_by_kept_video", "inspections", ["video_remove_time", "update_time"])
    op.add_column("results", sa.Column("attempt", sa.Integer, nullable=False, server_default="0"))
    op.create_table(
        "chunks",
        sa.Column(
            "inspection_id", sa.Text, sa.ForeignKey("inspections.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("start", sa.BigInteger, primary_key=True),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("create_time", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "leases",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text, nullable=False),
        sa.Column("expire_time", sa.BigInteger, nullable=False),
    )
