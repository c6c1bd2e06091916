"""The sizes past which input is refused. docs/files.md lists them for users."""

DOCUMENT_SIZE = 32_000_000  # characters in a text, or bytes in a row of a file
TOPICS = 100_000
FEATURES = 20_000_000  # in a matrix; texts keep their commonest `WORDS`
WORDS = 500_000
REMEMBERED = 1_000_000  # training documents that a model can recognise
COLUMNS = 20_000
NESTING = 64  # levels of JSON
EXPANSION = 100  # times its own size that a compressed file may grow, once past `ALWAYS_UNPACKED`
ALWAYS_UNPACKED = 128_000_000
WHOLE_FILE = 500_000_000  # bytes, unpacked, of a format that cannot be streamed: JSON, XLSX and ARFF
SHEET_CELLS = 20_000_000
COUNTS = 5_000_000  # periods times topics, in trends
KERNEL_DOCUMENTS = 10_000  # for a kernel other than the linear one
SOLVER_BYTES = 8_000_000_000
