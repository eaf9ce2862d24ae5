"""Reviews and their trails, browser sessions, and what lists are sorted and searched by."""

import sqlalchemy as sa
from alembic import op

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.gateway.store.search import search_text

revision = "3"
down_revision = "2"

_SIFTED_BY = ["state", "review_state", "search_text"]


def upgrade() -> None:
    for column in (
        sa.Column("search_text", sa.Text, nullable=False, server_default=""),
        sa.Column("worst", sa.Double, nullable=False, server_default="-1"),
        sa.Column("review_state", sa.Integer, nullable=False, server_default="0"),
        sa.Column("review_summary", sa.LargeBinary),
        sa.Column("edits", sa.Integer, nullable=False, server_default="0"),
    ):
        op.add_column("inspections", column)
    _fill_listing()
    op.drop_index("inspections_by_age", "inspections")
    op.create_index("inspections_by_age", "inspections", ["project", "create_time", "id", *_SIFTED_BY])
    op.create_index(
        "inspections_by_worst", "inspections", ["project", "worst", "create_time", "id", *_SIFTED_BY]
    )
    for name in ("pipe_id", "upstream_manhole", "downstream_manhole", "reference"):
        op.create_index(f"inspections_by_{name}", "inspections", ["project", name, "create_time", "id"])
    op.create_table("decisions", _owner(), sa.Column("decisions", sa.LargeBinary, nullable=False))
    op.create_table(
        "trail",
        _owner(),
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("request_id", sa.Text),
        sa.Column("entry", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("inspection_id", "request_id", name="trail_by_request"),
    )
    op.create_table(
        "sessions",
        sa.Column("sha256", sa.Text, primary_key=True),
        sa.Column("token_id", sa.Text, sa.ForeignKey("tokens.id", ondelete="CASCADE"), nullable=False),
        sa.Column("expire_time", sa.BigInteger, nullable=False),
    )


def _owner() -> sa.Column[str]:
    return sa.Column(
        "inspection_id", sa.Text, sa.ForeignKey("inspections.id", ondelete="CASCADE"), primary_key=True
    )


def _fill_listing() -> None:
    connection = op.get_bind()
    for row in connection.execute(sa.text("SELECT id, stated FROM inspections")).all():
        connection.execute(
            sa.text("UPDATE inspections SET search_text = :text WHERE id = :id"),
            {"id": row.id, "text": search_text(Inspection.FromString(bytes(row.stated)))},
        )
    op.execute("UPDATE inspections SET worst = 0, review_state = 1 WHERE state = 'SUCCEEDED'")
