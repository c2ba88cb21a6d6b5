"""The words that say what a column or a part of a name is.

A word can prove that samples are replicates, or that a number is a time. No word is needed to
prove a condition: whatever else tells samples apart is one.
"""

import re
from enum import Enum, auto

MINUTE, HOUR, DAY, WEEK, MONTH, YEAR = 60, 3600, 86_400, 604_800, 2_629_800, 31_557_600

#: Each unit's name, its seconds and its spellings. 'hpf' is hours post fertilisation.
UNITS = (
    ("s", 1, "seconds?|secs?|sekunden?|sek|s"),
    ("min", MINUTE, "minute[ns]?|mins?|mn|m|'"),
    ("h", HOUR, "hours?|hrs?|stunden?|std|hp[a-z]|ha[ifst]|h|zt|ct"),
    ("d", DAY, "days?|tagen?|tag|dp[a-z]|da[fipgst]|div|d"),
    ("weeks", WEEK, "weeks?|wochen?|wks?|wp[a-z]|pcw|w"),
    ("months", MONTH, "months?|mos?"),
    ("years", YEAR, "years?|yrs?|y"),
)
SECONDS = {name: seconds for name, seconds, _ in UNITS}

SAMPLE_NAMES = ("sample", "samples", "sampleid", "samplename", "variable")

ORGANISMS = ("mouse", "rat", "animal", "plant")
_INDIVIDUALS = "donor|subject|patient|participant|volunteer|individual|" + "|".join(ORGANISMS)
_BATCHES = "batch|lane|run|plate|flowcell|block|cage|litter|flask|chip|array|slide|pool|trial"
_REPLICATE = r"(?:bio(?:logical)?|tech(?:nical)?)?[ _.-]?rep(?:licate|lica|eat|l)?"
_WORD_START = r"(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"

#: 'rep2', 'R2': with these in the names, no other number in them counts replicates.
REPLICATE_MARK = re.compile(
    rf"(?:{_REPLICATE}[ _.#-]?\d+|{_WORD_START}(?:{_REPLICATE}[ _.#-]?[a-z]"
    r"|(?:[bt]?r|bio|tech)\d\d?))(?![a-z\d])",
    re.IGNORECASE,
)
#: Parts of a name that differ between replicates: individuals, batches, accessions, file types.
INCIDENTAL_MARK = re.compile(
    rf"{_WORD_START}(?:(?:{_INDIVIDUALS}|{_BATCHES}|exp|expt|experiment|set)"
    r"[ _.#-]?(?:\d+[a-z]?|(?-i:[A-Z]))"
    r"|(?:gsm|[sed]r[rxs]|sam[ned]a?)\d+|l00\d|(?=[a-f]*\d)[\da-f]{32}|[\da-f]{8}-[\da-f-]{27})"
    r"(?![a-z\d])|\.\.\.\d+$|(?:\.(?:bam|sam|cram|cel|txt|tsv|csv|fastq|fq|raw|mzml|gz))+$",
    re.IGNORECASE,
)

#: 'WT1, WT2' are replicates, and 'drug_1, drug_2' are not.
CONTROL = re.compile(r"wt|wildtype|ctrl?|ctl|control|con|mock|untreated|vehicle|veh|dmso|sample")
FACTOR = re.compile(
    r"cond(ition)?|treat(ment)?|trt|genotype|strain|tissue|organ|line|clone|type|group|arm|drug"
    r"|dose|conc(entration)?|agent|compound|infection|medium|media|diet|stimul\w+|temp(erature)?"
    r"|mut(ant)?|level|ph|moi|sex|gender|s[hig](rna)?|grna|guide|construct"
)
#: The numbers after these count things.
COUNTED = re.compile(
    r"sample|lib|library|cell|gene|g|probe|feature|col|column|v|var|unnamed|well|pc|tumou?r|normal"
    rf"|case|{CONTROL.pattern}"
)
#: Columns that differ in one of these hold different quantities, and not different samples.
QUANTITY = re.compile(
    r"tpm|[fr]pkm|cpm|counts?|reads|intensity|lfq|ibaq|peptides|coverage|mean|average|avg|median"
    r"|stdev|stderr|[pq]val(ue)?|padj|fdr|log2?fc|log2foldchange|detection|normali[sz]ed|scaled"
)
SPREAD = re.compile(r"sd|se|sem|std|err|error|cv|p|call")


class Role(Enum):
    """What a column of a sample sheet is, as far as its name tells."""

    UNIT = auto()
    TIME = auto()
    STAGE = auto()  #: the time, unless another column is
    AGE = auto()  #: the time, if nothing else is
    DATE = auto()  #: likewise; otherwise a batch
    REPLICATE = auto()
    TECHNICAL = auto()  #: batches, files and measurements, in which replicates may differ
    REMARK = auto()  #: free text, or a name for a stretch of the course
    CONDITION = auto()
    UNKNOWN = auto()


_SUFFIX = r"( (id|no|nr|num|number|name|code|\d))*$"
_BATCH_NAME = rf"({_BATCHES}|flow cell|well|barcode|index|accession|md5|url|path){_SUFFIX}"
_LAB_WORK = r"seq\w*|[rd]na|lib|library|extraction|prep\w*|pcr|scan|hyb\w*|sample|exp\w*|array"
#: The first that is found among the name's words decides.
_ROLES = (
    (Role.UNIT, r"units?$"),
    (Role.UNKNOWN, rf"per ({_INDIVIDUALS}|{_BATCHES}|well)"),  # 'cells per well' is an amount
    (Role.REPLICATE, rf"((bio|tech)?rep(s|l|licates?|lica|eat)?|{_INDIVIDUALS})(id)?{_SUFFIX}"),
    (Role.TECHNICAL, _BATCH_NAME),
    (Role.AGE, "age"),
    (Role.DATE, "date"),
    (
        Role.TIME,
        r"(pseudo|sampl\w+|harvest|exposure|treatment|culture|\w+tion)?time(s|points?)?|zeit(punkt)?"
        r"|^t$|^t (h|d|s)$|tp|zt|^ct$|duration|hours?|hrs?|minutes?|mins?"
        r"|days?(?! length)|weeks?|months?|[hdw]p[a-z]|da[fip]",
    ),
    (Role.STAGE, r"(dev\w*)?stage"),
    (
        Role.TECHNICAL,
        r"rin|rqn|fastq\d?|bam|instrument|operator|technician|strandedness|layout|reads|bases|bytes"
        r"|spots|len|mapped|mapping|aligned|(seq\w*|read) depth"
        r"|(lib|library) ?size|(size|norm) ?factors?"
        r"|(rna|dna|library) (conc\w*|yield|quality|integrity)|n (genes|counts)|mito|bmi",
    ),
    (Role.REMARK, r"notes?|comments?|remarks?|description|source name|phase|light|cycle"),
    (Role.CONDITION, rf"({FACTOR.pattern})s?"),
)


def words(name: str) -> list[str]:
    """'RNA batchID' has the words rna, batch and id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def role(name: str) -> Role:
    text = " ".join(word for word in words(name) if word not in ("ch1", "ch2"))
    found = (role for role, pattern in _ROLES if re.search(rf"\b(?:{pattern})\b", text))
    return next(found, Role.UNKNOWN)


def only_ends_like_a_batch(name: str) -> bool:
    """True of 'coated well' and 'fed batch'; false of 'well', 'plate well' and 'RNA batch'."""
    text = " ".join(words(name))
    ending = re.search(rf"\b{_BATCH_NAME}", text)
    before = text[: ending.start()].split() if ending else []
    return not all(re.fullmatch(f"{_LAB_WORK}|{_BATCHES}", word) for word in before)


def unit_named(word: str) -> str:
    """'h' for 'hrs', and '' for a word that is no unit."""
    found = (name for name, _, spellings in UNITS if re.fullmatch(spellings, word.lower()))
    return next(found, "")
