"""The export formats and their files. Commands import this before they run, so it imports nothing."""

FILES = {
    "html": ("report.html",),
    "csv": ("observations.csv", "observations-notes.txt"),
    "isybau": ("isybau.xml", "isybau-notes.txt"),
    "pacp": ("PACP_Inspections.csv", "PACP_Conditions.csv", "PACP_Media_Conditions.csv", "pacp-notes.txt"),
}
FORMATS = tuple(FILES)
