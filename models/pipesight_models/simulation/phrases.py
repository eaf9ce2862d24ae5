"""What overlays say, in English, German and Chinese. Dates and clocks are `strftime` patterns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    letters: str
    """What a font must have."""
    counters: dict[str, tuple[str, ...]]
    """By unit."""
    dates: tuple[str, ...]
    notes: tuple[str, ...]
    """With the fields `first` and `second` (manholes), `diameter` and `length`."""
    gauges: tuple[str, ...]
    """Numbers that change and are no distance, with the fields `speed` and `slope`."""
    decimal_comma: float = 0.0
    """How often."""


LANGUAGES = {
    "English": Language(
        "0Am",
        {
            "ft": ("{:.1f} ft", "{:05.1f} FT", "{:.1f}'", "{:06.1f}", "{:.1f} ft.", "Distance: {:.1f} ft"),
            "m": ("{:.2f} m", "{:.1f}m", "{:06.2f}M", "Dist: {:.2f}m", "{:+.2f} m"),
        },
        ("%m/%d/%Y", "%d-%m-%y", "%d %b %Y"),
        (
            "USMH: {first}",
            "{second}",
            "MH{first} > MH{second}",
            "Dia {diameter} mm",
            "Length: {length:.1f} m",
        ),
        ("Incl: {slope:.1f}%", "{slope:+.1f}", "{speed:.2f} m/s"),
    ),
    "German": Language(
        "0Amä",
        {"m": ("{:.2f} m", "{:.2f}m", "{:06.2f}", "{:+.2f}", "LZ1: {:+07.2f} m", "Station {:.2f} m")},
        ("%d.%m.%Y", "%d.%m.%y"),
        ("von {first} nach {second}", "{first}", "DN {diameter}", "Länge {length:.2f} m", "KS {first}.1"),
        ("Neigung {slope:.1f}%", "{slope:.1f}°"),
        decimal_comma=0.5,
    ),
    "Chinese": Language(
        "0Am距",
        {"m": ("距离: {:.2f} m", "距离:{:.2f}m", "{:.2f}m", "距离 {:.1f}米", "行进距离:{:06.2f}M")},
        ("%Y-%m-%d", "%Y/%m/%d", "%Y年%m月%d日"),
        ("起始井号: W{first}", "终止井号: W{second}", "管径: {diameter}mm", "管长: {length:.2f}m", "X01"),
        ("{speed:.2f}m/s", "倾角: {slope:.1f}°"),
    ),
}
