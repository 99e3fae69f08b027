"""What headers, file names and categories say. Contents decide wherever they can; these help."""

import itertools
import json
import re
from collections.abc import Collection, Container, Iterable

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
DEATH = r"death|\bdead\b|died|deceas|\bd ?o ?d\b|\bdth\b|\bdecd\b"
EXTRACT = r"extract|\bas ?(of|at)\b|snapshot|\b(run|export) ?(date|dt)"
ASSESSED = r"assess|asse?mt|interview|scor|rated"
ENTERED = r"enter|creat|recorded"
ANOTHER_DAY = r"due\b|duedate|next|sched|expir|target|prev|prior|last"
CLERICAL = rf"{ENTERED}|updat|modif|\bdue\b|next"

OFFENCE = r"offen[cs]|\b(off|ofn|offn|offs)\b|recid|reoff|crime|incident|commit"
CHARGE = r"(?<!dis)charg|\bchg|\bchrg|arrest|\barr\b"
CONVICTION = r"convict|\bconv\b"
REOFFENDING = rf"{OFFENCE}|{CHARGE}|{CONVICTION}|\bevents?\b"
OFFENCE_TYPE = r"sexual|violen|theft|assault|drug|property|burglar|robber|fraud|felony|misdem|offen"
VIOLATION = r"violat|\bviol\b|\bvop\b|breach|technical|revo[ck]|recall|non ?complian|fail\w* to"
NO_OFFENCE = r"^(none|no|0)$|^no (new )?(off|reoff|recid|event|charge)|censor|transfer|deport"
TYPE = r"type|categor|kind|class|group|\b(cat|typ)\b"
DISPOSITION = r"dispos|\bdispo?\b|verdict|plea|status|result"
VERDICT = r"^convicted|guilty|dismiss|acquit|nolle|^stayed"
REVOCATION = r"revo[ck]|\brev\b|\brvk|recall|breach|violat|return\w* to (prison|custody)"
NEW_OFFENCE = r"(new|further|fresh) ?(off|charge|arrest|crim|conv|law|sent|fel|misd)|reoffen"
ENDING = (
    r"reason|\brsn\b|outcome|exit|disch|clos(ure|e|ing)|result|\b(end|term\w*) ?(type|c\w*de?|stat)"
)
EXIT = r"complet|graduat|drop|withdr[ae]|success|expel|terminated|expir|finished|quit"

STATUS = r"status|\bstate?\b|\bsts\b"
FORM_STATUS = (
    rf"^((form|as\w*t|record|doc\w*|workflow|approval|completion|review|eval\w*) ?)?"
    rf"({STATUS}|state)( ?(cd|code|desc|name))?$|complete$"
)
FLAG = r"\b(is|was|ind|indicator|flag|flg|fl|yn|form|record|assessment|asmt)\b"
_DONE = r"(final|finali[sz]ed|finished|completed?|approved|signed( off)?|locked|submitted|valid)"
VOID = r"^(?!(flag )?not ).*(\bvoid|delet|in error|^error|struck|expung)"
DRAFT = (
    r"^(flag )?(draft|cancel|test$|duplicate|invalid|abandon|supersed|reject)|^[dvipx]$"
    r"|in ?progress|^(not started|incomplete|pending|awaiting|open|started|partial|wip)"
    rf"|^un(sign|verif|finish|approv|submit)|^(flag )?not {_DONE}$|^survey (prev|test)|^spam"
)
FINISHED = (
    rf"^(flag )?{_DONE}$|^({_DONE}|closed|amended|verified|countersigned|authori[sz]ed)\b|^[fca]$"
)
HISTORIC = (
    r"^(?!(flag )?(not|non) ).*(histori|\bhist\b|pseudo|predat|pre ?(superv|index|order|sentence))"
    r"|^flag (prior|old|index)( off\w*)?$|^flag not new off|^(prior|index)( off\w*)?$"
)
SETTING = r"setting"
MERGE = r"merg|alias|retired|surviv|duplicate|supersed|replac|consolidat|\b(old|former|master)\b"
RETIRED = r"retired|old|former|alias|\bdup|prev|from\b|^was$|supersed|obsolete"
SURVIVING = r"surviv|new|master|current|primary|kep|keep|\b(in)?to\b|\bby\b|^now$"

CUSTODY = r"custod|\bcust\b|jail|gaol|prison|incarc|detention|remand|admi[ts]|\badm\b|booking"
HELD = rf"{CUSTODY}|detain|confine|institution|penitent|lock ?up|inmate"
ABSCONDED = r"abscon|\babsc?\b|at large|awol|warrant|escape|fugitive|whereabouts|\bual\b"
UNOBSERVED = (
    r"out ?of ?(state|county|area|juris|country|prov)|\boos\b|(other|another) (state|juris|prov)"
    r"|\b(icots|inter ?state|compact)\b(?!.*\bin(bound|coming)?\b)|transfer\w* out|deport|abroad"
    r"|overseas|elsewhere"
)
PROGRAMME = r"prog|\bpgm\b|treat|therap|course|group ?work"
CIRCUMSTANCE = r"employ|\bjobs?\b|housing|address|residen"
SUPERVISION = r"order|\bord\b|superv|\bsupv\b|probation|parole|licen[cs]e|episode|caseload"
IN_COMMUNITY = rf"{SUPERVISION}|^active|communit|field|street|reporting|^post "
PEOPLE = r"people|person|client|offender|cohort|demograph"

OFFICER = r"officer|supervisor|case ?(manager|worker)|agent|staff|\b(po|ofcr|offr)\b"
RATER = rf"rater|assess[oe]r|\bassr\b|worker|\bby\b|{OFFICER}"
OFFICE = r"office\b|region|district|branch|team|\bofc\b"
PRIVATE = r"name|note|comment|narrative|victim|address"
NAME = r"^name$|(first|last|sur|full|given|family|client|offender|person|user) ?name|note|comment"
INSTRUMENT = (
    r"^(\w+ )?(instrument|instr|tool|version|edition)( ?(name|type|cd|code|used))?$"
    r"|^(scale|measure|form)$|^(scale|measure|form|assessment|asmt|test) ?(name|type)$"
)
VERSION = r"\b(v|ver|version|mk|edition) ?\d"
OCCASION = r"initial|re ?assess|review|annual|intake|discharge|baseline|follow|exit|routine|final"
ITEM = r"item|question|\bq(st)?n?\b|section|domain|factor"
NOT_APPLICABLE = r"^(not applicable|does not apply|n a$)"
LEVEL = r"level|\blvl\b|band|tier|(risk|superv\w*) ?(cat|class|group|rating)"
FINAL = r"final|overr|\bovr|assigned|adjusted|approved|actual"
TOTAL = r"total|score|\b(tot|ttl|sum|scr|raw|sc\d)\b"
KNOWN_SCALE = r"stable|acute|static|draor|\blsi|ls ?cmi|sotips|\bvrs|saprof"
SCORE = rf"{TOTAL}|{KNOWN_SCALE}|decile|risk|protective"
NOT_A_SCORE = r"\b(age|year|version|wave|visit|count|zip|phone|code)\b"
PROTECTIVE = r"protect|strength|saprof"
FILLER = (
    rf"{_WHO}|probationer|parolee|order|case|of|the|to|by|in|on|for|due|while|during|is|has"
    r"|natural|causes?|custody|prison|supervision|technical|closed|ended|terminated"
)
"""Words that name nobody, and that surround the telling one in a status or a reason."""
BOOKKEEPING = (
    r"^(progress|duration in seconds|response id|ip address)$|^(recipient|location l|redcap)"
)
"""What Qualtrics and REDCap add to every export."""

_RANKS = {
    r"very high|extreme|intensive|^max|well above|severe|always": 8,
    r"very low|^min|^admin|well below": 1,
    r"low (to )?(mod|med)|^(mod|med)\w* (to )?low": 3,
    r"(mod|med)\w* (to )?high|high (mod|med)": 5,
    r"^(no|n|none|never|not|absent|false)\b": 0,
    r"^lo|below|slight|mild|rare|^l$": 2,
    r"^hi|above|considerable|definite|major|often|^yes|^present|^true|significant|^[yh]$": 6,
    r"^(mod|med|av|some|part|possibl|maybe|m$)": 4,
}
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii"]


def plain(text: str) -> str:
    """In lower case, with a space between words: "LSIRScore" gives "lsir score"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return re.sub(r"([^\w#]|_)+", " ", spaced).strip().lower()


def says(text: str, pattern: str) -> bool:
    return bool(re.search(pattern, plain(text)))


def any_says(texts: Iterable[str], pattern: str) -> bool:
    return any(says(text, pattern) for text in texts)


def ranks(texts: Collection[str]) -> dict[str, float]:
    """Each one's place from 0, if all are words such as low, moderate and high, or no and yes."""
    rank = {text: next((r for p, r in _RANKS.items() if says(text, p)), -1) for text in texts}
    order = sorted({*rank.values()})
    known = len(order) > 1 and order[0] >= 0
    return {text: order.index(rank[text]) for text in sorted(rank, key=rank.__getitem__) if known}


def numerals(texts: Collection[str]) -> dict[str, float]:
    """Each one's number, if all have one, such as "Tier 2" or "IVa". A letter adds a fraction."""
    found = {}
    for text in texts:
        if not (m := re.search(rf"(\d+|\b(?:{'|'.join(_ROMAN)})) ?([a-c]?)\b", text.lower())):
            return {}
        number = _ROMAN.index(m[1]) + 1 if m[1] in _ROMAN else int(m[1])
        found[text] = number + " abc".index(m[2]) / 10
    return found


def quoted(value: object) -> str:
    """As TOML. JSON's quoting is TOML's too, and keeps a header from breaking out of its line."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{quoted(k)} = {v:g}' for k, v in value.items())} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def key(name: str) -> str:
    """A bare TOML key."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_") or "score"


def unused_key(name: str, taken: Container[str]) -> str:
    """A key for a scale or a period that no other has, and that does not begin with a digit."""
    base = re.sub(r"^(?=\d)", "file_", key(name))
    numbered = (f"{base}_{number}" for number in itertools.count(2))
    return next(option for option in itertools.chain([base], numbered) if option not in taken)
