"""The words of the demo grammar, grouped so that any permitted combination makes sense."""

from typing import NamedTuple


class Noun(NamedTuple):
    en: str
    en_plural: str
    gender: str  # m, f or n
    de: str
    de_plural: str
    adjectives: list[tuple[str, str]]


class Verb(NamedTuple):
    en: str
    en_singular: str
    de: str  # the infinitive, which is also the plural form
    de_singular: str
    subjects: list[Noun]
    objects: list[Noun]
    takes_recipient: bool


def pairs(table: str) -> list[tuple[str, str]]:
    return [(en, de) for en, de in (row.split("=") for row in table.split(", "))]


def nouns(table: str, adjectives: str) -> list[Noun]:
    return [Noun(*row.split(), pairs(adjectives)) for row in table.split(",")]


def verbs(
    table: str, subjects: list[Noun], objects: list[Noun], takes_recipient: bool = False
) -> list[Verb]:
    return [Verb(*row.split(), subjects, objects, takes_recipient) for row in table.split(",")]


ADULTS = nouns(
    """man men m Mann Männer, woman women f Frau Frauen, teacher teachers m Lehrer Lehrer,
    doctor doctors m Arzt Ärzte, nun nuns f Nonne Nonnen, lady ladies f Dame Damen""",
    "old=alt, young=jung, friendly=freundlich, nice=nett",
)
CHILDREN = nouns(
    "child children n Kind Kinder, girl girls n Mädchen Mädchen, boy boys m Junge Jungen",
    "small=klein, clever=klug, friendly=freundlich, nice=nett",
)
ANIMALS = nouns(
    """dog dogs m Hund Hunde, cat cats f Katze Katzen, horse horses n Pferd Pferde,
    goat goats f Ziege Ziegen""",
    "small=klein, big=groß, old=alt, black=schwarz, white=weiß, brown=braun",
)
TEXTS = nouns(
    """book books n Buch Bücher, letter letters m Brief Briefe,
    story stories f Geschichte Geschichten, poem poems n Gedicht Gedichte""",
    "long=lang, short=kurz, new=neu, interesting=interessant",
)
FOOD = nouns(
    """apple apples m Apfel Äpfel, banana bananas f Banane Bananen, egg eggs n Ei Eier,
    orange oranges f Orange Orangen""",
    "small=klein, big=groß, fresh=frisch",
)
COLOURS = "red=rot, blue=blau, green=grün, black=schwarz, white=weiß, new=neu, old=alt"
THINGS = nouns(
    """ball balls m Ball Bälle, bag bags f Tasche Taschen, hat hats m Hut Hüte,
    shirt shirts n Hemd Hemden, jacket jackets f Jacke Jacken""",
    COLOURS,
)
VEHICLES = nouns("bicycle bicycles n Fahrrad Fahrräder, car cars n Auto Autos", COLOURS)
PEOPLE = ADULTS + CHILDREN
ANIMATE = PEOPLE + ANIMALS
WEAK_NOUNS = {"Junge"}  # these take -n in every case but the nominative singular

VERBS = [
    *verbs("sleep sleeps schlafen schläft, play plays spielen spielt", ANIMATE, []),
    *verbs("wait waits warten wartet, sing sings singen singt", PEOPLE, []),
    *verbs("dance dances tanzen tanzt, work works arbeiten arbeitet", ADULTS, []),
    *verbs("see sees sehen sieht, hear hears hören hört", ANIMATE, ANIMATE),
    *verbs("visit visits besuchen besucht", PEOPLE, PEOPLE),
    *verbs("feed feeds füttern füttert", PEOPLE, ANIMALS),
    *verbs("read reads lesen liest, write writes schreiben schreibt", PEOPLE, TEXTS),
    *verbs("eat eats essen isst", PEOPLE, FOOD),
    *verbs("buy buys kaufen kauft, sell sells verkaufen verkauft", ADULTS, THINGS + VEHICLES),
    *verbs("repair repairs reparieren repariert", ADULTS, VEHICLES),
    *verbs("give gives geben gibt, bring brings bringen bringt", PEOPLE, THINGS + FOOD, True),
    *verbs("show shows zeigen zeigt", PEOPLE, THINGS + TEXTS, True),
]
# English singular and plural, then German singular and plural.
MODALS = [
    ("can", "can", "kann", "können"),
    ("must", "must", "muss", "müssen"),
    ("wants to", "want to", "will", "wollen"),
]
PLACES = pairs(
    "in the park=im Park, in the garden=im Garten, on the beach=am Strand, by the lake=am See, "
    "behind the house=hinter dem Haus, in front of the school=vor der Schule, "
    "under a tree=unter einem Baum, next to a church=neben einer Kirche"
)
# Habitual adverbs only: "today" or "now" would call for the English progressive.
ADVERBS = pairs("sometimes=manchmal, usually=meistens, on Sundays=sonntags, in the evening=abends")
# What can explain a verb in a "because" clause.
REASONS = {
    "sleep": ("tired", "müde"),
    "eat": ("hungry", "hungrig"),
    "sing": ("happy", "glücklich"),
    "dance": ("happy", "glücklich"),
    "buy": ("rich", "reich"),
    "sell": ("poor", "arm"),
    "read": ("curious", "neugierig"),
}
