"""What headers, file names and categories say. Contents decide wherever they can; these help."""

import itertools
import re
from collections.abc import Container, Iterable

_WHO = "person|client|cli?nt|offender|subject|participant|defendant|doc"
_NUMBER = r"(id|no|number|num|nr|nbr|key|ref|#)"
PERSON_ID = rf"^({_WHO}) ?{_NUMBER}$|^(pid|crn)$"
ANY_ID = rf"\b{_NUMBER}$|id$|^(row|seq|index)\b"

DATE = r"date|\bdte?\b|^(start|end)$"
DAY_NUMBER = rf"{DATE}|\b(start|end|stop|entry|exit|days?|time|release|admitted)\b"
LONGER_UNIT = r"week|month|year|\b(wks?|mos?|yrs?)\b"
START = r"start|begin|commenc|intake|opened|entry|admi|book|\b(from|in|beg|strt?|st|adm)\b"
RELEASE = r"releas|\brel\b"
ACTUAL_END = r"actual|closed|exit|terminat|discharg|\bterm\b"
END = rf"{ACTUAL_END}|\bend|end( ?date|dt)?$|expir|finish|follow ?up|censor|\b(to|out|stop|until)\b"
PLANNED = r"expir|expect|sched|plan|\bdue\b"
BIRTH = r"birth|\bborn\b|\bd ?o ?b\b|\bbdate"
DEATH = r"death|\bdead\b|died|deceas|\bd ?o ?d\b"
EXTRACT = r"extract|\bas ?(of|at)\b|snapshot|\b(run|export) ?(date|dt)"
ASSESSED = r"assess|asse?mt|interview|scor|rated"
ENTERED = r"enter|creat|recorded"
CLERICAL = rf"{ENTERED}|updat|modif|\bdue\b|next"

OFFENCE = r"offen[cs]|\b(off|ofn|offn|offs)\b|recid|reoff|crime|incident|commit"
CHARGE = r"(?<!dis)charg|\bchg|\bchrg|arrest|\barr\b"
CONVICTION = r"convict|\bconv\b"
REOFFENDING = rf"{OFFENCE}|{CHARGE}|{CONVICTION}|\bevents?\b"
OFFENCE_TYPE = r"sexual|violen|theft|assault|drug|property|burglar|robber|fraud|felony|misdem|offen"
VIOLATION = r"violat|\bviol\b|\bvop\b|breach|technical|revo[ck]|recall|non ?complian|fail\w* to"
NO_OFFENCE = r"^(none|no|0)$|^no (new )?(off|reoff|recid|event|charge)|censor|transfer|deport"
TYPE = r"type|categor|kind|class|group|\b(cat|typ)\b"
DISPOSITION = r"dispos|\bdisp\b|verdict|plea|status|result"

CUSTODY = r"custod|\bcust\b|jail|gaol|prison|incarc|detention|remand|admi[ts]|\badm\b|booking"
PERIOD = r"prog|\bpgm\b|treat|therap|course|employ|\bjobs?\b|housing|address|residen"
SUPERVISION = r"order|\bord\b|superv|\bsupv\b|probation|parole|licen[cs]e|episode|caseload"
PEOPLE = r"people|person|client|offender|cohort|demograph"

OFFICER = r"officer|supervisor|case ?(manager|worker)|agent|staff|\b(po|ofcr|offr)\b"
RATER = rf"rater|assess[oe]r|\bassr\b|\bby\b|{OFFICER}"
OFFICE = r"office\b|region|district|branch|team|\bofc\b"
PRIVATE = r"name|note|comment|narrative|victim|address"
INSTRUMENT = r"^(instrument|tool|scale|measure|form|assessment ?type)( ?name)?$"
TOTAL = r"total|score|\b(tot|ttl|sum|scr|raw)\b"
KNOWN_SCALE = r"stable|acute|static|draor|\blsi|ls ?cmi|sotips|\bvrs|saprof"
SCORE = rf"{TOTAL}|{KNOWN_SCALE}|decile|risk|protective"
NOT_A_SCORE = r"\b(age|year|version|wave|visit|count|zip|phone|code)\b"
PROTECTIVE = r"protect|strength|saprof"


def plain(text: str) -> str:
    """In lower case, with a space between words: "LSIRScore" gives "lsir score"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return re.sub(r"([^\w#]|_)+", " ", spaced).strip().lower()


def says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, plain(text)))


def any_says(texts: Iterable[str], pattern: str) -> bool:
    return any(says(text, pattern) for text in texts)


def key(name: str) -> str:
    """A bare TOML key."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "score"


def unused_key(name: str, taken: Container[str]) -> str:
    """A key for a scale or a period that no other has, and that does not begin with a digit."""
    base = re.sub(r"^(?=\d)", "file_", key(name))
    numbered = (f"{base}_{number}" for number in itertools.count(2))
    return next(option for option in itertools.chain([base], numbered) if option not in taken)
