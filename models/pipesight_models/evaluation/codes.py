"""Which rows of a log are notes about the survey. Any other code is a defect, so that none is lost."""

import re
import unicodedata

_PACP = (
    "A(MH|CO[HMP]?|CB|DP|EP|JB|M|OC|TC|WA|WW|Z)"  # Access points.
    "|M(CU|GO|GP|JL|LC|MC|SA|SC|WL|WM|Y[NV]?)"  # Remarks. A sag (MWLS) and missing mortar (MM) are defects.
    "|L[LR]?[UD]|L[LR]"  # Bends.
    "|RP[LPRZ]"  # Sound repairs. A defective one ends in D.
)
_EN_13508 = "(BC[BCDE]|BD[A-G]|AE[A-F])[A-Z]{0,3}"
_WRC = "MHF?|WL|GP|REM|SA"
_NOTE_CODE = re.compile(f"{_PACP}|{_EN_13508}|{_WRC}")

_NOTE_WORDS = re.compile(
    "(man|maintenance) ?hole|mh|access( point)?|node|clean ?out|chamber|catch basin"
    "|water ?(level|mark)|general( (photo(graph)?|observation|remark))?|photo|remark|note|comment"
    "|abandon(ed)?|aborted|(material|size|shape|diameter) change|change (material|size|shape|diameter)"
    "|camera under ?water|loss vision|bend( left| right)?|clean|sound|ok|none|no defects?( found)?"
    "|(anfangs|end|start|ziel)?(schacht|knoten)|(rohr|haltungs|inspektions)(anfang|ende)"
    "|wasser(spiegel|stand)|abbruch|allgemeines foto|检查井|正常|无缺陷"
)
_START_OR_END = re.compile("start(ed)?|begin(ning)?|end(ed)?|finish(ed)?")
_FILLER = re.compile("(up|down)stream|survey|inspection|run|pipe|line|of|at|in|the|reached")
_WORD = re.compile(r"[^\W\d_]+")
_NUMBERED = re.compile(r"\S*\d\S*( [cm]m)?")


def is_note(code: str) -> bool:
    """A PACP, EN 13508-2 or WRc code, alone or before its description, or plain words."""
    code = unicodedata.normalize("NFKC", code)
    words = _WORD.findall(code)
    if not words:
        return False
    # `MH 12` is a manhole, but `MH cracked` is not, and `Am Scheitel` holds no code at all.
    described = len(words) > 1 and words[0].isupper() and len(words[0]) > 2
    if (len(words) == 1 or described) and _NOTE_CODE.fullmatch(words[0].upper()):
        return True
    plain = [
        word for word in _WORD.findall(_NUMBERED.sub("", code).casefold()) if not _FILLER.fullmatch(word)
    ]
    rest = [word for word in plain if not _START_OR_END.fullmatch(word)]
    return bool(_NOTE_WORDS.fullmatch(" ".join(rest)) if rest else plain)
