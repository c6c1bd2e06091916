"""The insides of an XLSX workbook: what calamine does not report, and changing some cells while all else stays."""
