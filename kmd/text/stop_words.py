"""Words that shape a question and say nothing of its subject, as `words.split` spells them.

Rarity discounts the common words of any language, but only in a large vault. And question words are rare in
pages, so they would count the most.
"""

import re

from kmd.text import words

_ENGLISH = """
a about after all also am an and any anyone anything are aren as at be because been before being between
both but by can could d did didn do does doesn doing don during each for from had has have having he her
hers him his how i if in into is isn it its just ll m many may me might more most much must my no nor not
of on or other our ours please re s shall she should so some such t than that the their theirs them then
there these they this those to too us ve very was wasn we were what when where whether which while who whom
whose why will with would you your yours use used uses using
"""
# A question's own wording, which the page that answers it need not share.
_FRAMING = """
choose chose chosen decide decided describe described currently exactly explain explained find get gets got
happen happened happens handle handled handles know known long mean means need needed needs often pick picked
possible supposed tell want way ways work works
"""
# What people say to a coding agent whatever the subject.
_CHATTER = """
add again ahead bit broken bug bugs change changes check clean code commit continue create done error errors
explain fail failing fails file files find fine finish fix function give go going good great hello help hey hi
implement keep let lets look looks make need needs new next nice now ok okay please proceed push quick
refactor remove rename right run see show something start step stop sure tell test tests thank thanks thing
things think try undo update use want way work working works write wrong yeah yep yes
"""
# A paragraph for each language. Before the bar are its question words, which no query keeps. After it is its
# grammar, which only a query in that language loses: `die`, `van` and `para` mean something elsewhere.
_OTHERS = """
wie wer wen wem wessen wo wann warum wieso weshalb welche welcher welches welchen welchem wofur womit wodurch
woher wohin worauf woraus worin wovon wozu viele viel | was der die das dem den des ein eine einer eines einem
einen und oder ist sind war waren wurde wurden wird werden hat haben hatte hatten kann konnen muss soll von
vom zu zum zur im in am an fur auf aus bei beim mit nach uber um als dass sich es er sie wir ich man unser
unsere sein seine seiner ihr ihre nicht gibt dafur diese dieser dieses durch

que quien quienes cual cuales cuando donde como cuanto cuanta cuantos cuantas | por para el la lo los las un
una unos unas de del al a en con y o es son era fue fueron esta estan ha han hay se su sus nuestro nuestra
este esto sobre no puede tiene

qui quoi quel quelle quels quelles quand pourquoi combien | que qu comment ou le la les l un une de des du d
au aux a et est sont etait ete ont ce ces cette se en dans pour par sur avec il ils elle on nous je notre nos
son sa ses ne pas t y

quem qual quais quando onde quanto quantos quantas porque | que como o os a as um uma de do da dos das em no
na nos nas ao por para com e ou foi sao era esta se seu sua nosso nossa nao tem

che cosa quale quali quanti quante perche | chi come dove quando qual il lo la i gli le l un una di del della
dei delle a al alla da in nel nella con per su e o sono era ha hanno si ci non nostro nostra

wat welke welk waar wanneer waarom hoeveel | wie hoe de het een van en of is zijn was werd wordt worden heeft
hebben in op te voor met aan bij dat die dit er we wij ik onze niet

vilken vilka vilket varfor hvad hva hvem hvor hvorfor hvordan hvilken hvilke | vad vem nar hur var en ett et
den det de och og ar er har av af pa i till til for med som att at vi jag jeg inte ikke

unde cand cati cate | cine ce care cum cat este sunt era fost a au de din in la cu pe pentru si sau un o al
ale lui se nu

kto jak jaki jaka jakie ktory ktora ktore gdzie kiedy dlaczego czy | co ile jest sa byl byla w z na do od o i
lub sie to dla przez nie

hangi hangisi nedir neden nerede nasil kac kimdir | ne kim zaman kadar bir bu ve veya ile icin mi mu da de nin
olarak olan

siapa kapan bagaimana mengapa berapa | apa apakah mana yang di ke dari dan atau untuk dengan ini itu adalah
kita kami pada tidak

nao nhieu |

что кто где когда как какои какая какое какие какого каких каком какую каким каков какова каковы почему зачем
сколько чем ли що хто коли як якии чому скільки | в во на с со к по из от до для за о об у и или а не это был
была было были есть мы я он она они его ее их наш при

τι ποιοσ ποια ποιο ποιοι ποιεσ ποιον ποτε που πωσ γιατι ποσο ποσα ποσοι ποσεσ | ο η το οι τα του τησ των τον
την τη τουσ τισ σε στο στη στην στον στα απο για με και ειναι ηταν να ενα μια δεν

ما ماذا متي اين كيف لماذا كم هل هو هي | من في علي عن الي مع ان او كان كانت تي ذي هذا هذه تم اي

מה מי מתי איפה איך למה כמה | של את על עם זה זו הוא היא אנחנו יש לא או

क्या कौन कब कहाँ कहां कैसे क्यों किस किसने किसे कितने कितना कितनी | का की के को में से पर ने और या है हैं था थी थे
एक यह वह हम लिए सा सी गया किया
"""
_LANGUAGES = [paragraph.partition("|") for paragraph in _OTHERS.split("\n\n")]
_ENGLISH_WORDS = frozenset(_ENGLISH.split())

STOP_WORDS = _ENGLISH_WORDS.union(*(asking.split() for asking, _, _ in _LANGUAGES))
FRAMING_WORDS = frozenset(_FRAMING.split())
CHATTER_WORDS = frozenset(_CHATTER.split())

# Where there are no spaces, these are cut out of the text as typed. A longer one precedes any that it holds.
_UNSPACED_QUESTION_WORDS = """
为什么 為什麼 是什么 是什麼 什么 什麼 怎么样 怎么 怎麼 怎样 如何 哪些 哪个 哪里 哪
多少 多久 是否 请问 吗 嗎 谁 誰
ですか ますか でしょうか どのように どのくらい どうして どうやって なぜ どこ どれ どんな
무엇인가요 무엇인가 무엇입니까 무엇을 무엇 누구인가 누구 누가 어디에서 어디에 어디 언제 어떻게 어떤 얼마나
อะไร อย่างไร ทำไม เมื่อไหร่ เมื่อไร เมื่อใด ที่ไหน เท่าไหร่ เท่าไร เท่าใด ใคร หรือไม่
"""
# Without their tones, Vietnamese words of substance are spelled like the grammar of many languages.
_VIETNAMESE_LETTER = "[ơư\u1ea0-\u1ef9]"
_KOREAN_ENDING = (
    r"(?<=\w\w)(?:[은는이가을를의에와과]|에서|에게|으로|[하되했]나요|인가요?|[합입됩]니까|할까요)\b"
)


def grammar_of(query: str) -> frozenset[str]:
    """Return the grammar words of the query's language: none for English, or when in doubt."""
    distinct = set(words.split(query))
    if len(distinct) < 3 or (not query.isascii() and re.search(_VIETNAMESE_LETTER, query)):
        return frozenset()
    languages = (frozenset(f"{asking} {grammar}".split()) for asking, _, grammar in _LANGUAGES)
    likeliest = max(languages, key=lambda language: len(language & distinct))
    return likeliest if len(likeliest & distinct) > max(1, len(_ENGLISH_WORDS & distinct)) else frozenset()


def without_unspaced_grammar(text: str) -> str:
    """Replace each question word or Korean particle with a stop word, so its neighbours are no pair."""
    if max(text, default="") < "\u0e00":
        return text
    for word in _UNSPACED_QUESTION_WORDS.split():
        text = text.replace(word, " the ")
    return re.sub(_KOREAN_ENDING, " the ", text)
