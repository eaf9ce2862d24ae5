"""The headers that ISYBAU's schema demands around one pipe's inspection. What nobody gave stays empty."""

from datetime import date
from typing import Any

from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.survey import notes

Tree = dict[str, Any]
"""Elements in the schema's order. A list repeats one, and None leaves it out."""

ORDER = 1
_COLLECTION = "ZUS01"
_SURVEYED_DATA = _CONDITION_DATA = 2
_MAIN_SEWER = _INSPECTION_ORDER = 1
_ISYBAU_2013, _PLAIN_EN_2011 = 5, 8


def envelope(survey: Inspection, name: str, direction: str, inspection: Tree, today: date) -> Tree:
    video = notes.video_name(survey)[:255]
    film = {
        "Filmname": video,
        "Auftragskennung": ORDER,
        "Videoablagereferenz": "",
        "FilmObjekte": {
            "FilmObjekt": {"Objektbezeichnung": name, "Typ": _MAIN_SEWER, "Inspektionsrichtung": direction}
        },
    }
    collection = {
        "Kennung": _COLLECTION,
        "Kollektivart": _CONDITION_DATA,
        "Kollektiveigenschaft": {
            "Zustandsdaten": {"Inspektion": 1, "Dichtheit": 0, "Film": int(bool(video))}
        },
        "Regelwerk": _ISYBAU_2013,
        "Bearbeitungsstand": today,
    }
    order = {
        "Auftragsbezeichnung": (survey.reference or name)[:60],
        "Auftragskennung": ORDER,
        "Auftragsart": _INSPECTION_ORDER,
        "Kodiersystem": _PLAIN_EN_2011,
        "Systemname": "Pipesight",
    }
    return {
        "Version": "2013-02",
        "Admindaten": {"Liegenschaft": {"Liegenschaftsnummer": "", "Liegenschaftsbezeichnung": ""}},
        "Datenkollektive": {
            "Datenstatus": _SURVEYED_DATA,
            "Erstellungsdatum": today,
            "Kommentar": notes.standing(survey),
            "Kennungen": {"Kollektiv": collection},
            "Zustandsdatenkollektiv": {
                "Kennung": _COLLECTION,
                "Auftraege": {"Auftrag": order},
                "InspizierteAbwassertechnischeAnlage": {
                    "Objektbezeichnung": name,
                    "Anlagentyp": _MAIN_SEWER,
                    "OptischeInspektion": inspection,
                },
                "Filme": {"Film": film} if video else None,
            },
        },
    }
