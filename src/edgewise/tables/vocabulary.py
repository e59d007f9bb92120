"""What the usual headings of network tables mean. Each pattern must match a whole heading."""

import re
from functools import lru_cache
from itertools import zip_longest

_ENDS = (
    "source|src|target|tgt|dst|dest|destination|origin|from|to|node|vertex|sender|receiver|"
    "recipient|ego|alter|head|tail|row|col|column|pre|post|presynaptic|postsynaptic|citing|cited|"
    "predator|prey|consumer|resource|follower|followee|exporter|importer|parent|child|winner|"
    "loser|interactor|gene|protein|character"
)
_ROW_SIDE = "user|customer|plant|flower|host|author|actor|person|student|member|lower|drug"
_COLUMN_SIDE = (
    "item|movie|film|product|book|song|artist|pollinator|visitor|insect|animal|bee|bird|"
    "frugivore|disperser|herbivore|parasite|parasitoid|paper|event|course|group|higher|disease"
)
_QUALIFIERS = r"(?: ?(?:node|id|name|label|species|sp|taxon|code|index|[12ab]))*"


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(f"(?:{text})")


END = _pattern(
    f"(?:{_ENDS})s?{_QUALIFIERS}|(?:id|name|species|sp|person|author|user) ?[12ab]|"
    "level [01]|var[12]|(?:from|to|source|target) ?(?:node|vertex) ?(?:id)?"
)
NUMBERED_SPECIES = _pattern("(?:species|sp) ?[12ab]")
"""Over names these are the ends of links, but over numbers they are the columns of a matrix."""
BARE_END = _pattern(f"(?:{_ENDS})s?")
SOURCE = _pattern("source|src|origin|from|sender|ego")
TARGET = _pattern(
    f"(?:target|tgt|dst|dest|destination|to|receiver|recipient|alter|col|column){_QUALIFIERS}"
)
DIRECTED = _pattern(
    f"(?:origin|sender|winner|exporter|importer|predator|prey|citing|follower)s?{_QUALIFIERS}"
)
"""Unlike source and from, these are not used for links that have no direction."""
NODES = _pattern(f"(?:{_ENDS}|{_ROW_SIDE}|{_COLUMN_SIDE}|species|sp|taxon|name)s?")
GENUS = _pattern("(?:.* )?genus(?: .*)?")
CODE = _pattern(r"(?:.* )?(?:id|no|nr|code|key) ?\d?")
ROW_SIDE = _pattern(f"(?:{_ROW_SIDE})s?{_QUALIFIERS}")
COLUMN_SIDE = _pattern(f"(?:{_COLUMN_SIDE})s?{_QUALIFIERS}")
NO_SIDE = _pattern(
    "(?:row|col|column|source|target|src|tgt|dst|from|to|node|vertex|var|v|unnamed 0|)s?"
    + _QUALIFIERS
)
"""Headings that say nothing of what the nodes are."""
WEIGHT = _pattern(
    r"(?:.* )?(?:weight|count|freq|frequency|visit|rating|strength|interaction)s?|"
    r"w|n|value|score|amount|abundance|(?:number|num|no|n) of (?:visit|interaction).*"
)
TIME = _pattern(r"(?:.* )?(?:time|timestamp|date|datetime|year|month|week|day|hour)|t|ts")
SURVEY = _pattern(r"(?:.* )?(?:date|day|night)|date .*|survey(?: id)?")
SERIAL = _pattern(r"|id|no|nr|num|number|index|code|unnamed 0|.* id")
LABEL = _pattern(
    f"{SERIAL.pattern}|(?:name|label|species|taxon|taxa|site|plot|sample|node|region|subject|"
    f"{_ROW_SIDE}|{_COLUMN_SIDE})s?{_QUALIFIERS}"
)
DESCRIPTOR = _pattern(
    f"{TIME.pattern}|{SERIAL.pattern}|site|plot|round|transect|replicate|treatment|network|"
    "lat|latitude|lon|long|longitude|elevation|altitude"
)
TOTAL = _pattern(
    r"(?:(?:grand|row|col|column|sub) ?)?(?:total|sum)s?|totals? .*|.* totals?|sum of .*|"
    r"totale|totaal|totaux|summe|suma|soma|somme|gesamt|gesamtergebnis|totalt|summa|eindtotaal"
)
PERHAPS_TOTAL = _pattern("|all|tot|margin|degree|n|σ")  # noqa: RUF001
_SAMPLED = (
    "(?:flower|floral|fruit|plant|host|bird|visit|sample|individual|dropping|obs|observation|"
    "hour|specimen|record|capture|census|transect)(?:e?s)?"
)
EFFORT = _pattern(
    f"(?:numbers?|num|no|nr|n) ?{_SAMPLED}(?: [a-z]+)?|samples|cover|body mass|"
    f"{_SAMPLED} (?:numbers?|counts?|units|crop|density|cover|frequency|sample size)|"
    r".+ (?:captured|analy[sz]ed|surveyed|dissected)|abundancia|abondance|percent(?:age)?|"
    r"(?:total )?(?:numbers?|num|no|nr|n|frequency|frequencies|freq|abundance|hours) of .+|"
    r"(?:.+ )?(?:abundances?|effort)|frequency|sample size|.+ (?:sampled|examined|observed)|"
    r"(?:observation|sampling) (?:time|hours|minutes)|"
    r"indiv(?:idual)?s?|mean|average|(?:species )?richness"
)


@lru_cache(maxsize=4096)
def means(pattern: re.Pattern[str], heading: str) -> bool:
    """Whether the heading fits the pattern, whatever its case, punctuation and (units)."""
    return not heading.isdecimal() and pattern.fullmatch(_plain(heading)) is not None


@lru_cache(maxsize=4096)
def _plain(heading: str) -> str:
    words = re.sub(r"(?<=.)\(.*\)$", "", heading[:100].replace("# ", "number "))
    return re.sub(r"[\W_]+", " ", words).strip().lower()


def words_in(heading: str) -> list[str]:
    return [x.lower() for x in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", heading[:100])]


def mentions(pattern: re.Pattern[str], heading: str) -> bool:
    """Whether the heading fits the pattern, or one of its words does."""
    return any(means(pattern, x) for x in (heading, *words_in(heading)))


def difference(first: str, second: str) -> list[str]:
    """The words in which two headings differ, if each has just one of its own."""
    odd = [x for x in zip_longest(words_in(first), words_in(second)) if x[0] != x[1]]
    return list(odd[0]) if len(odd) == 1 and all(odd[0]) else []


def from_and_to(first: str, second: str) -> bool:
    """Whether two headings differ only as taxon_from and taxon_to do."""
    odd = difference(first, second)
    return all(any(means(pattern, word) for word in odd) for pattern in (SOURCE, TARGET))


def names_an_end(heading: str) -> bool:
    """Whether a column with this heading holds one end of each link."""
    return any(means(pattern, heading) for pattern in (END, ROW_SIDE, COLUMN_SIDE))


def name_two_sides(first: str, second: str) -> bool:
    """Whether two headings name different sorts of node, as user and item do."""
    pairs = ((first, second), (second, first))
    return any(means(ROW_SIDE, a) and means(COLUMN_SIDE, b) for a, b in pairs)
