"""The client's methods that fetch files."""

from functools import partial
from pathlib import Path

import grpc

from pipesight.calls import Calls
from pipesight.errors import ApiError
from pipesight.exported import joined_files
from pipesight.folder import write_folder
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection


class Downloading(Calls):
    def export(self, name: str, format: str, run: int = 0) -> dict[str, bytes]:
        """The survey as reviewed so far: each file's content by its path, for `folder.write_files`."""
        request = api.ExportInspectionRequest(name=name, format=format, run=run)
        return self._retrier.run(
            lambda: joined_files(self._stub.ExportInspection(request, metadata=self._metadata))
        )

    def read_file(self, name: str, path: str, run: int = 0) -> bytes:
        """The report, the result as JSON, or a finding's key frame."""
        request = api.ReadFileRequest(name=name, path=path, run=run)
        read = partial(self._stub.ReadFile, request, metadata=self._metadata)
        return self._retrier.run(lambda: b"".join(piece.data for piece in read()))

    def download_video(self, name: str, file: Path) -> None:
        """As it was uploaded. After a broken link it goes on from where it was."""
        unfinished = file.with_name(f".{file.name}.partial")
        with unfinished.open("wb") as content:

            def read() -> None:
                request = api.ReadFileRequest(name=name, path="video", offset=content.tell())
                content.writelines(one.data for one in self._stub.ReadFile(request, metadata=self._metadata))

            self._retrier.run(read, progress=content.tell)
        unfinished.replace(file)

    def download(self, inspection: Inspection, folder: Path | str) -> None:
        """Writes the result's folder, as `pipesight analyze` does."""
        Path(folder).parent.mkdir(parents=True, exist_ok=True)
        read = partial(self.read_file, inspection.name, run=inspection.run)
        try:
            write_folder(Path(folder), inspection, lambda path: [read(path)])
        except ValueError as error:
            raise ApiError(grpc.StatusCode.DATA_LOSS, "", str(error)) from error
