"""The constants of the text searches. docs/benchmarks.md says what each stage earns."""

# What counts as a group
MIN_MEMBERS = 4
MAX_SHARE = 0.25  # of the documents, without a reference; more is no minority
MINORITY_RATIO = 2 / 3  # a minority is at most this large, against the population that a typical document is in
POPULATION_ISOLATION = 0.9  # a cluster with this share of its links inside it is a population of its own

# What does not: copies, templates and stock answers
COPY_OVERLAP = 0.8  # the Jaccard similarity from which two documents count once
TEMPLATE_MEMBERS = 0.8  # a word is part of a template if this share of the members have it
TEMPLATE_WORDS = 0.7  # and a group is a template if such words are this share of a typical member
STOCK_COPIES = 3  # a text that occurs this often may be a stock answer
STOCK_WORDS = 2  # and so may one that is this short

# How many documents a search sees: a random sample, and the shards' nominees
WITH_REFERENCE = 10_000, 30_000
WITHOUT_REFERENCE = 2_000, 1_000  # this search compares all pairs
TESTED = 10_000  # a larger sample, for its p-values
CONTROLS_PER_DOCUMENT = 4  # a reference that must be thinned keeps at least this many for each batch document
ROWS_PER_CLUSTER = 100  # of the sample; its clusters stand for what is usual
SHRINKAGE = 10  # ordinary documents that are added to a word's, so that a rare word does not stand out by chance

# Without a reference: finding and ranking candidates
N_AXES = 30  # that Ward's tree is built on
WORD_WEIGHT = 0.3  # of the words' cosine, beside the embeddings'
N_NEIGHBOURS = 20  # of each document, by which a group's isolation is measured
N_REFINED = 16  # candidates
SAME_START = 0.5  # the Dice overlap from which only the better of two candidates is refined
REFINING_ROUNDS = 6
GROUP_SMOOTHING = 0.7  # words added to a group for each different word that it has (Witten and Bell), spread evenly
AMPLE_WORDS = 16  # in a typical document. With fewer, a rare word or two make a surprise, and it counts for less
NOISE = 1.5  # outlyingness is lowered by this over the root of a group's size, since small groups reach more by chance
BREADTH_PENALTY = 3  # so that a minority ranks above the genre that it is written in
LEAST_KEPT = 0.7  # of its members, that better candidates must leave to a candidate

# Without a reference: p-values
PHRASE_CHARACTERS = 1000  # at the start of a text, in which fixed phrases are sought
PHRASE_CHANCE = 0.0003  # two words are a phrase if chance would so seldom repeat them side by side
PRIOR_WORDS = 30, 120, 480, 1920, 7680, 30720  # the strengths of prior that the distribution test averages over
N_KEYWORDS = 15  # of a group, that the keyword game starts from
KEYWORD_USES = 3  # the fewest documents that a keyword is in
KEYWORD_BET = 0.4  # the share of its wealth that the game bets on each word
WORD_PRIOR = 0.1  # uses' worth of belief that a word is no commoner in the group than elsewhere
EMBEDDING_PRIOR = 2.0  # the same, for the rate that the word's embedding suggests
WORD_AXES = 64  # of the words' embeddings
SHARPNESS = 25.0  # nats added to a word's log rate for a mean cosine of 1 with the words seen
NEUTRAL_WORDS = 20.0  # with a cosine of 0, that are added to that mean
KEYWORD_PATIENCE = 15.0  # nats below its peak at which the game stops
MOST_TURNED = 200  # documents at which it stops too

# With a reference: the known topics
MOST_TOPICS = 300
MOST_CLUSTERS = 100  # of untagged reference documents
MOST_MIXED = 3  # known topics in one document
KNOWN_SMOOTHING = 60.0  # documents' worth of corpus words added to each known topic, at the least
KNOWN_SMOOTHING_SHARE = 0.2  # of their mean size, for large topics; with less, any group grows into a majority
BLUR = 4.0  # times that smoothing, so that topics fitted to the batch too do not explain a new one

# With a reference: how well a document fits a new topic, and how alike two documents are
NEW_SMOOTHING = 300.0  # corpus words added to a new topic that writes whole documents
GROUP_WORDS = 12.0  # of a document, that a new topic is expected to write
PROFILE_AXES = 48  # of a document's profile: its cosines with the known topics' centroids
PROFILE_WHITENING = 0.4  # at 0.5, slight differences between kindred topics would count as much as broad ones
LEAST_VARIANCE = 0.02  # that an axis of the profiles is scaled by
PROFILE_WEIGHT = 0.4  # in the similarity of two documents; half of this beside embeddings. Words have the rest
EMBEDDING_WEIGHT = 0.5
PROFILE_NATS = 5.0  # added to a document's fit for a cosine of 1 with the members
EMBEDDING_NATS = 20.0
RIDGE = 0.3  # of the kernel regressions that tell members from look-alike controls
SUPPORT = 300  # the most documents that those are fitted on

# With a reference: the betting
DOCUMENT_SEEDS = 64
WORD_SEEDS = 16
REPLAYS = 40  # members of the leading game that are played as seeds too, since their stakes add to the evidence
FLATNESS = 0.03  # the least explained document has about 1 / this times the stake of the best explained
TOPIC_WORD_USES = 15  # a word in fewer documents is unlikely to name a topic, and gets less of the stake
WORD_BONUS = 40.0  # nats, for having the seed word
SHORTLIST = 100  # documents that fit best, among which the regression picks
RANK_PENALTY = 0.1  # taken from a document's prediction for each nat of its log rank in the shortlist
CONTROL_TARGET = -0.15  # in that regression; a batch document's is 1 more
ENRICHMENTS = 4, 8, 20, 80  # of the batch in the group, each backed with an equal stake
MAX_DRIFT = 3.0  # growth in a known topic's share that is not news
STEADINESS = 40.0  # controls' worth of belief that a known topic's share has not changed
PATIENCE = 5.0  # nats below its peak at which a game stops
CERTAINTY = 60.0  # nats at which any game stops
SAME_GROUP = 0.2  # a game with more than this share of its members in the leader's is on the same group

# With a reference: the members
VOTE_NATS = 3.0  # of evidence, that give a game e times the say in where the group starts
SETTLING_ROUNDS = 3
LIKELY = 0.3  # the posterior from which a document helps to fit its group
FIT_WEIGHT = 0.1  # of eq. 6's ratio, beside the regression
INTERCEPT = 0.1  # added to every similarity in the regression
LEAST_FIT = 0.15  # of a typical member's ratio; the regression alone would let in any run of similar batch documents
SMALLEST_PART = 8  # documents, that may be split off as another topic
KINDRED = 0.3  # under a fit to one part of a topic, the other's typical member is in this top share of all documents
SURGE_GROWTH = 25.0  # a topic that grew more than this is as good as new
