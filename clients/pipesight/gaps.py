"""The numbering of gaps that a review uses."""

from pipesight.v1.inspection_pb2 import Gap, Inspection


def all_gaps(inspection: Inspection) -> list[Gap]:
    """What `review.gaps` indexes: the gaps in the video, and then those in the pipe."""
    return [*inspection.coverage.gaps, *inspection.coverage.pipe.gaps]
