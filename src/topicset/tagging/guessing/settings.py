"""The constants of guessing. docs/benchmarks.md shows what each step earns."""

# How much is guessed
MOST_UNTAGGED = 50_000  # more are sampled
MOST_TAGGED = 20_000  # with more, untagged texts have little to add
MOST_SCORES = 20_000_000  # texts x topics

# The neighbour graph
NEIGHBOURS = 10
BLOCK = 16_000  # texts among which neighbours are sought, so that time grows linearly
WORD_SIMILARITY = 0.3  # beside a teacher's cosine

# Spreading
ROUNDS = 3
STEPS = 15
FROM_NEIGHBOURS = 0.95  # of a text's value, at each step
BALANCE = 0.85  # 1 would force the topics to their expected sizes, and 0 would leave them free
CHANCE_SKEW = 0.25  # in nats: how far the topics' apparent sizes stray from their true ones
SHARPNESS = 3  # the power of the shares, which undoes some of the spreading's blur
WORDS_BESIDE_TEACHER = 0.3  # the weight of the words' score
NAME_WEIGHT = 0.5  # without a teacher, that of the share of a name that a text has
SUREST = 0.8  # of a topic's expected size, which the next round learns from

# Stacking
CANDIDATES = 16
TRUST_IN_DEFAULTS = 2.0  # the ridge penalty that holds the signals' weights to them

# Reach
FAINT = 0.05  # of the upper quartile: a text with less reach is set aside
TYPICAL = 0.5  # the share of the untagged texts, best reached first, that new ones are compared with for familiarity

# Learning from the guesses
GUESS_WEIGHT = 0.2  # on average, against a true tag's
ENOUGH_TAGS = 30  # to calibrate on
DOUBT = 0.25  # with no tags, the share of even the surest guesses that are taken to be wrong
