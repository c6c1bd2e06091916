"""The constants of the table search. docs/benchmarks.md says what each stage earns."""

# What counts as a group
MIN_MEMBERS = 6
MAX_SHARE = 0.25  # of the rows; more is no minority
ENRICHMENT = 4  # a region must hold this many times the rows that are expected in it
UNLIKELY = 0.02  # a row with a lower posterior is never a member
N_TESTS = 3  # kinds of test in one search. Each p-value is multiplied by this
FAR = 5  # standard deviations out, from where identical rows count as more than one

# How many rows each step sees
SAMPLE = 30_000  # for column scales, rules, p-values and descriptions
SEARCHED = 6000  # of those, for clusters; a larger table adds as many nominees
TREE_ROWS = 1200  # in Ward's tree
LEAF_ROWS = 400  # among which a row's neighbours are sought
MEMBERS_READ = 2000  # of a group, for its p-value and description

# Clusters
MAX_WIDTH = 16  # a wider table is searched in its leading principal components
MAX_POPULATIONS = 8
MAX_OVERLAP = 0.06  # components that share more of their rows are one population
GROUP_DEGREES = 8.0  # of freedom, of Student's t
BACKGROUND_DEGREES = 3.0
N_SEEDS = 8  # candidates from each source
NEIGHBOURHOODS = {36: 22, 15: 4}  # how many seeds of each size; a third of a seed's rows measure its crowding
N_STEPS = 10  # of EM
AMPLE_SHARE = 0.025  # of the rows, beyond which its size no longer raises a cluster's rank
BLUR = 0.07  # standard deviations; a p-value ignores finer structure, such as rounding leaves
SMALL_TABLE = 1000  # rows, up to which a column's own shape is too unsure to explain a group away

# Rules
N_BINS = 48  # of a column of numbers
MAX_CATEGORIES = 500  # of a column, commonest first
MAX_CONDITIONS = 3
BEAM_WIDTH = 60
RULE_COLUMNS = 12  # in which a cluster differs most; its rule is made from these
