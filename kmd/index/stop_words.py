"""Words that shape a question and say nothing of its subject, as `words.split` spells them.

Rarity already discounts the common words of any language. Question words need a list: they are rare in
pages, so they would count the most. Those that are also English or technical words are left out.
"""

_ENGLISH = """
a about after all also am an and any anyone anything are aren as at be because been before being between
both but by can could d did didn do does doesn doing don during each for from had has have having he her
hers him his how i if in into is isn it its just ll m many may me might more most much must my no nor not
of on or other our ours please re s shall she should so some such t than that the their theirs them then
there these they this those to too us ve very was wasn we were what when where whether which while who whom
whose why will with would you your yours use used uses using
"""
_OTHERS = """
wie wer wen wem wessen wo wann warum wieso weshalb welche welcher welches welchen welchem wofur womit
wodurch woher wohin viele viel der das dem ein eine einer eines einem einen und ist sind wurde wurden wird
werden von zu zum zur im fur auf wir ich
que quien quienes cual cuales cuando donde como cuanto cuanta cuantos cuantas por el los las una fue
qui quoi quel quelle quels quelles quand pourquoi combien le les une nous
quem qual quais quando onde quanto quantos quantas porque che cosa quale quali quanti quante perche
wat welke waar wanneer waarom hoe hoeveel het een vad vilken vilka varfor hvad hvem hvor hvorfor hvordan
cine unde cand cati kto jak jaki jaka jakie ktory ktora ktore gdzie kiedy dlaczego czy
hangi hangisi nedir neden nerede nasil kac kimdir apa siapa kapan bagaimana mengapa berapa nao nhieu
что кто где когда как какои какая какое какие какого каких каком какую каким каков какова почему зачем
сколько чем ли що хто коли як якии чому скільки
τι ποιοσ ποια ποιο ποιοι ποιεσ ποιον ποτε που πωσ γιατι ποσο ποσα ποσοι ποσεσ
ما ماذا متي اين كيف لماذا كم هل هو هي מה מי מתי איפה איך למה כמה
क्या कौन कब कहाँ कहां कैसे क्यों किस किसने किसे कितने कितना कितनी
"""
STOP_WORDS = frozenset((_ENGLISH + _OTHERS).split())

# Where there are no spaces, these are cut out of the text as typed. A longer one precedes any that it holds.
UNSPACED_QUESTION_WORDS = """
为什么 為什麼 是什么 是什麼 什么 什麼 怎么样 怎么 怎麼 怎样 如何 哪些 哪个 哪里 哪 多少 是否 请问 吗 嗎 谁 誰
ですか ますか でしょうか どのように どうして どうやって なぜ どこ どれ どんな
무엇인가요 무엇인가 무엇입니까 무엇 누구인가 누구 어디 언제 어떻게 어떤
อะไร อย่างไร ทำไม เมื่อไหร่ เมื่อไร เมื่อใด ที่ไหน เท่าไหร่ เท่าไร เท่าใด ใคร หรือไม่
""".split()  # noqa: SIM905
