"""Which code tables a listing was worked out with."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("inspections", sa.Column("tables_id", sa.Text, nullable=False, server_default=""))
