"""Words such as "the" and "and", which a person would not point to as a sign of a topic.

A text's language is taken to be the one whose list it has the most words of, since "die" and "pain" are not function
words in English. Negations are in no list.
"""

from functools import cache

import numpy as np

from topicset.core.rows import Flags, Integers
from topicset.features.text.characters import folds
from topicset.features.text.tokenizer import Hashes, encode, tokenize

_LISTS = {
    "English": """a about after all also am an and any are as at be because been before being both but by could d did
        do does doing each for from had has have having he her here hers him his how i if im in into is it its ive
        just ll m me might mine must my of on only or other our ours re s shall she should so some such t than that
        the their them then there these they this those through to too until us ve very was we were what when where
        which while who whom whose why will with would you your yours can may said please hi hello dear thanks""",
    "German": """aber als am an auch auf aus bei bin bis das dass dem den der des die du ein eine einem einen einer er
        es für habe haben hat ich ihr ihre im in ist kann mein meine meinem meinen meiner mich mir mit nach noch oder
        sich sie sind so um und uns vom von vor war was wenn werden wie wir wird wurde zu zum zur""",
    "French": """a à ai au aux avec avez c ce ces cette comme d dans de des du elle en est et été être il ils j je l
        la le les leur lui m ma mais me mes moi mon nous on ont ou où par pour qu que qui s sa se ses son sont suis
        sur un une vos votre vous y""",
    "Spanish": """a al como con cuando de del donde el ella en es esta está este fue ha han he la las le lo los me mi
        mis muy nos o para pero por porque que qué se si su sus te tu un una y ya yo""",
    "Italian": """a al alla anche che ci come con da dal dei del della di e è gli ha ho i il in io l la le lo ma mi
        mia mio nel nella o per questo se si sono su un una""",
    "Portuguese": """a ao as com como da das de do dos e é ela ele em está eu foi mas me meu minha na nas no nos o os
        ou para pela pelo por que se seu sua um uma""",
    "Dutch": """aan als bij dan dat de deze die dit door een en er heb heeft het hij ik in is je kan maar me met mij
        mijn naar nog of om ook op te u uit uw van voor was wat we wordt ze zijn""",
    "Swedish": """att av de den det du där efter eller en ett från för han har hon hur i jag kan med men mig min mina
        mitt ni när och om på sig som så till vad var vi är""",
    "Finnish": """että hän ja joka jos jotka kanssa kuin kun mikä minä missä mistä miten mitä mutta myös ne niin ole
        olen oli olisi olla on onko ovat se sekä sen siitä sitä tai tämä tämän vai voi""",
}


def are_function_words(words: Hashes, bounds: Integers) -> Flags:
    """Which words are function words in the language of their text. Text i has `words[bounds[i]:bounds[i + 1]]`."""
    hashes, membership = _table()
    positions = np.minimum(np.searchsorted(hashes, words), len(hashes) - 1)
    listed = np.flatnonzero(hashes[positions] == words)
    texts = np.searchsorted(bounds, listed, "right") - 1
    in_language = membership[positions[listed]]
    votes = [np.bincount(texts, column, len(bounds)) for column in in_language.T]
    flags = np.zeros(len(words), np.bool_)
    flags[listed] = in_language[np.arange(len(listed)), np.argmax(votes, axis=0)[texts]]
    return flags


@cache
def _table() -> tuple[Hashes, Flags]:
    """The words' hashes, sorted; and words x languages."""
    tokens = tokenize(encode(list(_LISTS.values())), folds(), 0)
    hashes, positions = np.unique(tokens.hashes, return_inverse=True)
    membership = np.zeros((len(hashes), len(_LISTS)), np.bool_)
    membership[positions, np.repeat(np.arange(len(_LISTS)), np.diff(tokens.starts))] = True
    return hashes, membership
