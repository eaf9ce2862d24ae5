"""Lower-case suffixes that pick inputs out of a folder. A file's content decides how it is read."""

VIDEO_SUFFIXES = frozenset(
    {
        *(".mpg", ".mpeg", ".mpe", ".mp2", ".m1v", ".m2v", ".mpv", ".vob", ".mod"),
        *(".ts", ".m2t", ".mts", ".m2ts"),
        *(".mp4", ".m4v", ".mov", ".3gp"),
        *(".avi", ".divx", ".wmv", ".asf", ".mkv", ".webm", ".flv", ".dv", ".mxf"),
        *(".h264", ".264", ".h265", ".265", ".hevc"),
    }
)
IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp"})
